"""From the words on a PDF's page to its lines, in the order in which they are read."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_GUTTER = 0.8  # of a line's height: a wider gap lies between columns or cells, not between words
_LEAST_COLUMN_LINES = 3
_LEAST_COLUMN_CHARS = 16
_RUNNING_SHARE = 0.4  # of a column's lines go on with a sentence, if it is prose and not a table's
_MAX_GUTTERS = 4
_HEADING_SIZE = 1.15


@dataclass(slots=True)
class Box:
    """Some text and where it stands, in points from the bottom left of the page."""

    text: str
    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def is_level_with(self, other: "Box") -> bool:
        """Whether the two stand on one line."""
        shared = min(self.top, other.top) - max(self.bottom, other.bottom)
        return 2 * shared > min(self.height, other.height) - 0.1

    def gap_to(self, other: "Box") -> float:
        """The room between the two, across the page."""
        return max(other.left - self.right, self.left - other.right)


Line = list[Box]  # the pieces of text on one line, which wide gaps separate


def lines_of(words: Iterable[Box], filled_in: Iterable[Box]) -> list[Line]:
    """The lines of a page, from its words in the order that it draws them, and the values of its form."""
    pieces = _by_column([_joined(run) for run in _runs(words)], _MAX_GUTTERS)
    lines: list[Line] = []
    for piece in pieces:
        if lines and lines[-1][-1].is_level_with(piece):
            lines[-1].append(piece)
        else:
            lines.append([piece])
    for value in filled_in:
        _insert(value, lines)
    for line in lines:
        if len(line) > 1:
            line.sort(key=lambda piece: piece.left, reverse=_reads_leftward(line))
    return lines


def usual_height(pages: Iterable[list[Line]]) -> float:
    """The height of the lines that hold most of a document's text."""
    heights = Counter[int]()
    for piece in (piece for lines in pages for line in lines for piece in line):
        heights[round(piece.height)] += len(piece.text)
    return max(heights, key=heights.__getitem__, default=0)


def is_large(line: Line, body_height: float) -> bool:
    """Whether a line is set larger than the text, as a heading is."""
    return line[0].height > _HEADING_SIZE * body_height


def _runs(words: Iterable[Box]) -> Iterator[list[Box]]:
    """The runs of words that follow one another closely on a line."""
    run: list[Box] = []
    for word in words:
        if run and not (run[-1].is_level_with(word) and _is_near(word, run)):
            yield run
            run = []
        run.append(word)
    if run:
        yield run


def _is_near(word: Box, run: list[Box]) -> bool:
    """Whether a word is beside one of a run. Where two directions mix, that need not be the last."""
    reach = _GUTTER * max(word.height, run[-1].height)
    return run[-1].gap_to(word) <= reach or any(other.gap_to(word) <= reach for other in run[-12:])


def _joined(run: list[Box]) -> Box:
    if _reads_leftward(run):
        run.sort(key=lambda word: -word.left)
        stretches = groupby(run, lambda word: not RIGHT_TO_LEFT.search(word.text) and word.text[0].isalnum())
        run = [word for rightward, words in stretches for word in list(words)[:: -1 if rightward else 1]]
    else:
        run.sort(key=lambda word: word.left)  # formulas are drawn in any order
    longest = max(run, key=lambda word: len(word.text))
    text = " ".join([word.text for word in run]).replace(" ^", "^")
    return Box(text, min(it.left for it in run), longest.bottom, max(it.right for it in run), longest.top)


def _reads_leftward(boxes: Sequence[Box]) -> bool:
    text = "".join([box.text for box in boxes])
    return not text.isascii() and 2 * len(RIGHT_TO_LEFT.findall(text)) > len(_ALPHANUMERIC.findall(text))


def _by_column(pieces: list[Box], gutters: int) -> list[Box]:
    """The pieces with each column whole, where the page draws its columns line by line."""
    edges = Counter(round(piece.right if _reads_leftward([piece]) else piece.left) for piece in pieces)
    is_leftward = _reads_leftward(pieces)
    for edge in sorted(
        edge for edge, lines in edges.most_common(gutters + 1) if lines >= _LEAST_COLUMN_LINES
    ):
        gutter = edge + (2 if is_leftward else -2)
        ordered = []
        for crosses, group in groupby(pieces, lambda piece: piece.left < gutter < piece.right):  # noqa: B023
            band = list(group)
            ordered += band if crosses else _untangled(band, gutter, gutters, is_leftward=is_leftward)
        pieces = ordered
    return pieces


def _untangled(band: list[Box], gutter: float, gutters: int, *, is_leftward: bool) -> list[Box]:
    """The pieces on one side of a gutter and then on the other, if they alternate and both are prose."""
    sides = [piece.left >= gutter for piece in band]
    if sum(this != following for this, following in pairwise(sides)) < _LEAST_COLUMN_LINES:
        return band
    first = [piece for piece, side in zip(band, sides, strict=True) if side == is_leftward]
    second = [piece for piece, side in zip(band, sides, strict=True) if side != is_leftward]
    if not (_is_prose(first) and _is_prose(second)):
        return band
    return _by_column(first, gutters - 1) + _by_column(second, gutters - 1)


def _is_prose(column: Sequence[Box]) -> bool:
    running = sum(piece.text[0].isalpha() and not piece.text[0].isupper() for piece in column)
    is_wide = median(len(piece.text) for piece in column) >= _LEAST_COLUMN_CHARS
    return is_wide and running >= _RUNNING_SHARE * len(column)


def _insert(value: Box, lines: list[Line]) -> None:
    """Put a form's value on the line of its label, or else below the line above it."""
    if line := next((line for line in lines if line[0].is_level_with(value)), None):
        value.bottom, value.top = line[0].bottom, line[0].top
        line.append(value)
        return
    above = [place for place, line in enumerate(lines) if line[0].bottom > value.bottom]
    nearest = min(above, key=lambda place: lines[place][0].bottom, default=-1)
    value.bottom = value.top - (lines[nearest][0].height if lines else value.height)
    lines.insert(nearest + 1, [value])
