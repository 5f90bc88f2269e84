"""Tables: telling data from page layout, and keeping every value under its own heading."""

from collections.abc import Sequence
from typing import NamedTuple

from crawler.reading.blocks import Block, Kind

MAX_SPAN_COLUMNS = 64
_MAX_REPEATED_CHARS = 80  # a longer merged cell is written once
_MAX_DATA_CELL_CHARS = 1500


class Cell(NamedTuple):
    blocks: Sequence[Block]
    is_heading: bool
    columns: int
    rows: int


Row = Sequence[Cell]


def holds_data(rows: Sequence[Row]) -> bool:
    """False for a table that only arranges the page, whose cells are then read as ordinary blocks."""
    if len(rows) < 2 or max(map(len, rows)) < 2:
        return False
    has_headings = all(cell.is_heading for cell in rows[0][1:]) and len(rows[0]) > 1
    for row in rows:
        for cell in row:
            chars = 0
            for block in cell.blocks:
                chars += len(block.text)
                if block.kind is Kind.ROW or (block.kind is Kind.CODE and "\n" in block.text):
                    return False
                if not has_headings and (block.kind is Kind.HEADING or chars > _MAX_DATA_CELL_CHARS):
                    return False
    return True


def as_rows(rows: Sequence[Row]) -> list[Block]:
    """One block a row. A merged cell is repeated in each place that it covers."""
    grid = _grid(rows)
    depth = _heading_depth(rows)
    if depth > 1:
        grid[:depth] = [_stacked(grid[:depth])]
        rows = [[cell for row in rows[:depth] for cell in row], *rows[depth:]]
    width = max(map(len, grid))
    blocks: list[Block] = []
    for texts, row in zip(grid, rows, strict=True):
        inner = [block for cell in row for block in cell.blocks]
        if not inner:
            continue
        if not blocks:
            texts += [""] * (width - len(texts))
        anchors = [anchor for block in inner for anchor in block.anchors]
        text = f"| {' | '.join(texts)} |" if any(texts) else ""
        blocks.append(Block(Kind.ROW, text, anchors, sum(block.link_chars for block in inner)))
    if blocks:
        blocks[0].suffix = "\n|" + " --- |" * width
        blocks[-1].suffix += "\n"
    return blocks


def _grid(rows: Sequence[Row]) -> list[list[str]]:
    grid = []
    hanging: dict[int, tuple[str, int]] = {}  # column -> text from a row above, and the row where it ends
    for number, row in enumerate(rows):
        texts: list[str] = []
        for cell in row:
            if hanging:
                _fill(texts, hanging, number)
            text = _text(cell)
            texts.append(text)
            if cell.columns > 1 or cell.rows > 1:
                first = len(texts) - 1
                copy = text if len(text) <= _MAX_REPEATED_CHARS else ""
                if len(row) > 1 or first or cell.rows > 1:  # a banner across the table is said once
                    texts += [copy] * (min(first + cell.columns, MAX_SPAN_COLUMNS) - len(texts))
                for column in range(first, min(len(texts), MAX_SPAN_COLUMNS)):
                    hanging[column] = (copy, number + cell.rows)
        if row:
            _fill(texts, hanging, number)
        grid.append(texts)
    return grid


def _fill(texts: list[str], hanging: dict[int, tuple[str, int]], row_number: int) -> None:
    while (above := hanging.get(len(texts))) and above[1] > row_number:
        texts.append(above[0])


def _text(cell: Cell) -> str:
    text = ""
    if len(cell.blocks) == 1:
        text = cell.blocks[0].text
    elif cell.blocks:
        text = " ".join(
            f"{block.prefix.lstrip()}{block.text}" if block.kind is Kind.ITEM else block.text
            for block in cell.blocks
            if block.text
        )
    return text.replace("\n", " ").replace("|", "\\|")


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
