"""From a PDF's lines to light Markdown: paragraphs rejoined, with headings and tables marked."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from crawler.extract.html.tables import names_columns
from crawler.extract.pdf.lines import Line, is_large
from policies.text.scripts import FULL_WIDTH, HAN, KANA

_BULLET = re.compile(r"[•◦▪●] ?|- |\d{1,2}[.)] [A-Z]")
_UNSPACED = re.compile(f"[{FULL_WIDTH}{KANA}{HAN}]")
_COMPOUND = re.compile(r"\b[^\W\d]+-[^\W\d]+")
_SENTENCE_MARKS = tuple(".!?:。！？؟")
_MAX_HEADING_CHARS = 120
_CELL_GAP = 1.0  # times a line's height
_PARAGRAPH_STEP = 1.4  # times the usual step from line to line
_FULL_SHARE = 0.8  # of the longest lines: a line so long has run on into the next
_LEAST_FULL_CHARS = 20


class Written(NamedTuple):
    """One line as text, with what decides how it joins the next."""

    text: str
    kind: Literal["text", "heading", "row"]
    height: float
    is_full: bool = False
    opens_block: bool = False


def as_text(pages: Sequence[list[Line]], body_height: float) -> tuple[str, list[int]]:
    """The text of all pages, and where each page begins in it. A sentence may run on from page to page."""
    written = [list(_written(lines, body_height)) for lines in pages]
    compounds = {
        it.lower()
        for lines in written
        for line in lines
        if "-" in line.text
        for it in _COMPOUND.findall(line.text)
    }
    parts: list[str] = []
    starts: list[int] = []
    length, previous = 0, None
    for number, lines in enumerate(written):
        for line in lines:
            gap = _gap(previous, line, compounds, turns_page=len(starts) <= number) if previous else ""
            if gap is None:  # a word was broken
                parts[-1], length, gap = parts[-1][:-1], length - 1, ""
            starts += [length + len(gap)] * (number + 1 - len(starts))
            is_new = not previous or gap.endswith("\n")
            mark = "## " if line.kind == "heading" else "\\" if line.text.startswith(("# ", "```")) else ""
            parts.append(gap + mark * is_new + line.text)
            length, previous = length + len(parts[-1]), line
    return "".join(parts), starts + [length] * (len(pages) - len(starts))


def _written(lines: list[Line], body_height: float) -> Iterator[Written]:
    if not lines:
        return
    lengths = sorted(sum(len(piece.text) for piece in line) for line in lines)
    full_chars = max(_FULL_SHARE * lengths[len(lines) * 9 // 10], _LEAST_FULL_CHARS)
    steps = [0.0, *(above[0].bottom - line[0].bottom for above, line in pairwise(lines))]
    downward = sorted(step for step in steps if step > 0)
    usual_step = downward[len(downward) // 3] if downward else 0
    for cells, group in groupby(zip(lines, steps, strict=True), lambda it: _cell_count(it[0])):
        run = list(group)
        if cells > 1 and len(run) > 1:
            yield from _table([line for line, _ in run])
            continue
        for line, step in run:
            text, height = " ".join(piece.text for piece in line), line[0].height
            is_heading = is_large(line, body_height) and 2 < len(text) <= _MAX_HEADING_CHARS
            is_apart = step > _PARAGRAPH_STEP * max(usual_step, height)
            yield Written(
                text, "heading" if is_heading else "text", height, len(text) >= full_chars, is_apart
            )


def _cell_count(line: Line) -> int:
    """How many cells a line has: 1 if its gaps are only those of justified text or follow a bullet."""
    is_row = any(a.gap_to(b) > _CELL_GAP * a.height for a, b in pairwise(line) if len(a.text) > 2)
    return len(line) if is_row else 1


def _table(lines: list[Line]) -> Iterator[Written]:
    first, *below = rows = [[piece.text.replace("|", "\\|") for piece in line] for line in lines]
    rule = "\n|" + " --- |" * len(first) if names_columns(first, below) else ""
    for cells in rows:
        yield Written(f"| {' | '.join(cells)} |{rule * (cells is first)}", "row", lines[0][0].height)


def _gap(line: Written, following: Written, compounds: set[str], *, turns_page: bool) -> str | None:
    """What stands between two lines, or None if the hyphen that ends the first is to go."""
    text, more = line.text, following.text
    if line.kind != following.kind or following.opens_block:
        return "\n\n"
    if line.kind != "text":
        is_one = abs(line.height - following.height) < 0.5 and not turns_page
        return "\n" if line.kind == "row" else " " if is_one else "\n\n"
    if text.endswith("-") and text[-2:-1].isalnum():
        whole = f"{text.rpartition(' ')[2]}{more.partition(' ')[0]}".strip(".,;:()").lower()
        return None if text[-2].isalpha() and more[0].islower() and whole not in compounds else ""
    ends = text.endswith(_SENTENCE_MARKS)
    goes_on = not ends and more[0].islower() and (turns_page or len(text) >= _LEAST_FULL_CHARS)
    runs_on = goes_on or (line.is_full and not (ends and turns_page))
    if runs_on and not _BULLET.match(more):
        return "" if _UNSPACED.match(text[-1]) else " "
    return "\n\n" if ends or turns_page else "\n"
