"""The blocks of a passage, as the page showed them: light Markdown read back without its marks."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

Kind = Literal["heading", "prose", "item", "code", "row"]

_FENCE = re.compile(r"\s*(`{3,})[^`]*$")
_HEADING = re.compile(r"#{1,6} +")
_ITEM = re.compile(r" *(?:(?:-|\d+\.) +)+")
_CELL_BAR = re.compile(r"(?<!\\)\|")
_ESCAPED_MARK = re.compile(r"^\\(?=#|```|~~~)")
_RULE = re.compile(r"[|:\s]*-[-|:\s]*$")


class Line(NamedTuple):
    """One line of a passage."""

    kind: Kind
    cells: tuple[str, ...]  # only a table's row has more than one
    mark: str = ""  # an item's indent and its bullet or number


class Block(NamedTuple):
    """Neighbouring lines of one kind."""

    kind: Kind
    lines: list[Line]


def blocks(text: str) -> list[Block]:
    """The blocks of a passage, which may begin or end in the middle of any of them."""
    groups = groupby(_lines(text.split("\n")), key=lambda line: line.kind if line else None)
    return [Block(kind, list(filter(None, lines))) for kind, lines in groups if kind]


def _lines(lines: list[str]) -> Iterator[Line | None]:
    """The lines that hold text, with None wherever a block ends."""
    fence = _fence_left_open(lines)
    for line in lines:
        found = _FENCE.match(line)
        if found and len(found[1]) >= len(fence):
            fence = "" if fence else found[1]
            yield None
        elif fence:
            yield Line("code", (line,))
        elif not line.strip():
            yield None
        elif found := _HEADING.match(line):
            yield Line("heading", (line[found.end() :],))
        elif found := _ITEM.match(line):
            yield Line("item", (line[found.end() :],), found[0])
        elif not line.startswith("|"):
            yield Line("prose", (_ESCAPED_MARK.sub("", line),))
        elif not _RULE.match(line):
            cells = _CELL_BAR.split(line[1:].removesuffix(" |"))
            yield Line("row", tuple(cell.strip().replace("\\|", "|") for cell in cells))


def _fence_left_open(lines: list[str]) -> str:
    """The fence of code that began before the passage, known by a closing fence with a blank line below."""
    for above, line, below in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if found := _FENCE.match(line):
            return found[1] if above.strip() and not below.strip() else ""
    return ""
