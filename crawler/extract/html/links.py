"""A page's links, each with the words that tell what its target is about."""

import re
from collections.abc import Iterable, Iterator

from crawler.extract.html.blocks import Anchor, Block
from crawler.extract.html.head import Head, as_language
from crawler.page import Link
from policies.urls import MAX_URL_CHARS, resolve, without_fragment

MAX_LINKS = 50_000
MAX_CONTEXT_CHARS = 200
_MAX_DESCRIBING_CELLS = 8
_NO_RELATIONS: frozenset[str] = frozenset()
_SEQUENCE = ("next", "prev")
_SENTENCE_END = re.compile(r"[.!?](?= [^a-z])|[。！？\n]")
_WORD = re.compile(r"[^\W\d_]{2}")


def links_in(blocks: Iterable[Block], url: str, base: str) -> list[Link]:
    """The links that lead off the page at `url`, in order, once for each address and text."""
    page = without_fragment(url)
    targets: dict[str, str | None] = {}
    links: dict[tuple[str, str], Link] = {}
    heading = ""
    for block in blocks:
        if block.kind == "heading" and block.in_main_text:
            heading = _clipped(block.text)
        if not block.anchors and not block.cells:
            continue
        place = block.in_main_text, block.region, heading if block.in_main_text else ""
        for anchor, around in _described(block):
            href, text = anchor.href, anchor.text
            if href not in targets:
                targets[href] = _target(href, base, page)
            target = targets[href]
            if target is None:
                continue
            context = around or anchor.description
            rel = frozenset(anchor.rel.lower().split()) if anchor.rel else _NO_RELATIONS
            language = as_language(anchor.language) if anchor.language else ""
            link = Link._make((target, text, context if context != text else "", *place, rel, language))
            known = links.setdefault((target, text), link)
            if known is not link and _worth(link) > _worth(known):
                links[target, text] = link
            if len(links) == MAX_LINKS:
                return list(links.values())
    return list(links.values())


def with_declared(links: list[Link], head: Head, url: str) -> list[Link]:
    """The links with what `<link>` elements say of their targets, and any next page that only those name."""
    sequence = {it.url: frozenset([it.rel]) for it in head.links if it.rel in _SEQUENCE and it.url != url}
    unlinked = dict(sequence)
    for place, link in enumerate(links if sequence or head.translations else ()):
        if link.url in sequence or link.url in head.translations:
            rel = link.rel | sequence.get(link.url, _NO_RELATIONS)
            links[place] = link._replace(
                rel=rel, hreflang=link.hreflang or head.translations.get(link.url, "")
            )
            unlinked.pop(link.url, None)
    return links + [Link(target, "", "", False, "other", rel=rel) for target, rel in unlinked.items()]


def acting_urls(blocks: Iterable[Block], base: str) -> frozenset[str]:
    """The URLs that a page links to only with markup that submits a request or asks to confirm."""
    anchors = [anchor for block in blocks for part in block.cells or [block] for anchor in part.anchors]
    acting = {anchor.href for anchor in anchors if anchor.acts}
    if acting:
        acting.difference_update(anchor.href for anchor in anchors if not anchor.acts)
    return frozenset(without_fragment(target) for href in acting if (target := resolve(href, base)))


def _worth(link: Link) -> tuple[bool, int]:
    return link.in_main_text, len(link.context)


def _target(href: str, base: str, page: str) -> str | None:
    if href.startswith("#") and base == page and not href.startswith(("#/", "#!/")):
        return None  # a place on this page, as most links of a manual are
    target = resolve(href, base)
    if target is None or len(target) > MAX_URL_CHARS or without_fragment(target) == page:
        return None
    return target


def _described(block: Block) -> Iterator[tuple[Anchor, str]]:
    """Each anchor of a block, with its context."""
    if block.anchors:
        yield from zip(block.anchors, _contexts(block, _related(block)), strict=True)
    if block.cells:
        plain = [cell for cell in block.cells if not _is_link_run(cell)][:_MAX_DESCRIBING_CELLS]
        for cell in block.cells:
            if cell.anchors:
                rest = " ".join(other.text[:MAX_CONTEXT_CHARS] for other in plain if other is not cell)
                related = _related(cell) or (_clipped(rest) if _WORD.search(rest) else "")
                yield from zip(cell.anchors, _contexts(cell, related), strict=True)


def _is_link_run(block: Block) -> bool:
    return 2 * block.link_chars > len(block.text)


def _related(block: Block) -> str:
    """The description that follows a block, or else the item that it is nested in."""
    if block.description and not _is_link_run(block.description):
        return _clipped(block.description.text)
    return _clipped(block.parent.text) if block.parent and block.kind in ("item", "term") else ""


def _contexts(block: Block, related: str) -> list[str]:
    text = block.text
    if block.link_chars >= len(text) or block.kind == "code":
        return [related] * len(block.anchors)
    spans = list(_spans(block))
    if len(spans) > 1 and _is_link_run(block):  # the neighbouring links say nothing about this one
        return [_joined(words, related) for words in _unlinked_words(text, spans)]
    whole = block.kind != "paragraph" or (len(spans) == 1 and len(text) <= MAX_CONTEXT_CHARS)
    return [_joined(_sentence(text, start, end, whole=whole), related) for start, end in spans]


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


def _unlinked_words(text: str, spans: list[tuple[int, int]]) -> Iterator[str]:
    """For each span, the words of its line that are in no link."""
    starts = [0, *(end for _, end in spans)]
    ends = [*(start for start, _ in spans), len(text)]
    gaps = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    pieces, count = [gaps[0].rpartition("\n")[2]], 0
    for number, gap in enumerate(gaps[1:], 1):
        pieces.append(gap.partition("\n")[0])
        count += 1
        if "\n" in gap or number == len(spans):
            yield from [_clipped(" ".join(piece.strip() for piece in pieces if _WORD.search(piece)))] * count
            pieces, count = [gap.rpartition("\n")[2]], 0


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
        before = _SENTENCE_END.split(before + "X")[-1][:-1]  # the link may itself open a sentence
        if stop := _SENTENCE_END.search(after):
            after = after[: stop.end()]
    if not _WORD.search(before) and not _WORD.search(after):
        return ""
    return f"{before}{text[start:end]}{after}".strip()


def _joined(own: str, related: str) -> str:
    return _clipped(f"{own} {related}" if own and related else own or related)


def _clipped(text: str) -> str:
    if len(text) > MAX_CONTEXT_CHARS:
        text = text[:MAX_CONTEXT_CHARS]
        text = text.rpartition(" ")[0] or text
    return text.replace("\n", " ")
