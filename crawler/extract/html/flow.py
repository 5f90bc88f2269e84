"""The handlers of elements that make whole blocks: headings, lists, code, menus and tables."""

from selectolax.lexbor import LexborNode

from crawler.extract.html import elements, menus, tables
from crawler.extract.html.blocks import Attributes, Block
from crawler.extract.html.elements import number
from crawler.extract.html.walk import Walk, pair_with_description

_MAX_INDENT = 12
_PLACED_TEMPLATES = frozenset(
    ("shadowrootmode", "shadowroot", "x-if", "v-if", "v-else", "data-astro-template")
)
_LEVELS = frozenset("123456")
GENERIC = frozenset(("div", "span", "p", "section"))


def heading(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    digit = (node.tag or "")[1:] if node.tag not in GENERIC else attributes.get("aria-level")
    walk.marked(node, attributes, "heading", "#" * (int(digit) if digit in _LEVELS else 2) + " ")


def tab_panel(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    """A panel comes under the title of its tab, which the markup has elsewhere."""
    walk.flush()
    start = len(walk.blocks)
    if title := walk.visibility.tab_title(attributes):
        walk.blocks.append(Block("term", title))
    walk.paragraph(node, attributes)
    if title and len(walk.blocks) == start + 1:
        walk.blocks.pop()


def navigation(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    if not _menu(walk, node, attributes, is_declared=True):
        walk.paragraph(node, attributes)


def item_list(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    if attributes and menus.is_named_a_menu(attributes) and _menu(walk, node, attributes, is_declared=False):
        return
    walk.flush()
    outer = walk.number, walk.parent
    walk.number = number(attributes, "start") if node.tag == "ol" else None
    if walk.item_start is not None and walk.item_start < len(walk.blocks):
        walk.parent = walk.blocks[walk.item_start]
    walk.paragraph(node, attributes)
    walk.number, walk.parent = outer


def item(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    if walk.pieces or walk.anchors:
        walk.flush()
    marker = "- "
    if walk.number is not None:
        marker = f"{walk.number}. "
        walk.number += 1
    outer = indent, _ = walk.indent, walk.item_start
    walk.indent, walk.item_start = min(indent + len(marker), _MAX_INDENT), len(walk.blocks)
    walk.kind, walk.prefix = "item", " " * indent + marker
    walk.paragraph(node, attributes)
    walk.kind, walk.prefix = "paragraph", ""
    walk.indent, walk.item_start = outer


def term(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    walk.marked(node, attributes, "term", "")


def definition(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    walk.flush()
    start, outer = len(walk.blocks), walk.item_start
    term = walk.blocks[-1] if walk.blocks and walk.blocks[-1].kind == "term" else None
    if term:
        walk.item_start = start - 1
    walk.paragraph(node, attributes)
    walk.item_start = outer
    if term and len(walk.blocks) > start and walk.blocks[start].parent is not term:
        term.description = walk.blocks[start]


def code_block(walk: Walk, node: LexborNode, _: Attributes) -> None:
    walk.flush()
    block = elements.code_block(node)
    if block.text or block.anchors:
        walk.blocks.append(block)


def template(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    """A shadow tree, or a part that a framework will put in place. Other templates are never shown."""
    if not _PLACED_TEMPLATES.isdisjoint(attributes):
        for fragment in node.template_fragments():
            walk.children(fragment, attributes)


def table(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    walk.flush()
    outer, walk.rows = walk.rows, []
    start, first_region = len(walk.blocks), len(walk.regions)
    walk.paragraph(node, attributes)
    rows, walk.rows = walk.rows, outer
    if len(walk.blocks) > start and attributes.get("role") != "presentation" and tables.holds_data(rows):
        walk.blocks[start:] = tables.as_blocks(rows, walk.blocks[start:])
        walk.regions[first_region:] = [(start, len(walk.blocks), "table", attributes)]
        return
    for row in rows:
        pair_with_description([block for cell in row for block in cell.blocks])


def row(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    walk.rows.append([])
    walk.paragraph(node, attributes)


def cell(walk: Walk, node: LexborNode, attributes: Attributes) -> None:
    walk.flush()
    start = len(walk.blocks)
    walk.paragraph(node, attributes)
    if not walk.rows:
        return
    if len(walk.blocks) == start and (symbol := elements.symbol_in(node)):
        walk.blocks.append(Block("paragraph", symbol))
    is_heading = node.tag == "th" or attributes.get("role") in ("columnheader", "rowheader")
    spans = max(number(attributes, "colspan"), 1), number(attributes, "rowspan") or 65534  # 0: to the end
    walk.rows[-1].append(tables.Cell(walk.blocks[start:], is_heading, *spans))


def _menu(walk: Walk, node: LexborNode, attributes: Attributes, *, is_declared: bool) -> bool:
    """Lay out an element as a menu, if it is nothing more. Returns whether it was."""
    block = menus.menu_block(node, is_declared=is_declared)
    if block:
        walk.flush()
        walk.regions.append((len(walk.blocks), len(walk.blocks) + 1, node.tag or "", attributes))
        walk.blocks.append(block)
    return block is not None
