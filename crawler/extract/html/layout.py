"""Laying a page out as blocks: which handler each element gets, by its tag, its role and its look."""

from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.html import flow, phrasing, script_links, tables
from crawler.extract.html.blocks import Attributes, Block, Region
from crawler.extract.html.elements import accessible_name, anchor_of, label
from crawler.extract.html.styles import Look
from crawler.extract.html.walk import BEHAVIOUR, Handler, Walk


class Layout(NamedTuple):
    """The blocks of one page, and its regions, of which the inner come before the one around them."""

    blocks: list[Block]
    regions: list[Region]


def lay_out(tree: LexborHTMLParser) -> Layout:
    walk = Walk(tree, _HANDLERS, _styled)
    if tree.root:
        walk.children(tree.root, {})
    walk.flush()
    if walk.unseen_anchors:
        walk.blocks.append(Block("paragraph", "", walk.unseen_anchors, in_main_text=False))
    return Layout(walk.blocks, walk.regions)


def _styled(walk: Walk, node: LexborNode, attributes: Attributes, handler: Handler) -> None:
    look = walk.styles.look(attributes)
    if not BEHAVIOUR.isdisjoint(attributes):
        if node.tag in flow.GENERIC:
            handler = _HANDLERS_BY_ROLE.get(attributes.get("role")) or handler
        if handler is not phrasing.anchor and (address := script_links.scripted_address(attributes)):
            text = label(node.text(separator=" ")) or accessible_name(node)
            walk.anchors.append(anchor_of(address, text, "", attributes))
    if not look:
        handler(walk, node, attributes)
    elif look is Look.STRUCK:
        phrasing.struck(walk, node, attributes, Walk.children if handler is phrasing.struck else handler)
    elif look is Look.RAISED:
        phrasing.superscript(walk, node, attributes)
    elif not _is_readable(walk, node, attributes, look):
        _unseen(walk, node, attributes, handler)
    elif look is Look.FOR_SCREEN_READERS and handler is Walk.children:
        walk.add(" ")
        handler(walk, node, attributes)
        walk.add(" ")
    else:
        handler(walk, node, attributes)


def _is_readable(walk: Walk, node: LexborNode, attributes: Attributes, look: Look) -> bool:
    if look is Look.FOR_SCREEN_READERS and (walk.in_link or walk.kind == "heading"):
        return False  # "opens in a new window"
    return walk.visibility.is_readable(node, attributes, look)


def _unseen(walk: Walk, node: LexborNode, attributes: Attributes, handler: Handler) -> None:
    """Leave out an element's text, but keep its links and its place in a table."""
    for link in node.css("a[href]"):
        href = link.attrs.get("href") or ""
        walk.unseen_anchors.append(anchor_of(href, accessible_name(link), "", link.attributes))
    if handler is flow.cell and walk.rows:
        walk.rows[-1].append(tables.Cell((), node.tag == "th", 1, 1))


def _by_name(*rows: tuple[Handler | None, str]) -> dict[str | None, Handler | None]:
    return {name: handler for handler, names in rows for name in names.split()}


_HANDLERS_BY_ROLE = _by_name(
    (flow.heading, "heading"),
    (flow.navigation, "navigation"),
    (flow.tab_panel, "tabpanel"),
    (flow.table, "table grid"),
    (flow.row, "row"),
    (flow.cell, "cell gridcell columnheader rowheader"),
)
_HANDLERS = _by_name(
    (None, "style svg canvas video audio select datalist textarea head title noembed rp rt annotation"),
    (None, "-comment input source meta link mjx-math"),
    (Walk.children, "span b i u em strong small font abbr cite mark label q ins picture tbody thead"),
    (Walk.paragraph, "p div section article main aside header footer address blockquote center"),
    (Walk.paragraph, "figure figcaption form fieldset legend details dialog hgroup caption"),
    (Walk.paragraph, "hr noscript noframes search"),
    (flow.navigation, "nav"),
    (flow.heading, "h1 h2 h3 h4 h5 h6"),
    (flow.item_list, "ul ol menu dir dl"),
    (flow.item, "li"),
    (flow.term, "dt summary"),
    (flow.definition, "dd"),
    (flow.code_block, "pre xmp listing plaintext"),
    (flow.table, "table"),
    (flow.row, "tr"),
    (flow.cell, "td th"),
    (phrasing.anchor, "a"),
    (phrasing.embedded, "area frame iframe embed object"),
    (phrasing.button, "button"),
    (flow.template, "template"),
    (phrasing.line_break, "br"),
    (phrasing.code, "code kbd samp tt var"),
    (phrasing.struck, "del s strike"),
    (phrasing.superscript, "sup"),
    (phrasing.subscript, "sub"),
    (phrasing.math, "math"),
    (phrasing.script, "script"),
    (phrasing.image, "img"),
    (phrasing.time, "time relative-time"),
)
