"""Makes passages of a page's best chunks, and gives them the text around them while there is room."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from policies.passages.boundaries import Boundaries, Span
from policies.passages.chunking import break_before
from policies.passages.features import Array
from policies.passages.outline import Outline
from policies.text.scripts import split_sentences

# How far a chunk may trail the page's best, in log-odds,
RIVALS_LAG = 1.3  # to be saved too,
_LEADERS_LAG = 0.5  # and to bring its neighbours with it
_NEIGHBOURS_LAG = 1.6  # how far such a neighbour may trail it
_CLEAR_ODDS = 2.2  # a chunk that answers so clearly needs no neighbour

_READABLE_CHARS = 1500  # a passage is given context up to this length
_NEIGHBOURS_SHARE = 0.2  # of their scores, which is added to a chunk's when all the room is to be filled
_USEFUL_CHARS = 40
_HEADING = re.compile(r"^#+ .*", re.MULTILINE)
_NOT_SPACE = re.compile(r"\S")


@dataclass(frozen=True, slots=True)
class Passage:
    """A contiguous stretch of a text: `text[start:end]`, exactly."""

    text: str
    start: int
    end: int
    score: float  # 0 to 1, comparable across pages
    heading: str  # the one under which it starts
    heading_path: tuple[str, ...] = ()  # all those above it, outermost first
    columns: str = ""  # the header row, if it starts among the rows of a table
    focus: int = 0  # where in `text` the stretch that scored best begins
    part_scores: Mapping[str, float] = field(default_factory=dict, compare=False)  # by each part's query


class Scored(NamedTuple):
    """A page's chunks as they bear on one part of a question."""

    scores: Array
    least: float  # the score that a chunk must reach to be saved for its own sake


def select(outline: Outline, parts: Mapping[str, Scored], page_chars: int, *, fill: bool) -> list[Passage]:
    """Return passages that do not overlap, best first, of `page_chars` at most in all.

    The parts take turns. With `fill`, every chunk that reaches the least score competes for the room;
    otherwise only the close rivals of the best one do.
    """
    selection = _Selection(outline, page_chars)
    ranked = [_filling(part) if fill else _rivals(part, outline) for part in parts.values()]
    for index in chain.from_iterable(zip_longest(*ranked)):
        if selection.is_full:
            break
        if index is not None:
            selection.take(index)
    if not fill:
        for part, rivals in zip(parts.values(), ranked, strict=True):
            _add_context(selection, outline, _odds(part.scores), rivals)
    return sorted(selection.passages(parts), key=lambda passage: -passage.score)


def _rivals(part: Scored, outline: Outline) -> list[int]:
    """Return the best chunk and those close behind it. A list of links is one only if it has no other."""
    odds = _odds(part.scores)
    rivals = _best_first(odds, (part.scores >= part.least) & (odds >= odds.max() - RIVALS_LAG))
    return [index for index in rivals if not outline.is_link_list(index)] or rivals[:1]


def _filling(part: Scored) -> list[int]:
    """Return the chunks that reach the least score. Good neighbours count, so that passages come long."""
    chances = np.pad(np.exp(_odds(part.scores)), 1)
    priorities = chances[1:-1] + _NEIGHBOURS_SHARE * (chances[:-2] + chances[2:])
    return _best_first(priorities, part.scores >= part.least)


def _best_first(values: Array, wanted: NDArray[np.bool]) -> list[int]:
    indices = np.flatnonzero(wanted)
    order: list[int] = indices[np.argsort(-values[indices], kind="stable")].tolist()
    return order


def _odds(scores: Array) -> Array:
    bounded = np.clip(scores, 1e-6, 1 - 1e-6)
    found: Array = np.log(bounded / (1 - bounded))
    return found


def _add_context(selection: "_Selection", outline: Outline, odds: Array, rivals: list[int]) -> None:
    """Give the leading chunks their neighbours, which often hold the answer that they lead up to."""
    for index in rivals:
        if not (index in selection and odds[rivals[0]] - _LEADERS_LAG <= odds[index] < _CLEAR_ODDS):
            continue
        section = outline.chunks[index].section
        for near in (index + 1, index - 1, index + 2, index - 2):
            is_beside = near - 1 in selection or near + 1 in selection
            is_beside = is_beside and 0 <= near < len(odds) and outline.chunks[near].section == section
            if is_beside and odds[near] >= odds[index] - _NEIGHBOURS_LAG and not outline.is_link_list(near):
                selection.take(near, _READABLE_CHARS)


def _sentences(chunk: str) -> set[str]:
    """Return what a chunk says, headings aside. Rows, code and short lines may rightly come twice."""
    body = _HEADING.sub("", chunk).strip()
    is_prose = len(body) >= _USEFUL_CHARS and not body.startswith(("|", "```"))
    return {sentence.strip() for sentence in split_sentences(body)} if is_prose else set()


class _Selection:
    """The stretches taken so far, in page order. They merge where they touch, but not across entries."""

    def __init__(self, outline: Outline, page_chars: int) -> None:
        self._outline, self._text = outline, outline.text
        self._boundaries = Boundaries(outline.text)
        self._spans: list[Span] = []
        self._taken: set[int] = set()
        self._said: set[str] = set()  # the sentences of the chunks taken
        self._room_chars, self._used_chars = page_chars, 0

    def __contains__(self, index: int) -> bool:
        return index in self._taken

    @property
    def is_full(self) -> bool:
        return bool(self._taken) and self._room_chars - self._used_chars < _USEFUL_CHARS

    def take(self, index: int, max_chars: int | None = None) -> None:
        """Take a chunk if it fits whole, in a passage of up to `max_chars`. The first is cut to fit."""
        chunk, longest = self._outline.chunks[index], max_chars or self._room_chars
        sentences = _sentences(self._text[chunk.start : chunk.end])
        if sentences and sentences <= self._said:
            return
        if not self._add(self._boundaries.standing_alone(chunk), longest):
            if self._taken:
                return
            if not self._add(self._boundaries.around(chunk), longest):
                self._add(self._cut_to_fit(chunk.start, chunk.end), longest)
        self._taken.add(index)
        self._said |= sentences

    def passages(self, parts: Mapping[str, Scored]) -> Iterator[Passage]:
        chunks = self._outline.chunks
        held: dict[Span, list[int]] = {}
        for index in sorted(self._taken):
            held.setdefault(self._spans[bisect_left(self._spans, (chunks[index].end,)) - 1], []).append(index)
        for (start, end), indices in held.items():
            scores = {query: float(part.scores[indices].max()) for query, part in parts.items()}
            best = max(indices, key=lambda index: max(part.scores[index] for part in parts.values()))
            headings = chunks[indices[0]].section.headings
            yield Passage(
                text=self._text[start:end],
                start=start,
                end=end,
                score=max(scores.values()),
                heading=headings[-1] if headings else "",
                heading_path=headings,
                columns=self._outline.columns(start),
                focus=max(0, chunks[best].start - start),
                part_scores=scores,
            )

    def _add(self, span: Span, max_chars: int) -> bool:
        spans, (start, end) = self._spans, span
        low = high = bisect_left(spans, span)
        while low and self._touch(spans[low - 1].end, start):
            low -= 1
            start, end = spans[low].start, max(end, spans[low].end)
        while high < len(spans) and self._touch(end, spans[high].start):
            end = max(end, spans[high].end)
            high += 1
        used_chars = self._used_chars + end - start - sum(it.end - it.start for it in spans[low:high])
        if used_chars > self._room_chars or end - start > max_chars:
            return False
        spans[low:high], self._used_chars = [Span(start, end)], used_chars
        return True

    def _touch(self, end: int, start: int) -> bool:
        """Whether nothing but space, and no edge of an entry, lies between an end and the next start."""
        edges = self._outline.entry_edges
        is_parted = bisect_left(edges, end) < bisect_right(edges, start)
        return not is_parted and not _NOT_SPACE.search(self._text, end, start)

    def _cut_to_fit(self, start: int, end: int) -> Span:
        start = end - len(self._text[start:end].lstrip())
        stop = break_before(self._text, start, end, self._room_chars)
        return Span(start, start + len(self._text[start:stop].rstrip()))
