"""Grows the best chunks of a page into passages, for as long as the text stays relevant and there is room."""

import heapq
import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from policies.passages.boundaries import Boundaries, Span
from policies.passages.chunking import Chunk, break_before
from policies.passages.fusion import ANSWER_SCORE, Fusion
from policies.passages.link_lists import Listings

# How far a chunk may trail the page's best, in log-odds,
_RIVALS_LAG, _RIVALS_LAG_BEHIND_AN_ANSWER = 4.0, 2.0  # to start a passage of its own,
_LEADERS_LAG = 1.0  # and to bring in the rest of its paragraph and the chunk after it
_SECOND_ANSWERS_SCORE_GAP = 0.04

_NEIGHBOURS_SHARE = 0.2
_PROMISE_TO_GROW = 0.25  # the best chunk's own is 1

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


def assemble(
    text: str, fusion: Fusion, page_chars: int, min_score: float, link_texts: Iterable[str] = ()
) -> list[Passage]:
    """Passages that neither overlap nor touch, best first, of `page_chars` at most in all."""
    chunks, scores = fusion.chunks, fusion.scores()
    seeds = [index for index, score in enumerate(scores) if score >= min_score]
    if not seeds:
        return []
    outlook = _Outlook(text, chunks, fusion.lags(max(seeds, key=fusion.ranks.__getitem__)), page_chars)
    seeds.sort(key=outlook.priority, reverse=True)
    selection = _Selection(text, chunks, scores, page_chars)
    if fusion.overruled or not min_score:  # the user has said what is worth keeping
        _fill(selection, seeds)
    else:
        listings = Listings(text, link_texts)
        rivals = _rivals(seeds, scores, outlook.lags)
        if prose := [index for index in rivals if chunks[index] not in listings]:
            best = max(prose, key=scores.__getitem__)
            selection.take(best)
            _grow(selection, [best, *prose], outlook, listings)
        else:  # just enough to show that the page leads somewhere
            selection.take(max(rivals, key=scores.__getitem__))
    return selection.passages()


def _rivals(seeds: Sequence[int], scores: Sequence[float], lags: Sequence[float]) -> list[int]:
    """The seeds that have a real chance of holding the answer, or seem to give it too."""
    best = max(seeds, key=scores.__getitem__)
    most_lag = _RIVALS_LAG_BEHIND_AN_ANSWER if scores[best] >= ANSWER_SCORE else _RIVALS_LAG
    answering = max(ANSWER_SCORE, scores[best] - _SECOND_ANSWERS_SCORE_GAP)
    return [
        index for index in seeds if index == best or lags[index] <= most_lag or scores[index] >= answering
    ]


def _fill(selection: "_Selection", seeds: Sequence[int]) -> None:
    for index in seeds:
        if selection.is_full:
            return
        selection.take(index)


def _grow(selection: "_Selection", seeds: Sequence[int], outlook: "_Outlook", listings: Listings) -> None:
    waiting = sorted((-outlook.priority(index), index) for index in seeds)
    grown: set[int] = set()
    while waiting and not selection.is_full:
        _, index = heapq.heappop(waiting)
        if index in grown or not selection.take(index):
            continue
        grown.add(index)
        for near in outlook.neighbours(index):
            is_gap = 2 * near - index in grown
            if (is_gap or outlook.leads_on(index, near)) and outlook.chunks[near] not in listings:
                heapq.heappush(waiting, (-outlook.priority(near), near))


class _Outlook:
    """What each chunk promises, by itself and by the text around it under the same heading."""

    def __init__(self, text: str, chunks: Sequence[Chunk], lags: Sequence[float], page_chars: int) -> None:
        self._text, self.chunks, self.lags = text, chunks, lags
        self._own = [math.exp(-lag / 2) for lag in lags]  # halved, so many fair chunks can outweigh one
        reach_chars = page_chars * 2 / 3
        self._before = self._carried(range(len(chunks)), reach_chars)
        self._after = self._carried(range(len(chunks))[::-1], reach_chars)

    def priority(self, index: int) -> float:
        chance = math.exp(-self.lags[index])  # so that growth does not crowd out a close rival
        return chance + self._own[index] + self._before[index] + self._after[index]

    def neighbours(self, index: int) -> Iterator[int]:
        """Growth never crosses a heading: what lies beyond must be a rival in its own right."""
        for near in (index - 1, index + 1):
            if 0 <= near < len(self.chunks):
                earlier, later = self.chunks[min(index, near)], self.chunks[max(index, near)]
                if earlier.adjoins(later) and earlier.section.headings == later.section.headings:
                    yield near

    def leads_on(self, index: int, near: int) -> bool:
        """Whether a passage that holds a chunk should go on into its neighbour."""
        chunk, is_leader = self.chunks[index], self.lags[index] <= _LEADERS_LAG
        if near > index:
            follows, beyond = is_leader or self._text[chunk.end - 1] in ":：", self._after[near]
        else:
            same_paragraph = self._text.find("\n", self.chunks[near].end, chunk.start + 1) < 0
            follows, beyond = is_leader and same_paragraph, self._before[near]
        return follows or self._own[near] + beyond >= _PROMISE_TO_GROW

    def _carried(self, order: range, reach_chars: float) -> list[float]:
        """A share of what was promised earlier in this order, fading with distance."""
        shares, carried, last = [0.0] * len(order), 0.0, self.chunks[order[0]]
        for index in order:
            chunk = self.chunks[index]
            same_heading = chunk.section.headings == last.section.headings
            carried *= math.exp(-abs(chunk.start - last.start) / reach_chars) if same_heading else 0
            shares[index] = _NEIGHBOURS_SHARE * carried
            carried, last = carried + self._own[index], chunk
        return shares


class _Selection:
    """The stretches taken so far, in page order, merged where they touch."""

    def __init__(self, text: str, chunks: Sequence[Chunk], scores: Sequence[float], page_chars: int) -> None:
        self._text, self._chunks, self._scores = text, chunks, scores
        self._boundaries = Boundaries(text)
        self._spans: list[Span] = []
        self._taken: set[int] = set()
        self._room_chars, self._used_chars = page_chars, 0

    @property
    def is_full(self) -> bool:
        return bool(self._taken) and self._room_chars - self._used_chars < _USEFUL_CHARS

    def take(self, index: int) -> bool:
        """Take a chunk if it fits whole. The first is cut to fit, and a repeat is refused."""
        chunk = self._chunks[index]
        if index not in self._taken and self._repeats(chunk):
            return False
        if index in self._taken or self._add(self._boundaries.around(chunk)):
            self._taken.add(index)
        elif not self._taken:
            self._add(_cut_to_fit(self._text, chunk, self._room_chars))
            self._taken.add(index)
        return index in self._taken

    def passages(self) -> list[Passage]:
        held: dict[Span, list[int]] = {}
        for index in sorted(self._taken):
            span = self._spans[bisect_left(self._spans, (self._chunks[index].end,)) - 1]
            held.setdefault(span, []).append(index)
        passages = [
            Passage(
                self._text[start:end],
                start,
                end,
                max(self._scores[index] for index in indices),
                self._chunks[indices[0]].heading,
            )
            for (start, end), indices in held.items()
        ]
        return sorted(passages, key=lambda passage: -passage.score)

    def _repeats(self, chunk: Chunk) -> bool:
        """Whether a chunk says, headings aside, just what some prose that was taken does."""
        body = _HEADING.sub("", self._text[chunk.start : chunk.end]).strip()
        if len(body) < _USEFUL_CHARS or body.startswith(("|", "```")):
            return False
        others = (span for span in self._spans if not span.start <= chunk.start < span.end)
        return any(self._text.find(body, start, end) >= 0 for start, end in others)

    def _add(self, span: Span) -> bool:
        spans, (start, end) = self._spans, span
        low = high = bisect_left(spans, span)
        while low and not _NOT_SPACE.search(self._text, spans[low - 1].end, start):
            low -= 1
            start, end = spans[low].start, max(end, spans[low].end)
        while high < len(spans) and not _NOT_SPACE.search(self._text, end, spans[high].start):
            end = max(end, spans[high].end)
            high += 1
        used_chars = self._used_chars + end - start - sum(it.end - it.start for it in spans[low:high])
        if used_chars > self._room_chars:
            return False
        spans[low:high], self._used_chars = [Span(start, end)], used_chars
        return True


def _cut_to_fit(text: str, chunk: Chunk, room_chars: int) -> Span:
    start = chunk.end - len(text[chunk.start : chunk.end].lstrip())
    return Span(start, start + len(text[start : break_before(text, start, chunk.end, room_chars)].rstrip()))
