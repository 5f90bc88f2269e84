"""Running headers, footers and page numbers, which would otherwise land inside sentences."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from crawler.extract.pdf.lines import Line, is_large

_MARGIN_LINES = 3
_LEAST_GAP = 0.9  # of a line's height, between a margin's lines and the text
_LEAST_PAGES = 3
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_NUMBER = re.compile(r"[-– ]*(?:\d{1,4}|[ivx]{1,6})[-– ]*|page \d+(?: of \d+)?", re.I)

Key = tuple[object, ...]


def without_margins(pages: Sequence[list[Line]], body_height: float) -> list[list[Line]]:
    """The pages less the lines at their top and bottom that recur, unchanged or but for a page number."""
    margins = [
        [(line, set(_keys(line, number))) for line in _margin(lines) if not is_large(line, body_height)]
        for number, lines in enumerate(pages)
    ]
    counts = Counter(key for margin in margins for key in set().union(*(keys for _, keys in margin)))
    least = 2 if len(pages) <= 2 * _LEAST_PAGES else _LEAST_PAGES
    kept = []
    for lines, margin in zip(pages, margins, strict=True):
        running = {id(line) for line, keys in margin if max(counts[key] for key in keys) >= least}
        kept.append([line for line in lines if id(line) not in running])
    return kept


def _margin(lines: list[Line]) -> list[Line]:
    """The few highest and lowest lines that a gap sets apart from the rest, or that are a page number."""
    downward = sorted(lines, key=lambda line: -line[0].top)
    found = []
    for inward in (downward, downward[::-1]) if len(lines) > 1 else ():
        gaps = [
            abs(outer[0].top - inner[0].top) > (1 + _LEAST_GAP) * inner[0].height
            for outer, inner in pairwise(inward[: _MARGIN_LINES + 1])
        ]
        apart = max((place + 1 for place, is_gap in enumerate(gaps) if is_gap), default=0)
        found += inward[: apart or bool(_PAGE_NUMBER.fullmatch(_text(inward[0])))]
    return found


def _keys(line: Line, page: int) -> Iterator[Key]:
    """What a running line has in common with those of other pages: its height on the page, and its words."""
    text, height = _text(line), round(line[0].top / 10)
    yield height, "" if _PAGE_NUMBER.fullmatch(text) and not _NUMBER.search(text) else text
    for number in _NUMBER.finditer(text[:200]):
        yield height, text[: number.start()], int(number[0]) - page, text[number.end() :]
        if number.start() == 0 or number.end() == len(text):  # beside a title that changes with the chapter
            yield height, int(number[0]) - page


def _text(line: Line) -> str:
    return " ".join(piece.text for piece in line)
