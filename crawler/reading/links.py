"""A page's links, each with the words that tell what its target is about."""

import re
from collections.abc import Iterable, Iterator

from crawler.page import Link
from crawler.reading.blocks import Block
from policies.urls import MAX_URL_CHARS, resolve, without_fragment

MAX_LINKS = 50_000
MAX_CONTEXT_CHARS = 200
_SENTENCE_END = re.compile(r"[.!?](?= [^a-z])|[。！？\n]")
_WORD = re.compile(r"[^\W\d_]{2}")


def links_in(blocks: Iterable[Block], url: str, base: str) -> list[Link]:
    """The links that lead off the page at `url`, in order, once for each address and text."""
    page = without_fragment(url)
    targets: dict[str, str | None] = {}
    links: dict[tuple[str, str], Link] = {}
    for block in blocks:
        if not block.anchors:
            continue
        for (href, text, description), around in zip(block.anchors, _surroundings(block), strict=True):
            if href not in targets:
                targets[href] = _target(href, base, page)
            target = targets[href]
            if target is None:
                continue
            context = around or (description if description != text else "")
            known = links.get((target, text))
            if known is None or (block.in_main_text, bool(context)) > (
                known.in_main_text,
                bool(known.context),
            ):
                links[target, text] = Link(target, text, context, block.in_main_text)
                if len(links) == MAX_LINKS:
                    return list(links.values())
    return list(links.values())


def _target(href: str, base: str, page: str) -> str | None:
    if href.startswith("#") and base == page and not href.startswith(("#/", "#!/")):
        return None  # a place on this page, as most links of a manual are
    target = resolve(href, base)
    if target is None or len(target) > MAX_URL_CHARS or without_fragment(target) == page:
        return None
    return target


def _surroundings(block: Block) -> list[str]:
    """The context of each of a block's anchors."""
    text = block.text
    related = _related(block)
    if block.link_chars >= len(text) or block.kind == "code":
        return [related] * len(block.anchors)
    spans = list(_spans(block))
    if block.kind != "row" and len(spans) > 1 and 2 * block.link_chars > len(text):
        shared = _unlinked_words(text, spans)  # a run of links: the neighbours say nothing about this one
        return [_joined(shared, related)] * len(spans)
    whole = block.kind != "paragraph"
    return [_joined(_sentence(text, start, end, whole=whole), related) for start, end in spans]


def _related(block: Block) -> str:
    """The definition of a term, or the item that a nested one belongs to."""
    if block.definition:
        return _clipped(block.definition.text)
    return _clipped(block.parent.text) if block.parent and block.kind in ("item", "term") else ""


def _spans(block: Block) -> Iterator[tuple[int, int]]:
    """Where each anchor stands in the block's text; an empty span for one that shows no text."""
    cursor = 0
    for anchor in block.anchors:
        start = block.text.find(anchor.text, cursor, cursor + 5000)
        if start < 0:
            yield cursor, cursor
        else:
            cursor = start + len(anchor.text)
            yield start, cursor


def _unlinked_words(text: str, spans: list[tuple[int, int]]) -> str:
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), len(text)]
    gaps = (text[start:end].strip() for start, end in zip(starts, ends, strict=True))
    return " ".join(gap for gap in gaps if _WORD.search(gap))


def _sentence(text: str, start: int, end: int, *, whole: bool) -> str:
    """The sentence around `text[start:end]`, or with `whole` all that fits; empty if it adds no word."""
    room = max(MAX_CONTEXT_CHARS - (end - start), 0)
    left = max(start - max(room // 2, room - (len(text) - end)), 0)
    right = end + room - (start - left)
    before, after = text[left:start], text[end:right]
    if left:
        before = before.partition(" ")[2] or before
    if right < len(text):
        after = after.rpartition(" ")[0] or after
    if not whole:
        before = _SENTENCE_END.split(before + "X")[-1][:-1]
        if stop := _SENTENCE_END.search(after):
            after = after[: stop.end()]
    if not _WORD.search(before) and not _WORD.search(after):
        return ""
    return f"{before}{text[start:end]}{after}".replace("\n", " ").strip(" |")


def _joined(own: str, related: str) -> str:
    return _clipped(f"{own} {related}" if own and related else own or related)


def _clipped(text: str) -> str:
    if len(text) > MAX_CONTEXT_CHARS:
        text = text[:MAX_CONTEXT_CHARS]
        text = text.rpartition(" ")[0] or text
    return text.replace("\n", " ")
