"""Tables: telling data from page layout, and keeping every value under its own heading."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from crawler.extract.html.blocks import Block

MAX_SPAN_COLUMNS = 64
_MAX_GROWTH = 16  # how many times larger a table may become by writing out its merged cells
_MAX_REPEATED_CHARS = 80  # a longer merged cell is written once
_MAX_DATA_CELL_CHARS = 1500
_MAX_NAME_CHARS = 60
_YEAR = re.compile(r"(?:19|20)\d\d$")


class Cell(NamedTuple):
    blocks: Sequence[Block]
    is_heading: bool
    columns: int
    rows: int


Row = Sequence[Cell]


def holds_data(rows: Sequence[Row]) -> bool:
    """False for a table that only arranges the page, whose cells are then read as ordinary blocks."""
    first = next((row for row in rows if len(row) > 1), None)
    if len(rows) < 2 or first is None:
        return False
    if all(cell.is_heading for cell in first[1:]):
        return True
    return all(_is_value(cell) for row in rows for cell in row)


def as_blocks(rows: Sequence[Row], blocks: Sequence[Block]) -> list[Block]:
    """A table's `blocks` rearranged: its caption, one block a row, and then any code from its cells."""
    in_cells = {id(block) for row in rows for cell in row for block in cell.blocks}
    caption = [block for block in blocks if id(block) not in in_cells]
    grid = _grid(rows)
    depth = _heading_depth(rows)
    if depth > 1:
        grid[:depth] = [_stacked(grid[:depth])]
        rows = [[cell for row in rows[:depth] for cell in row], *rows[depth:]]
    width = max(map(len, grid))
    lines, code = [], []
    is_first, is_headed = True, depth > 0 and any(grid[0])
    for number, (texts, row) in enumerate(zip(grid, rows, strict=True)):
        inner = [block for cell in row for block in cell.blocks]
        code += [Block("code", block.text) for block in inner if _is_code(block)]
        line = Block("row", "")
        if any(block.anchors or block.cells for block in inner):
            line.cells = [part for block in inner for part in block.cells or [block]]
            line.link_chars = sum(block.link_chars for block in inner)
        if is_first and _is_title(texts, width, is_headed=is_headed) and not line.cells:
            line = Block("paragraph", texts[0])
        elif any(texts):
            if is_first and (is_headed or _names_columns(row, texts, grid[number + 1 :])):
                texts += [""] * (width - len(texts))
                line.named_columns = width
            line.text, line.opens_table, is_first = f"| {' | '.join(texts)} |", is_first, False
        if line.text or line.cells:
            lines.append(line)
    return caption + lines + code


def names_columns(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a first row that is not marked as a heading reads like the names of columns.

    Two columns are more often a list of properties, unless the second is figures under a word.
    """
    if any(len(text) > _MAX_NAME_CHARS or (text[:1].isdigit() and not _YEAR.match(text)) for text in first):
        return False
    return len(first) > 2 or (len(below) > 1 and all(row[-1][:1].isdigit() for row in below if row))


def _names_columns(first: Row, texts: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a first row names the columns. In a table of properties it is a row like the others."""
    if any(cell.is_heading for cell in first):
        return all(cell.is_heading or not cell.blocks for cell in first[1:])
    return names_columns(texts, [row for row in below if any(row)])


def _is_title(texts: Sequence[str], width: int, *, is_headed: bool) -> bool:
    """Whether a row above the others is a title across the table."""
    return (
        bool(texts and texts[0]) and not any(texts[1:]) and width > 1 and (len(texts) == 1 or not is_headed)
    )


def _is_code(block: Block) -> bool:
    """Whether it is code of several lines, which a cell cannot hold."""
    return block.kind == "code" and "\n" in block.text


def _is_value(cell: Cell) -> bool:
    chars = 0
    for block in cell.blocks:
        chars += len(block.text)
        if block.kind in ("row", "heading") or _is_code(block):
            return False
    return chars <= _MAX_DATA_CELL_CHARS


def _grid(rows: Sequence[Row]) -> list[list[str]]:
    """The text at each place of the table. A merged cell is repeated in all that it covers."""
    plain = [[_text(cell) for cell in row] for row in rows]
    if all(cell.columns == 1 == cell.rows for row in rows for cell in row):
        return plain
    room = _MAX_GROWTH * sum(len(text) + 3 for texts in plain for text in texts)
    grid = []
    hanging: dict[int, tuple[str, int]] = {}  # column -> text from a row above, and the row where it ends
    for number, row in enumerate(rows):
        texts: list[str] = []
        for cell, text in zip(row, plain[number], strict=True):
            _fill(texts, hanging, number)
            first = len(texts)
            texts.append(text)
            copy = text if len(text) <= _MAX_REPEATED_CHARS else ""
            if len(row) > 1 or first or cell.rows > 1:  # a banner across the table is said once
                texts += [copy] * (min(first + cell.columns, MAX_SPAN_COLUMNS) - len(texts))
            if cell.rows > 1:
                for column in range(first, min(len(texts), MAX_SPAN_COLUMNS)):
                    hanging[column] = (copy, number + cell.rows)
        _fill(texts, hanging, number)
        room -= sum(map(len, texts)) + 3 * len(texts)
        if room < 0:
            return plain
        grid.append(texts)
    return grid


def _fill(texts: list[str], hanging: dict[int, tuple[str, int]], row_number: int) -> None:
    while (above := hanging.get(len(texts))) and above[1] > row_number:
        texts.append(above[0])


def _text(cell: Cell) -> str:
    if len(cell.blocks) == 1 and cell.blocks[0].kind == "paragraph":
        text = cell.blocks[0].text.replace("\n", " ")
    else:
        text = " ".join(_inlined(block) for block in cell.blocks if block.text)
    return text.replace("|", "\\|")


def _inlined(block: Block) -> str:
    text = " ".join(block.text.split())
    if block.kind == "row":
        return text.strip("| ").replace(" | ", ", ").replace("\\|", "|") + ";"
    return block.prefix.lstrip() + text if block.kind == "item" else text


def _heading_depth(rows: Sequence[Row]) -> int:
    """How many rows at the top are tiers of one heading, as "2024" is above "Q1" and "Q2"."""
    depth = 0
    for row in rows[: min(4, len(rows) - 1)]:
        if (len(row) < 2 and not depth) or not all(cell.is_heading or not cell.blocks for cell in row):
            break
        depth += 1
        if all(cell.columns == 1 for cell in row):
            break
    return depth


def _stacked(tiers: Sequence[Sequence[str]]) -> list[str]:
    return [
        " ".join(dict.fromkeys(tier[column] for tier in tiers if column < len(tier) and tier[column]))
        for column in range(max(map(len, tiers)))
    ]
