"""One walk over a parsed page, which lays it out as blocks and notes the regions that hold them."""

from collections.abc import Callable
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.html import roles, tables
from crawler.extract.html.blocks import Anchor, Block, Kind
from crawler.extract.html.elements import MAX_LABEL_CHARS, code_block, label, number, unseen_label
from crawler.extract.html.roles import Role

_MAX_DEPTH = 150  # deeper markup keeps its text and links, but not its structure
_MAX_INDENT = 12
_MAX_ENTRY_BLOCKS = 4
_MAX_SWITCHER_CHARS = 60  # outside its links, of a line that lists the page's other languages
_BREAK = "\0"  # stands for <br>; the parser leaves none in a page's text
_SOFT_HYPHEN = "\xad"  # invisible, but it would keep a word from matching
_PERMALINK_MARKS = frozenset(("¶", "#", "§", "🔗", "↩", "↩︎", "\uf0c1", "\u200b"))


class Region(NamedTuple):
    """The blocks `start` to `end` of one element. Inner regions come before the one around them."""

    start: int
    end: int
    role: Role


class Layout:
    """The blocks and regions of one page."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.blocks: list[Block] = []
        self.regions: list[Region] = []
        self._depth = 0
        self._pieces: list[str] = []  # the text of the block under way
        self._anchors: list[Anchor] = []
        self._link_chars = 0
        self._offers_translation = False
        self._kind: Kind = "paragraph"
        self._prefix = ""
        self._indent = 0
        self._number: int | None = None  # of the next item, in an ordered list
        self._item_start: int | None = None  # the first block of the item that we are in
        self._parent: Block | None = None
        self._rows: list[list[tables.Cell]] = []
        if tree.root:
            self._children(tree.root)
        self._flush()

    def _children(self, node: LexborNode) -> None:
        if self._depth >= _MAX_DEPTH:
            self._flattened(node)
            return
        self._depth += 1
        child = node.first_child
        while child is not None:
            text = child.text_content
            if text is None:
                _handler(child.tag, Layout._children)(self, child)
            elif self._pieces or not text.isspace():
                self._pieces.append(text)
            child = child.next
        self._depth -= 1

    def _flattened(self, root: LexborNode) -> None:
        for node in root.traverse(include_text=True):
            if (text := node.text_content) is not None:
                if _handler((node.parent or node).tag) is not Layout._skip:
                    self._pieces.append(text)
            elif node.tag == "a":
                if href := node.attrs.get("href"):
                    self._anchors.append(Anchor(href, label(node.text(deep=False))))
            elif _handler(node.tag, Layout._span) is not Layout._span:
                self._flush()

    def _flush(self) -> None:
        """End the block under way."""
        if not self._pieces and not self._anchors:
            return
        raw = "".join(self._pieces).replace(_SOFT_HYPHEN, "")
        self._pieces = []
        if _BREAK in raw:
            text = "\n".join(filter(None, (" ".join(line.split()) for line in raw.split(_BREAK))))
        else:
            text = " ".join(raw.split())
        if text:
            self.blocks.append(
                Block(self._kind, text, self._anchors or (), self._link_chars, self._prefix, self._parent)
            )
            self._kind, self._prefix = "paragraph", ""
        elif self._anchors:
            self.blocks.append(Block("paragraph", "", self._anchors))
        if self._anchors:
            if self._offers_translation and len(text) - self._link_chars < _MAX_SWITCHER_CHARS:
                self.blocks[-1].in_main_text = False
            self._anchors, self._link_chars, self._offers_translation = [], 0, False

    def _skip(self, node: LexborNode) -> None:
        pass

    def _span(self, node: LexborNode) -> None:
        if node.attributes.get("class") not in roles.UNSEEN_CLASSES:
            self._children(node)

    def _superscript(self, node: LexborNode) -> None:
        if self._pieces and self._pieces[-1][-1:].isdigit() and node.text(deep=False).lstrip("-−").isdigit():
            self._pieces.append("^")  # or 10⁶ would read 106
        self._children(node)

    def _math(self, node: LexborNode) -> None:
        if source := node.attrs.get("alttext"):
            self._pieces.append(source)
        else:
            self._children(node)

    def _break(self, node: LexborNode) -> None:
        if _BREAK in self._pieces[-2:] and not self._pieces[-1].strip(" \t\n\xa0\0"):
            self._flush()
        else:
            self._pieces.append(_BREAK)

    def _anchor(self, node: LexborNode) -> None:
        attributes = node.attributes
        href = attributes.get("href")
        if href is None:
            self._children(node)
            return
        pieces, first_piece, first_block = self._pieces, len(self._pieces), len(self.blocks)
        self._children(node)
        if self._pieces is not pieces or len(self.blocks) > first_block:  # a block ended inside the link
            follows_text = "".join(pieces[:first_piece]).replace(_BREAK, "").strip() != ""
            self._card(href, node, first_block + follows_text)
            return
        text = " ".join("".join(pieces[first_piece:]).replace(_BREAK, " ").replace(_SOFT_HYPHEN, "").split())
        if text in _PERMALINK_MARKS and "#" in href:
            del pieces[first_piece:]
            return
        self._link_chars += len(text)
        if "hreflang" in attributes and attributes.get("rel") == "alternate":
            self._offers_translation = True
        title = attributes.get("title")
        text = text[:MAX_LABEL_CHARS] or unseen_label(node)
        self._anchors.append(Anchor(href, text, label(title) if title else ""))

    def _card(self, href: str, node: LexborNode, first_block: int) -> None:
        """A link around whole blocks: its heading is the label, and the rest describes the target."""
        self._flush()
        if len(self.blocks) <= first_block:
            self._anchors.append(Anchor(href, unseen_label(node)))
            return
        blocks = self.blocks[first_block:]
        for block in blocks:
            block.link_chars = len(block.text)
        head = next((block for block in blocks if block.kind == "heading"), blocks[0])
        rest = " ".join(block.text for block in blocks[:5] if block is not head)
        head.anchors = [*head.anchors, Anchor(href, label(head.text) or unseen_label(node), label(rest))]

    def _embedded(self, node: LexborNode) -> None:
        if href := node.attrs.get("href" if node.tag == "area" else "src"):
            self._anchors.append(Anchor(href, unseen_label(node)))

    def _paragraph(self, node: LexborNode) -> None:
        """Any element that starts a new block, and may hold many."""
        if self._pieces or self._anchors:
            self._flush()
        start = len(self.blocks)
        self._children(node)
        if self._pieces or self._anchors:
            self._flush()
        end = len(self.blocks)
        if end > start + 1:
            self.regions.append(Region(start, end, roles.of(node)))
            if end <= start + _MAX_ENTRY_BLOCKS:
                _pair_with_description(self.blocks[start:])
        elif end > start and not _is_menu_item(self.blocks[start]) and (role := roles.of(node)):
            self.regions.append(Region(start, end, role))

    def _marked(self, node: LexborNode, kind: Kind, prefix: str) -> None:
        """An element whose first block is of a special kind."""
        self._flush()
        self._kind, self._prefix = kind, prefix
        self._paragraph(node)
        self._kind, self._prefix = "paragraph", ""

    def _heading(self, node: LexborNode) -> None:
        self._marked(node, "heading", "#" * int((node.tag or "h1")[1]) + " ")

    def _list(self, node: LexborNode) -> None:
        self._flush()
        outer = self._number, self._parent
        self._number = number(node, "start") if node.tag == "ol" else None
        if self._item_start is not None and self._item_start < len(self.blocks):
            self._parent = self.blocks[self._item_start]
        self._paragraph(node)
        self._number, self._parent = outer

    def _item(self, node: LexborNode) -> None:
        self._flush()
        marker = "- "
        if self._number is not None:
            marker = f"{self._number}. "
            self._number += 1
        outer = indent, _ = self._indent, self._item_start
        self._indent, self._item_start = min(indent + len(marker), _MAX_INDENT), len(self.blocks)
        self._marked(node, "item", " " * indent + marker)
        self._indent, self._item_start = outer

    def _term(self, node: LexborNode) -> None:
        self._marked(node, "term", "")

    def _definition(self, node: LexborNode) -> None:
        self._flush()
        start, outer = len(self.blocks), self._item_start
        term = self.blocks[-1] if self.blocks and self.blocks[-1].kind == "term" else None
        if term:
            self._item_start = start - 1
        self._paragraph(node)
        self._item_start = outer
        if term and len(self.blocks) > start and self.blocks[start].parent is not term:
            term.description = self.blocks[start]

    def _code_block(self, node: LexborNode) -> None:
        self._flush()
        block = code_block(node)
        if block.text or block.anchors:
            self.blocks.append(block)

    def _table(self, node: LexborNode) -> None:
        self._flush()
        outer, self._rows = self._rows, []
        start, first_region = len(self.blocks), len(self.regions)
        self._paragraph(node)
        rows, self._rows = self._rows, outer
        if len(self.blocks) > start and node.attrs.get("role") != "presentation" and tables.holds_data(rows):
            in_cells = {id(block) for row in rows for cell in row for block in cell.blocks}
            caption = [block for block in self.blocks[start:] if id(block) not in in_cells]
            self.blocks[start:] = caption + tables.as_rows(rows)
            self.regions[first_region:] = [Region(start, len(self.blocks), roles.of(node))]
            return
        for row in rows:
            _pair_with_description([block for cell in row for block in cell.blocks])

    def _row(self, node: LexborNode) -> None:
        self._rows.append([])
        self._children(node)

    def _cell(self, node: LexborNode) -> None:
        self._flush()
        start = len(self.blocks)
        self._paragraph(node)
        if self._rows:
            spans = max(number(node, "colspan"), 1), number(node, "rowspan") or 65534  # 0: to the end
            self._rows[-1].append(tables.Cell(self.blocks[start:], node.tag == "th", *spans))


def _is_menu_item(block: Block) -> bool:
    """An item that is only a link shares its list's fate, so its many classes need not be read."""
    return block.kind == "item" and block.link_chars >= len(block.text)


def _pair_with_description(entry: list[Block]) -> None:
    """A few blocks that open with one link, as a search result does, go on to describe it."""
    if 2 <= len(entry) <= _MAX_ENTRY_BLOCKS:
        first, second = entry[0], entry[1]
        if len(first.anchors) == 1 and first.link_chars >= len(first.text) and second.kind == "paragraph":
            first.description = first.description or second


_HANDLERS: dict[str | None, Callable[[Layout, LexborNode], None]] = {
    tag: handler
    for handler, tags in (
        (Layout._skip, "script style template svg canvas video audio select datalist textarea button"),
        (Layout._skip, "head title noembed rp rt annotation -comment img input source"),
        (Layout._paragraph, "p div section article main aside nav header footer address blockquote center"),
        (Layout._paragraph, "figure figcaption form fieldset legend details summary dialog hgroup caption"),
        (Layout._paragraph, "hr noscript noframes search"),
        (Layout._heading, "h1 h2 h3 h4 h5 h6"),
        (Layout._list, "ul ol menu dir dl"),
        (Layout._item, "li"),
        (Layout._term, "dt"),
        (Layout._definition, "dd"),
        (Layout._code_block, "pre xmp listing plaintext"),
        (Layout._table, "table"),
        (Layout._row, "tr"),
        (Layout._cell, "td th"),
        (Layout._anchor, "a"),
        (Layout._embedded, "area frame iframe"),
        (Layout._break, "br"),
        (Layout._span, "span"),
        (Layout._superscript, "sup"),
        (Layout._math, "math"),
    )
    for tag in tags.split()
}
_handler = _HANDLERS.get
