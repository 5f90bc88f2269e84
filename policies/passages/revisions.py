"""What becomes of a page's saved passages when its text has changed.

A passage whose words are still on the page stays, whatever the options or the extractor are now. One
that was edited is followed to its new wording. A new one is added only where the page has new text.
"""

import re
import struct
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple
from zlib import crc32

from policies.text.scripts import UNSPACED

_MAX_HASHED_LINES = 4096
_MIN_SURVIVING = 0.5  # of a passage's pairs of words, or a page's lines, for it to be the same one edited
_LINE = re.compile(r"[^\n]+")
# The group is a word or a sign. What else matches, or is passed over, is Markdown's own.
_TOKEN = re.compile(
    rf"^(?:[ |:-]+$|[ >]*[-+] |>+|```\w*)|([{UNSPACED}]|[^\W_{UNSPACED}]+|[^\w\s*`#|\\])", re.MULTILINE
)


class Stretch(NamedTuple):
    """A stretch of the new text that is to be a passage."""

    start: int
    end: int
    score: float
    heading: str
    details: str = ""


class Found(NamedTuple):
    """Where a saved passage now stands."""

    start: int
    end: int
    intact: bool  # its words are the same, though their markup may not be


def line_hashes(text: str) -> bytes | None:
    """Four bytes for each distinct line, or None if there are too many to store."""
    hashes = set(map(crc32, filter(None, text.encode().split(b"\n"))))
    return struct.pack(f"<{len(hashes)}I", *hashes) if len(hashes) <= _MAX_HASHED_LINES else None


class NewText:
    """A page's new text, beside the `line_hashes` of the old one if those are known."""

    def __init__(self, text: str, old_hashes: bytes | None) -> None:
        self._text = text
        self._old = None if old_hashes is None else {one for (one,) in struct.iter_unpack("<I", old_hashes)}
        self._found: dict[str, Found | None] = {}

    def keeps_most_lines(self) -> bool:
        """Whether most lines of the old text are known to be still there."""
        old = self._old or set()
        return len(old.intersection(map(crc32, self._text.encode().split(b"\n")))) > _MIN_SURVIVING * len(old)

    def find(self, passage: str) -> Found | None:
        """Where a passage stands now, as it was or edited. None if it was removed."""
        if passage not in self._found:
            words = [token[1] for token in _tokens(passage)]
            self._found[passage] = self._find_intact(passage, words) or self._find_edited(words)
        return self._found[passage]

    def additions(
        self, standing: Sequence[Stretch], edited: Iterable[Stretch], picks: Iterable[Stretch]
    ) -> list[Stretch]:
        """The passages to add beside those still `standing`. One that overlaps them takes their place."""
        wanted = [*edited, *(pick for pick in picks if self._says_more(pick, standing))]
        joined: list[Stretch] = []
        for each in sorted([*standing, *wanted]):
            if joined and each.start < (last := joined[-1]).end:
                joined[-1] = last._replace(end=max(last.end, each.end), score=max(last.score, each.score))
            else:
                joined.append(each)
        had = {each[:2] for each in standing}
        return [
            each
            for each in joined
            if each[:2] not in had and any(each.start <= one.start < each.end for one in wanted)
        ]

    def _says_more(self, pick: Stretch, standing: Sequence[Stretch]) -> bool:
        """Whether a pick has new text, and is not just cut differently from the passages that stand."""
        tokens = self._tokens[self._token_at(pick.start) : self._token_at(pick.end)]
        beyond = [it.start() for it in tokens if not any(s.start <= it.start() < s.end for s in standing)]
        if self._old is None:
            return 2 * len(beyond) > len(tokens)
        lines = _LINE.finditer(self._text, self._text.rfind("\n", 0, pick.start) + 1)
        return any(
            crc32(line[0].encode()) not in self._old
            for line in lines
            if bisect_left(beyond, line.start()) < bisect_left(beyond, line.end())
        )

    def _find_intact(self, passage: str, words: list[str]) -> Found | None:
        at = self._joined.find(f" {' '.join(words)} ") if words else -1
        if at < 0:
            return None
        first = self._joined.count(" ", 0, at)
        start, end = self._tokens[first].start(), self._tokens[first + len(words) - 1].end()
        exactly = self._text.find(passage, max(end - len(passage), 0), start + len(passage))
        return Found(start, end, True) if exactly < 0 else Found(exactly, exactly + len(passage), True)

    def _find_edited(self, words: list[str]) -> Found | None:
        """The shortest run that holds the most of the passage's pairs of words, if that is enough of them."""
        places = {pair: place for place, pair in enumerate(pairwise(words))}
        pairs = pairwise(token[1] for token in self._tokens)
        hits = [(at, places[pair]) for at, pair in enumerate(pairs) if pair in places]
        hits = _densest(hits, reach=3 * len(words) // 2)
        lines = [list(run) for _, run in groupby(hits, lambda hit: self._line_start(hit[0]))]
        hits = [hit for line in lines if len(line) > 1 for hit in line]  # one pair in a line is chance
        if not hits or len({place for _, place in hits}) < _MIN_SURVIVING * len(places):
            return None
        (first, before), (last, place) = hits[0], hits[-1]
        after = len(words) - 2 - place
        # Edited words at either end are taken in too, as far as their line goes.
        line_end = (self._text + "\n").index("\n", self._tokens[last + 1].end())
        start = self._tokens[first - before].start() if 0 < first >= before else 0
        end = self._tokens[min(last + 1 + after, len(self._tokens) - 1)].end()
        return Found(max(start, self._line_start(first)), min(end, line_end), False)

    def _line_start(self, token: int) -> int:
        return self._text.rfind("\n", 0, self._tokens[token].start()) + 1

    def _token_at(self, offset: int) -> int:
        return bisect_left(self._tokens, offset, key=re.Match.start)

    @cached_property
    def _tokens(self) -> list[re.Match[str]]:
        return _tokens(self._text)

    @cached_property
    def _joined(self) -> str:
        return f" {' '.join(token[1] for token in self._tokens)} "


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if token[1]]


def _densest(hits: list[tuple[int, int]], reach: int) -> list[tuple[int, int]]:
    """The shortest run of (position, value) pairs within `reach` that has the most distinct values."""
    counts: dict[int, int] = {}
    best, first = (0, 0, 0, 0), 0
    for last, (at, value) in enumerate(hits):
        counts[value] = counts.get(value, 0) + 1
        while counts[oldest := hits[first][1]] > 1 or at - hits[first][0] > reach:
            counts[oldest] -= 1
            if not counts[oldest]:
                del counts[oldest]
            first += 1
        best = max(best, (len(counts), hits[first][0] - at, first, last + 1))
    return hits[best[2] : best[3]]
