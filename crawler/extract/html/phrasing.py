"""The handlers of elements that stand within a line, which HTML calls phrasing content."""

import re

from selectolax.lexbor import LexborNode

from crawler.extract.html import elements, flow, inline, script_links
from crawler.extract.html.blocks import Anchor, Attributes
from crawler.extract.html.elements import MAX_LABEL_CHARS, accessible_name, anchor_of, label
from crawler.extract.html.formulas import formula
from crawler.extract.html.tree import parse
from crawler.extract.html.walk import BREAK, Handler, Walk

_PERMALINK_MARKS = frozenset(("¶", "#", "§", "🔗", "↩", "↩︎", "\uf0c1", "\u200b"))
_SKIP_LINK = re.compile(r"(?:skip|jump) to (?:\w+ ){0,2}(?:content|navigation|search|main|menu|footer)", re.I)
_NOT_DOCUMENTS = re.compile(r"\.(?:svg|swf|png|jpe?g|gif|webp|mp[34]|webm|ogg|wav|mov)(?:$|\?)", re.I)


def superscript(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    before, links = "".join(walk.pieces[-3:]), len(walk.anchors)
    text = _inline_text(walk, node, attributes)
    if len(walk.anchors) > links and text.strip().isalnum():
        walk.add(f"[{text.strip()}]")  # a footnote's mark
    else:
        walk.add(inline.raised(before, text, node.next.text() if node.next else ""))


def subscript(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    before = walk.pieces[-1] if walk.pieces else ""
    walk.add(inline.lowered(before, _inline_text(walk, node, attributes)))


def struck(walk: Walk, node: LexborNode, attributes: Attributes, handler: Handler | None = None) -> None:
    pieces, first_piece, first_block = walk.pieces, len(walk.pieces), len(walk.blocks)
    follows_text = bool(pieces)
    (handler or Walk.children)(walk, node, attributes)
    if walk.pieces is not pieces:
        for block in walk.blocks[first_block + follows_text :]:
            if block.kind not in ("code", "row"):
                block.text = inline.struck(block.text).strip()
        first_piece = 0
    if text := "".join(walk.pieces[first_piece:]):
        walk.pieces[first_piece:] = [inline.struck(text)]


def code(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    outer, walk.in_code = walk.in_code, True
    walk.children(node, attributes)
    walk.in_code = outer


def math(walk: Walk, node: LexborNode, _: Attributes) -> None:
    walk.add(formula(node))


def script(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    if (attributes.get("type") or "").startswith("math/tex"):
        walk.add(node.text())


def image(walk: Walk, _: LexborNode, attributes: Attributes) -> None:
    if "class" in attributes:
        walk.add(elements.pictured_text(attributes))


def time(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    walk.datetime = walk.datetime or attributes.get("datetime") or label(node.text())
    walk.children(node, attributes)


def line_break(walk: Walk, _: LexborNode, __: Attributes) -> None:
    if BREAK in walk.pieces[-2:] and not walk.pieces[-1].strip(" \t\n\xa0\0"):
        walk.flush()
    else:
        walk.pieces.append(BREAK)


def button(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    after = node.next
    within_sentence = walk.pieces and after is not None and (after.text_content or "").strip()
    if within_sentence or (walk.kind in ("heading", "term") and not walk.pieces):
        walk.children(node, attributes)
    elif attributes.get("role") != "tab" and elements.titles_panel(node, attributes):
        flow.term(walk, node, attributes)


def anchor(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    href = attributes.get("href")
    if not href or href == "#" or href.startswith("javascript:"):
        href = script_links.scripted_address(attributes) or href
    if href is None:
        walk.children(node, attributes)
        return
    pieces, first_piece, first_block = walk.pieces, len(walk.pieces), len(walk.blocks)
    outer, walk.in_link = walk.in_link, True
    walk.children(node, attributes)
    walk.in_link = outer
    if walk.pieces is not pieces or len(walk.blocks) > first_block:  # a block ended inside the link
        follows_text = "".join(pieces[:first_piece]).replace(BREAK, "").strip() != ""
        _card(walk, node, attributes, href, first_block + follows_text)
        return
    text = " ".join("".join(pieces[first_piece:]).replace(BREAK, " ").split())
    if "#" in href and (text in _PERMALINK_MARKS or _SKIP_LINK.fullmatch(text)):
        del pieces[first_piece:]
        return
    text = inline.visible(text)
    walk.link_chars += len(text)
    title = attributes.get("title")
    text = text[:MAX_LABEL_CHARS] or accessible_name(node)
    walk.anchors.append(anchor_of(href, text, label(title) if title else "", attributes))


def embedded(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    """A frame, an embedded document or an area of an image map, which is followed as a link is."""
    href = next(filter(None, map(attributes.get, ("data-src", "src", "data", "href"))), None)
    if href and not _NOT_DOCUMENTS.search(href):
        above = next((block.text for block in walk.blocks[-1:] if block.kind == "heading"), "")
        walk.anchors.append(Anchor(href, accessible_name(node) or label(above), rel="embed"))
    if node.tag == "object":
        walk.children(node, attributes)
    elif (inner := attributes.get("srcdoc")) and (body := parse(inner).body):
        walk.paragraph(body, {})


def _card(walk: Walk, node: LexborNode, attributes: Attributes, href: str, first_block: int) -> None:
    """A link around whole blocks: its heading is the label, and the rest describes the target."""
    walk.flush()
    blocks = walk.blocks[first_block:]
    if not blocks:
        walk.anchors.append(anchor_of(href, accessible_name(node), "", attributes))
        return
    for block in blocks:
        block.link_chars = len(block.text)
    head = next((block for block in blocks if block.kind == "heading"), blocks[0])
    rest = " ".join(block.text for block in blocks[:5] if block is not head)
    text = label(head.text) or accessible_name(node)
    head.anchors = [*head.anchors, anchor_of(href, text, label(rest), attributes)]
    walk.regions.append((first_block, len(walk.blocks), "a", attributes))


def _inline_text(walk: Walk, node: LexborNode, attributes: Attributes) -> str:
    """Take an element's text back out of the line, to be rewritten. Empty if it held whole blocks."""
    pieces, first = walk.pieces, len(walk.pieces)
    walk.children(node, attributes)
    if walk.pieces is not pieces:
        return ""
    text = "".join(pieces[first:])
    del pieces[first:]
    return text
