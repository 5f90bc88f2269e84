"""A page as a flat run of blocks, and how blocks are written as light Markdown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

_BACKTICKS = re.compile(r"`{3,}")
_LOOKS_LIKE_MARKUP = re.compile(r"^(?=#{1,6} |```|~~~)", re.M)

Kind = Literal["paragraph", "heading", "item", "term", "code", "row"]


class Anchor(NamedTuple):
    """A link as it is written, before its address is resolved."""

    href: str
    text: str
    description: str = ""  # what the markup itself says about the target


@dataclass(slots=True)
class Block:
    """One paragraph, heading, list item, code block or table row."""

    kind: Kind
    text: str
    anchors: Sequence[Anchor] = ()
    link_chars: int = 0
    prefix: str = ""  # "## " or "  - "
    parent: "Block | None" = None  # the item that this one is nested in
    description: "Block | None" = None  # of a term, or of what a lone link leads to
    cells: Sequence["Block"] = ()  # of a row that holds links
    columns: int = 0  # of the table that this row opens
    in_main_text: bool = True


def as_markdown(blocks: Iterable[Block]) -> str:
    """Blocks separated by a blank line, except within one list or table."""
    parts: list[str] = []
    previous = None
    for block in blocks:
        kind, text = block.kind, block.text
        if not text:
            continue
        if kind == "code":
            fence = "`" * (max(map(len, _BACKTICKS.findall(text)), default=2) + 1)
            text = f"{fence}\n{text}\n{fence}"
        elif kind == "heading":
            text = text.replace("\n", " ")
        elif "#" in text or "```" in text or "~~~" in text:
            text = _LOOKS_LIKE_MARKUP.sub(r"\\", text)
        if previous:
            runs_on = kind == previous and kind in ("item", "row") and not block.columns
            parts.append("\n" if runs_on else "\n\n")
        parts.append(block.prefix + text)
        if block.columns:
            parts.append("\n|" + " --- |" * block.columns)
        previous = kind
    return "".join(parts)


def first_heading(blocks: Iterable[Block]) -> str:
    return next((block.text for block in blocks if block.kind == "heading"), "")
