"""Cuts a stretch of light Markdown into passages of even size, at the best places near by."""

import math
import re
from collections.abc import Iterator

from policies.text.scripts import SENTENCE_END

# What a cut costs at each kind of place, in passage lengths away from the ideal one.
_PLACES = (
    (re.compile(r"\n\n(?=#{1,6} )"), 0.0),
    (re.compile(r"\n\n"), 0.3),
    (re.compile(r"\n"), 0.5),
    (SENTENCE_END, 0.55),
    (re.compile(r"\s"), 1.2),
)
_ENDS_IN_HEADING = re.compile(r"(?:^|\n)#{1,6} [^\n]*\s*$")
_LEAST_SHARE = 0.4  # of the largest size


def even_spans(text: str, start: int, end: int, max_chars: int) -> Iterator[tuple[int, int]]:
    """Yield spans that hold all of `text[start:end]` but the space between them, none over `max_chars`."""
    while start < end:
        stop = end if end - start <= max_chars else _cut(text, start, end, max_chars)
        piece = text[start:stop]
        if piece.strip():
            yield stop - len(piece.lstrip()), start + len(piece.rstrip())
        start = stop


def _cut(text: str, start: int, end: int, max_chars: int) -> int:
    ideal = start + (end - start) / math.ceil((end - start) / max_chars)
    least = int(_LEAST_SHARE * max_chars)
    first, last = start + least, min(start + max_chars, end - least)
    costs = (
        (cost + abs(found.end() - ideal) / max_chars, found.end())
        for pattern, cost in _PLACES
        for found in pattern.finditer(text, first, last + 8)
        if found.end() <= last
    )
    places = (at for _, at in sorted(costs) if not _ENDS_IN_HEADING.search(text, start, at))
    return next(places, min(int(ideal), last))
