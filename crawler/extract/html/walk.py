"""One walk over a parsed page, which gathers text into blocks and notes the elements that hold them."""

from collections.abc import Callable, Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.html import inline, script_links, tables
from crawler.extract.html.blocks import Anchor, Attributes, Block, Kind, Region
from crawler.extract.html.elements import anchor_of, label
from crawler.extract.html.styles import Styles
from crawler.extract.html.visibility import Visibility

_MAX_DEPTH = 100  # deeper markup keeps its text and links, but not its structure
_MAX_DESCRIBED_BLOCKS = 4
_MAX_SWITCHER_CHARS = 60  # outside its links, of a line that lists the page's other languages
_UNTELLING = frozenset(("p", "div", "li", "td", "dt", "dd", "h1", "h2", "h3", "h4"))
BREAK = "\0"  # stands for <br>; the parser leaves none in a page's text
BEHAVIOUR = script_links.ATTRIBUTES | {"role"}  # attributes that may matter more than the tag

Handler = Callable[["Walk", LexborNode, Attributes], None]


class Walk:
    """The state that the handlers of elements share.

    `handlers` has one for each tag, or None to leave its elements out. An element that has a look, a role or
    a script of its own goes to `styled` instead, with the handler of its tag.
    """

    def __init__(
        self,
        tree: LexborHTMLParser,
        handlers: Mapping[str | None, Handler | None],
        styled: Callable[["Walk", LexborNode, Attributes, Handler], None],
    ) -> None:
        self.blocks: list[Block] = []
        self.regions: list[Region] = []
        self.unseen_anchors: list[Anchor] = []
        self.styles, self.visibility = Styles(tree), Visibility(tree)
        self._handler_of, self._styled = handlers.get, styled
        self._telling = self.styles.telling | BEHAVIOUR
        self._depth = 0
        # The block under way.
        self.pieces: list[str] = []
        self.anchors: list[Anchor] = []
        self.link_chars = 0
        self.datetime = ""
        self.kind: Kind = "paragraph"
        self.prefix = ""
        # What the walk is inside of.
        self.in_link = self.in_code = False
        self.indent = 0
        self.number: int | None = None  # of the next item, in an ordered list
        self.item_start: int | None = None  # the first block of the item that we are in
        self.parent: Block | None = None
        self.rows: list[list[tables.Cell]] = []

    def children(self, node: LexborNode, _: Attributes) -> None:
        if self._depth >= _MAX_DEPTH:
            self._flattened(node)
            return
        self._depth += 1
        styles, handler_of, custom = self.styles, self._handler_of, Walk.custom
        child = node.first_child
        while child is not None:
            text = child.text_content
            if text is None:
                if handler := handler_of(child.tag, custom):
                    attributes = child.attributes
                    classes = attributes.get("class")
                    is_plain = classes in styles.plain_classes or not styles.of_classes(classes or "")
                    if is_plain and self._telling.isdisjoint(attributes):
                        handler(self, child, attributes)
                    else:
                        self._styled(self, child, attributes, handler)
            elif pieces := self.pieces:
                left = pieces[-1]
                touch = text and left[-1] > " " and text[0] > " " and not self.in_code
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
                holder = (node.parent or node).tag
                if holder != "script" and self._handler_of(holder, Walk.custom):
                    self.pieces.append(text)
            elif node.tag == "a":
                if href := node.attrs.get("href"):
                    self.anchors.append(anchor_of(href, label(node.text(deep=False)), "", node.attributes))
            elif self._handler_of(node.tag, Walk.children) is not Walk.children:
                self.flush()

    def flush(self) -> None:
        """End the block under way."""
        if not self.pieces and not self.anchors:
            return
        raw = inline.visible("".join(self.pieces))
        self.pieces = []
        if BREAK in raw:
            text = "\n".join(filter(None, (" ".join(line.split()) for line in raw.split(BREAK))))
        else:
            text = " ".join(raw.split())
        anchors = self.anchors or ()
        if text:
            if "~~ " in text:
                text = inline.closed_up(text)
            block = Block(self.kind, text, anchors, self.link_chars, self.prefix, self.parent, self.datetime)
            self.blocks.append(block)
            self.kind, self.prefix, self.datetime = "paragraph", "", ""
        elif anchors:
            self.blocks.append(Block("paragraph", "", anchors))
        if anchors:
            last = anchors[-1]
            if (
                last.language
                and last.rel == "alternate"
                and len(text) - self.link_chars < _MAX_SWITCHER_CHARS
            ):
                self.blocks[-1].in_main_text = False
            self.anchors, self.link_chars = [], 0

    def add(self, text: str) -> None:
        if text:
            self.pieces.append(text)

    def paragraph(self, node: LexborNode, attributes: Attributes) -> None:
        """Any element that starts a new block, and may hold many."""
        if self.pieces or self.anchors:
            self.flush()
        blocks = self.blocks
        start = len(blocks)
        self.children(node, attributes)
        if self.pieces or self.anchors:
            self.flush()
        end = len(blocks)
        if end > start + 1:
            self.regions.append((start, end, node.tag or "", attributes))
            if end <= start + _MAX_DESCRIBED_BLOCKS:
                pair_with_description(blocks[start:])
        elif end > start:
            tag = node.tag or ""
            if tag not in _UNTELLING or (attributes and not (tag == "li" and blocks[start].is_links)):
                self.regions.append((start, end, tag, attributes))

    def marked(self, node: LexborNode, attributes: Attributes, kind: Kind, prefix: str) -> None:
        """An element whose first block is of a special kind."""
        self.flush()
        self.kind, self.prefix = kind, prefix
        self.paragraph(node, attributes)
        self.kind, self.prefix = "paragraph", ""

    def custom(self, node: LexborNode, attributes: Attributes) -> None:
        """An element of the page's own making, which is a region if it holds whole blocks."""
        start = len(self.blocks) + bool(self.pieces)
        self.children(node, attributes)
        if len(self.blocks) > start:
            self.flush()
            self.regions.append((start, len(self.blocks), node.tag or "", attributes))


def pair_with_description(blocks: list[Block]) -> None:
    """A few blocks that open with one link, as a search result does, go on to describe it."""
    if 2 <= len(blocks) <= _MAX_DESCRIBED_BLOCKS:
        first, second = blocks[0], blocks[1]
        if len(first.anchors) == 1 and first.link_chars >= len(first.text) and second.kind == "paragraph":
            first.description = first.description or second
