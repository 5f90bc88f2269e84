"""One walk over a parsed page, which lays it out as blocks and notes the elements that hold them."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.html import elements, inline, menus, script_links, tables
from crawler.extract.html.blocks import Anchor, Attributes, Block, Kind, Region
from crawler.extract.html.elements import MAX_LABEL_CHARS, accessible_name, anchor_of, label, number
from crawler.extract.html.formulas import formula
from crawler.extract.html.styles import Look, Styles
from crawler.extract.html.tree import parse
from crawler.extract.html.visibility import Visibility

_MAX_DEPTH = 100  # deeper markup keeps its text and links, but not its structure
_MAX_INDENT = 12
_MAX_DESCRIBED_BLOCKS = 4
_MAX_SWITCHER_CHARS = 60  # outside its links, of a line that lists the page's other languages
_BREAK = "\0"  # stands for <br>; the parser leaves none in a page's text
_PERMALINK_MARKS = frozenset(("¶", "#", "§", "🔗", "↩", "↩︎", "\uf0c1", "\u200b"))
_SKIP_LINK = re.compile(r"(?:skip|jump) to (?:\w+ ){0,2}(?:content|navigation|search|main|menu|footer)", re.I)
_BEHAVIOUR = script_links.ATTRIBUTES | {"role"}
_PLACED_TEMPLATES = frozenset(
    ("shadowrootmode", "shadowroot", "x-if", "v-if", "v-else", "data-astro-template")
)
_NOT_DOCUMENTS = re.compile(r"\.(?:svg|swf|png|jpe?g|gif|webp|mp[34]|webm|ogg|wav|mov)(?:$|\?)", re.I)

Handler = Callable[["Layout", LexborNode, Attributes], None]


class Layout:
    """The blocks of one page, and its regions, of which the inner come before the one around them."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.blocks: list[Block] = []
        self.regions: list[Region] = []
        self._styles = Styles(tree)
        self._telling = self._styles.telling | _BEHAVIOUR
        self._visibility = Visibility(tree)
        self._unseen_anchors: list[Anchor] = []
        self._depth = 0
        # The block under way.
        self._pieces: list[str] = []
        self._anchors: list[Anchor] = []
        self._link_chars = 0
        self._datetime = ""
        self._kind: Kind = "paragraph"
        self._prefix = ""
        # What the walk is inside of.
        self._in_link = self._in_code = False
        self._indent = 0
        self._number: int | None = None  # of the next item, in an ordered list
        self._item_start: int | None = None  # the first block of the item that we are in
        self._parent: Block | None = None
        self._rows: list[list[tables.Cell]] = []
        if tree.root:
            self._children(tree.root, {})
        self._flush()
        if self._unseen_anchors:
            self.blocks.append(Block("paragraph", "", self._unseen_anchors, in_main_text=False))

    def _children(self, node: LexborNode, _: Attributes) -> None:
        if self._depth >= _MAX_DEPTH:
            self._flattened(node)
            return
        self._depth += 1
        styles = self._styles
        child = node.first_child
        while child is not None:
            text = child.text_content
            if text is None:
                if handler := _handler(child.tag, _CUSTOM):
                    attributes = child.attributes
                    classes = attributes.get("class")
                    is_plain = classes in styles.plain_classes or not styles.of_classes(classes or "")
                    if is_plain and self._telling.isdisjoint(attributes):
                        handler(self, child, attributes)
                    else:
                        self._styled(child, attributes, handler)
            elif pieces := self._pieces:
                left = pieces[-1]
                touch = text and left[-1] > " " and text[0] > " " and not self._in_code
                pieces.append(
                    f" {text}" if touch and inline.are_separate_fields(left, text, child) else text or " "
                )
            elif text and not text.isspace():
                pieces.append(text)
            child = child.next
        self._depth -= 1

    def _flattened(self, root: LexborNode) -> None:
        for node in root.traverse(include_text=True):
            if text := node.text_content:
                if _handler((node.parent or node).tag, Layout._custom) not in (None, Layout._script):
                    self._pieces.append(text)
            elif node.tag == "a":
                if href := node.attrs.get("href"):
                    self._anchors.append(anchor_of(href, label(node.text(deep=False)), "", node.attributes))
            elif _handler(node.tag, Layout._children) is not Layout._children:
                self._flush()

    def _flush(self) -> None:
        """End the block under way."""
        if not self._pieces and not self._anchors:
            return
        raw = inline.visible("".join(self._pieces))
        self._pieces = []
        if _BREAK in raw:
            text = "\n".join(filter(None, (" ".join(line.split()) for line in raw.split(_BREAK))))
        else:
            text = " ".join(raw.split())
        anchors = self._anchors or ()
        if text:
            if "~~ " in text:
                text = inline.closed_up(text)
            block = Block(
                self._kind, text, anchors, self._link_chars, self._prefix, self._parent, self._datetime
            )
            self.blocks.append(block)
            self._kind, self._prefix, self._datetime = "paragraph", "", ""
        elif anchors:
            self.blocks.append(Block("paragraph", "", anchors))
        if anchors:
            last = anchors[-1]
            if (
                last.language
                and last.rel == "alternate"
                and len(text) - self._link_chars < _MAX_SWITCHER_CHARS
            ):
                self.blocks[-1].in_main_text = False
            self._anchors, self._link_chars = [], 0

    def _add(self, text: str) -> None:
        if text:
            self._pieces.append(text)

    # Elements whose look, role or script matters more than their tag.

    def _styled(self, node: LexborNode, attributes: Attributes, handler: Handler) -> None:
        look = self._styles.look(attributes)
        if not _BEHAVIOUR.isdisjoint(attributes):
            if node.tag in _GENERIC:
                handler = _HANDLERS_BY_ROLE.get(attributes.get("role")) or handler
            if handler is not Layout._anchor and (address := script_links.scripted_address(attributes)):
                text = label(node.text(separator=" ")) or accessible_name(node)
                self._anchors.append(anchor_of(address, text, "", attributes))
        if not look:
            handler(self, node, attributes)
        elif look is Look.STRUCK:
            self._struck(node, attributes, Layout._children if handler is Layout._struck else handler)
        elif look is Look.RAISED:
            self._superscript(node, attributes)
        elif not self._is_readable(node, attributes, look):
            self._unseen(node, attributes, handler)
        elif look is Look.FOR_SCREEN_READERS and handler is Layout._children:
            self._add(" ")
            handler(self, node, attributes)
            self._add(" ")
        else:
            handler(self, node, attributes)

    def _is_readable(self, node: LexborNode, attributes: Attributes, look: Look) -> bool:
        if look is Look.FOR_SCREEN_READERS and (self._in_link or self._kind == "heading"):
            return False  # "opens in a new window"
        return self._visibility.is_readable(node, attributes, look)

    def _unseen(self, node: LexborNode, attributes: Attributes, handler: Handler) -> None:
        """Leave out an element's text, but keep its links and its place in a table."""
        for link in node.css("a[href]"):
            href = link.attrs.get("href") or ""
            self._unseen_anchors.append(anchor_of(href, accessible_name(link), "", link.attributes))
        if handler is Layout._cell and self._rows:
            self._rows[-1].append(tables.Cell((), node.tag == "th", 1, 1))

    # Within a line.

    def _inline_text(self, node: LexborNode, attributes: Attributes) -> str:
        """Take an element's text back out of the line, to be rewritten. Empty if it held whole blocks."""
        pieces, first = self._pieces, len(self._pieces)
        self._children(node, attributes)
        if self._pieces is not pieces:
            return ""
        text = "".join(pieces[first:])
        del pieces[first:]
        return text

    def _superscript(self, node: LexborNode, attributes: Attributes) -> None:
        before, links = "".join(self._pieces[-3:]), len(self._anchors)
        text = self._inline_text(node, attributes)
        if len(self._anchors) > links and text.strip().isalnum():
            self._add(f"[{text.strip()}]")  # a footnote's mark
        else:
            self._add(inline.raised(before, text, node.next.text() if node.next else ""))

    def _subscript(self, node: LexborNode, attributes: Attributes) -> None:
        before = self._pieces[-1] if self._pieces else ""
        self._add(inline.lowered(before, self._inline_text(node, attributes)))

    def _struck(self, node: LexborNode, attributes: Attributes, handler: Handler | None = None) -> None:
        pieces, first_piece, first_block = self._pieces, len(self._pieces), len(self.blocks)
        follows_text = bool(pieces)
        (handler or Layout._children)(self, node, attributes)
        if self._pieces is not pieces:
            for block in self.blocks[first_block + follows_text :]:
                if block.kind not in ("code", "row"):
                    block.text = inline.struck(block.text).strip()
            first_piece = 0
        if text := "".join(self._pieces[first_piece:]):
            self._pieces[first_piece:] = [inline.struck(text)]

    def _code(self, node: LexborNode, attributes: Attributes) -> None:
        outer, self._in_code = self._in_code, True
        self._children(node, attributes)
        self._in_code = outer

    def _math(self, node: LexborNode, _: Attributes) -> None:
        self._add(formula(node))

    def _script(self, node: LexborNode, attributes: Attributes) -> None:
        if (attributes.get("type") or "").startswith("math/tex"):
            self._add(node.text())

    def _image(self, _: LexborNode, attributes: Attributes) -> None:
        if "class" in attributes:
            self._add(elements.pictured_text(attributes))

    def _time(self, node: LexborNode, attributes: Attributes) -> None:
        self._datetime = self._datetime or attributes.get("datetime") or label(node.text())
        self._children(node, attributes)

    def _break(self, _: LexborNode, __: Attributes) -> None:
        if _BREAK in self._pieces[-2:] and not self._pieces[-1].strip(" \t\n\xa0\0"):
            self._flush()
        else:
            self._pieces.append(_BREAK)

    def _button(self, node: LexborNode, attributes: Attributes) -> None:
        after = node.next
        within_sentence = self._pieces and after is not None and (after.text_content or "").strip()
        if within_sentence or (self._kind in ("heading", "term") and not self._pieces):
            self._children(node, attributes)
        elif attributes.get("role") != "tab" and elements.titles_panel(node, attributes):
            self._term(node, attributes)

    # Links.

    def _anchor(self, node: LexborNode, attributes: Attributes) -> None:
        href = attributes.get("href")
        if not href or href == "#" or href.startswith("javascript:"):
            href = script_links.scripted_address(attributes) or href
        if href is None:
            self._children(node, attributes)
            return
        pieces, first_piece, first_block = self._pieces, len(self._pieces), len(self.blocks)
        outer, self._in_link = self._in_link, True
        self._children(node, attributes)
        self._in_link = outer
        if self._pieces is not pieces or len(self.blocks) > first_block:  # a block ended inside the link
            follows_text = "".join(pieces[:first_piece]).replace(_BREAK, "").strip() != ""
            self._card(node, attributes, href, first_block + follows_text)
            return
        text = " ".join("".join(pieces[first_piece:]).replace(_BREAK, " ").split())
        if "#" in href and (text in _PERMALINK_MARKS or _SKIP_LINK.fullmatch(text)):
            del pieces[first_piece:]
            return
        text = inline.visible(text)
        self._link_chars += len(text)
        title = attributes.get("title")
        text = text[:MAX_LABEL_CHARS] or accessible_name(node)
        self._anchors.append(anchor_of(href, text, label(title) if title else "", attributes))

    def _card(self, node: LexborNode, attributes: Attributes, href: str, first_block: int) -> None:
        """A link around whole blocks: its heading is the label, and the rest describes the target."""
        self._flush()
        blocks = self.blocks[first_block:]
        if not blocks:
            self._anchors.append(anchor_of(href, accessible_name(node), "", attributes))
            return
        for block in blocks:
            block.link_chars = len(block.text)
        head = next((block for block in blocks if block.kind == "heading"), blocks[0])
        rest = " ".join(block.text for block in blocks[:5] if block is not head)
        text = label(head.text) or accessible_name(node)
        head.anchors = [*head.anchors, anchor_of(href, text, label(rest), attributes)]
        self.regions.append((first_block, len(self.blocks), "a", attributes))

    def _embedded(self, node: LexborNode, attributes: Attributes) -> None:
        """A frame, an embedded document or an area of an image map, which is followed as a link is."""
        href = next(filter(None, map(attributes.get, ("data-src", "src", "data", "href"))), None)
        if href and not _NOT_DOCUMENTS.search(href):
            above = next((block.text for block in self.blocks[-1:] if block.kind == "heading"), "")
            self._anchors.append(Anchor(href, accessible_name(node) or label(above), rel="embed"))
        if node.tag == "object":
            self._children(node, attributes)
        elif (inner := attributes.get("srcdoc")) and (body := parse(inner).body):
            self._paragraph(body, {})

    # Blocks.

    def _paragraph(self, node: LexborNode, attributes: Attributes) -> None:
        """Any element that starts a new block, and may hold many."""
        if self._pieces or self._anchors:
            self._flush()
        blocks = self.blocks
        start = len(blocks)
        self._children(node, attributes)
        if self._pieces or self._anchors:
            self._flush()
        end = len(blocks)
        if end > start + 1:
            self.regions.append((start, end, node.tag or "", attributes))
            if end <= start + _MAX_DESCRIBED_BLOCKS:
                _pair_with_description(blocks[start:])
        elif end > start:
            tag = node.tag or ""
            if tag not in _UNTELLING or (attributes and not (tag == "li" and blocks[start].is_links)):
                self.regions.append((start, end, tag, attributes))

    def _custom(self, node: LexborNode, attributes: Attributes) -> None:
        """An element of the page's own making, which is a region if it holds whole blocks."""
        start = len(self.blocks) + bool(self._pieces)
        self._children(node, attributes)
        if len(self.blocks) > start:
            self._flush()
            self.regions.append((start, len(self.blocks), node.tag or "", attributes))

    def _template(self, node: LexborNode, attributes: Attributes) -> None:
        """A shadow tree, or a part that a framework will put in place. Other templates are never shown."""
        if not _PLACED_TEMPLATES.isdisjoint(attributes):
            for fragment in node.template_fragments():
                self._children(fragment, attributes)

    def _marked(self, node: LexborNode, attributes: Attributes, kind: Kind, prefix: str) -> None:
        """An element whose first block is of a special kind."""
        self._flush()
        self._kind, self._prefix = kind, prefix
        self._paragraph(node, attributes)
        self._kind, self._prefix = "paragraph", ""

    def _heading(self, node: LexborNode, attributes: Attributes) -> None:
        digit = (node.tag or "")[1:] if node.tag not in _GENERIC else attributes.get("aria-level")
        self._marked(node, attributes, "heading", "#" * (int(digit) if digit in _LEVELS else 2) + " ")

    def _tab_panel(self, node: LexborNode, attributes: Attributes) -> None:
        """A panel comes under the title of its tab, which the markup has elsewhere."""
        self._flush()
        start = len(self.blocks)
        if title := self._visibility.tab_title(attributes):
            self.blocks.append(Block("term", title))
        self._paragraph(node, attributes)
        if title and len(self.blocks) == start + 1:
            self.blocks.pop()

    def _menu(self, node: LexborNode, attributes: Attributes, *, is_declared: bool) -> bool:
        """Lay out an element as a menu, if it is nothing more. Returns whether it was."""
        block = menus.menu_block(node, is_declared=is_declared)
        if block:
            self._flush()
            self.regions.append((len(self.blocks), len(self.blocks) + 1, node.tag or "", attributes))
            self.blocks.append(block)
        return block is not None

    def _navigation(self, node: LexborNode, attributes: Attributes) -> None:
        if not self._menu(node, attributes, is_declared=True):
            self._paragraph(node, attributes)

    def _list(self, node: LexborNode, attributes: Attributes) -> None:
        if (
            attributes
            and menus.is_named_a_menu(attributes)
            and self._menu(node, attributes, is_declared=False)
        ):
            return
        self._flush()
        outer = self._number, self._parent
        self._number = number(attributes, "start") if node.tag == "ol" else None
        if self._item_start is not None and self._item_start < len(self.blocks):
            self._parent = self.blocks[self._item_start]
        self._paragraph(node, attributes)
        self._number, self._parent = outer

    def _item(self, node: LexborNode, attributes: Attributes) -> None:
        if self._pieces or self._anchors:
            self._flush()
        marker = "- "
        if self._number is not None:
            marker = f"{self._number}. "
            self._number += 1
        outer = indent, _ = self._indent, self._item_start
        self._indent, self._item_start = min(indent + len(marker), _MAX_INDENT), len(self.blocks)
        self._kind, self._prefix = "item", " " * indent + marker
        self._paragraph(node, attributes)
        self._kind, self._prefix = "paragraph", ""
        self._indent, self._item_start = outer

    def _term(self, node: LexborNode, attributes: Attributes) -> None:
        self._marked(node, attributes, "term", "")

    def _definition(self, node: LexborNode, attributes: Attributes) -> None:
        self._flush()
        start, outer = len(self.blocks), self._item_start
        term = self.blocks[-1] if self.blocks and self.blocks[-1].kind == "term" else None
        if term:
            self._item_start = start - 1
        self._paragraph(node, attributes)
        self._item_start = outer
        if term and len(self.blocks) > start and self.blocks[start].parent is not term:
            term.description = self.blocks[start]

    def _code_block(self, node: LexborNode, _: Attributes) -> None:
        self._flush()
        block = elements.code_block(node)
        if block.text or block.anchors:
            self.blocks.append(block)

    # Tables.

    def _table(self, node: LexborNode, attributes: Attributes) -> None:
        self._flush()
        outer, self._rows = self._rows, []
        start, first_region = len(self.blocks), len(self.regions)
        self._paragraph(node, attributes)
        rows, self._rows = self._rows, outer
        if len(self.blocks) > start and attributes.get("role") != "presentation" and tables.holds_data(rows):
            self.blocks[start:] = tables.as_blocks(rows, self.blocks[start:])
            self.regions[first_region:] = [(start, len(self.blocks), "table", attributes)]
            return
        for row in rows:
            _pair_with_description([block for cell in row for block in cell.blocks])

    def _row(self, node: LexborNode, attributes: Attributes) -> None:
        self._rows.append([])
        self._paragraph(node, attributes)

    def _cell(self, node: LexborNode, attributes: Attributes) -> None:
        self._flush()
        start = len(self.blocks)
        self._paragraph(node, attributes)
        if not self._rows:
            return
        if len(self.blocks) == start and (symbol := elements.symbol_in(node)):
            self.blocks.append(Block("paragraph", symbol))
        is_heading = node.tag == "th" or attributes.get("role") in ("columnheader", "rowheader")
        spans = max(number(attributes, "colspan"), 1), number(attributes, "rowspan") or 65534  # 0: to the end
        self._rows[-1].append(tables.Cell(self.blocks[start:], is_heading, *spans))


def _pair_with_description(blocks: list[Block]) -> None:
    """A few blocks that open with one link, as a search result does, go on to describe it."""
    if 2 <= len(blocks) <= _MAX_DESCRIBED_BLOCKS:
        first, second = blocks[0], blocks[1]
        if len(first.anchors) == 1 and first.link_chars >= len(first.text) and second.kind == "paragraph":
            first.description = first.description or second


def _by_name(*rows: tuple[Handler | None, str]) -> dict[str | None, Handler | None]:
    return {name: handler for handler, names in rows for name in names.split()}


_CUSTOM = Layout._custom
_UNTELLING = frozenset(("p", "div", "li", "td", "dt", "dd", "h1", "h2", "h3", "h4"))
_LEVELS = frozenset("123456")
_GENERIC = frozenset(("div", "span", "p", "section"))
_HANDLERS_BY_ROLE = _by_name(
    (Layout._heading, "heading"),
    (Layout._navigation, "navigation"),
    (Layout._tab_panel, "tabpanel"),
    (Layout._table, "table grid"),
    (Layout._row, "row"),
    (Layout._cell, "cell gridcell columnheader rowheader"),
)
_handler = _by_name(
    (None, "style svg canvas video audio select datalist textarea head title noembed rp rt annotation"),
    (None, "-comment input source meta link mjx-math"),
    (Layout._children, "span b i u em strong small font abbr cite mark label q ins picture tbody thead"),
    (Layout._paragraph, "p div section article main aside header footer address blockquote center"),
    (Layout._paragraph, "figure figcaption form fieldset legend details dialog hgroup caption"),
    (Layout._paragraph, "hr noscript noframes search"),
    (Layout._navigation, "nav"),
    (Layout._heading, "h1 h2 h3 h4 h5 h6"),
    (Layout._list, "ul ol menu dir dl"),
    (Layout._item, "li"),
    (Layout._term, "dt summary"),
    (Layout._definition, "dd"),
    (Layout._code_block, "pre xmp listing plaintext"),
    (Layout._table, "table"),
    (Layout._row, "tr"),
    (Layout._cell, "td th"),
    (Layout._anchor, "a"),
    (Layout._embedded, "area frame iframe embed object"),
    (Layout._button, "button"),
    (Layout._template, "template"),
    (Layout._break, "br"),
    (Layout._code, "code kbd samp tt var"),
    (Layout._struck, "del s strike"),
    (Layout._superscript, "sup"),
    (Layout._subscript, "sub"),
    (Layout._math, "math"),
    (Layout._script, "script"),
    (Layout._image, "img"),
    (Layout._time, "time relative-time"),
).get
