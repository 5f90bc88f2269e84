"""A page as a flat run of blocks, and how blocks are written as light Markdown."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from crawler.page import PageRegion

_BACKTICKS = re.compile(r"`{3,}")
_LOOKS_LIKE_MARKUP = re.compile(r"^(?=#{1,6} |```|~~~)", re.M)

Kind = Literal["paragraph", "heading", "item", "term", "code", "row"]
Attributes = Mapping[str, str | None]


@dataclass(slots=True)
class Anchor:
    """A link as it is written, before its address is resolved."""

    href: str
    text: str
    description: str = ""  # what the markup itself says about the target
    rel: str | None = None
    language: str | None = None
    acts: bool = False  # its markup submits a request or asks to confirm


@dataclass(slots=True)
class Block:
    """One paragraph, heading, list item, code block or table row."""

    kind: Kind
    text: str
    anchors: Sequence[Anchor] = ()
    link_chars: int = 0
    prefix: str = ""  # "## " or "  - "
    parent: "Block | None" = None  # the item that this one is nested in
    datetime: str = ""  # of the first `<time>` in it
    description: "Block | None" = None  # of a term, or of what a lone link leads to
    cells: Sequence["Block"] = ()  # of a row that holds links
    opens_table: bool = False
    named_columns: int = 0  # how many columns this row names
    in_main_text: bool = True
    region: PageRegion = "main"

    @property
    def is_links(self) -> bool:
        """Whether nearly all of its text is in links."""
        return self.link_chars > 0.8 * len(self.text)


# An element that holds the blocks from `start` to `end`: start, end, tag and attributes.
# It is a plain tuple because a page has hundreds, and a named one takes ten times as long to make.
Region = tuple[int, int, str, Attributes]


def as_markdown(blocks: Iterable[Block]) -> str:
    """The blocks as one text."""
    return "".join([gap + text for gap, text in written(blocks)])


def written(blocks: Iterable[Block]) -> Iterator[tuple[str, str]]:
    """For each block, the line breaks that go before it and its Markdown. An empty block gives neither.

    A blank line separates blocks, except within one list or table.
    """
    previous = None
    for block in blocks:
        kind, text = block.kind, block.text
        if not text:
            yield "", ""
            continue
        if kind == "code":
            fence = "`" * (max(map(len, _BACKTICKS.findall(text)), default=2) + 1)
            text = f"{fence}\n{text}\n{fence}"
        elif kind == "heading":
            text = text.replace("\n", " ")
        elif "#" in text or "```" in text or "~~~" in text:
            text = _LOOKS_LIKE_MARKUP.sub(r"\\", text)
        if block.named_columns:
            text += "\n|" + " --- |" * block.named_columns
        runs_on = kind == previous and kind in ("item", "row") and not block.opens_table
        yield "\n" if runs_on else "\n\n" if previous else "", block.prefix + text
        previous = kind


def first_heading(blocks: Iterable[Block]) -> str:
    """The text of the first heading, or an empty string."""
    return next((block.text for block in blocks if block.kind == "heading"), "")
