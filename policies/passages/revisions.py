"""What becomes of a page's saved passages when its text has changed.

A passage whose words are still on the page stays, whatever the options or the extractor are now. One
that was edited is followed to its new wording. A new one is added only where the page has new text.
"""

import re
import struct
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple
from zlib import crc32

from policies.text.scripts import UNSPACED

_MAX_HASHED_LINES = 4096
_MIN_SURVIVING = 0.5  # of a passage's pairs of words, or a page's lines, for it to be the same one edited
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
    """Return four bytes for each distinct line, or None if there are too many to store."""
    hashes = _hashes(text)
    return struct.pack(f"<{len(hashes)}I", *hashes) if len(hashes) <= _MAX_HASHED_LINES else None


class NewText:
    """A page's new text, beside the `line_hashes` of the old one if those are known."""

    def __init__(self, text: str, old_hashes: bytes | None) -> None:
        self._text = text
        self._old = None if old_hashes is None else {one for (one,) in struct.iter_unpack("<I", old_hashes)}
        self._found: dict[str, Found | None] = {}

    def keeps_most_lines(self) -> bool:
        """Tell whether most lines of the old text are known to be still there."""
        old = self._old or set()
        return len(old & _hashes(self._text)) > _MIN_SURVIVING * len(old)

    def find(self, passage: str) -> Found | None:
        """Return where a passage stands now, as it was or edited. None if it was removed."""
        if passage not in self._found:
            words = [token[1] for token in _tokens(passage)]
            self._found[passage] = self._find_intact(passage, words) or self._find_edited(words)
        return self._found[passage]

    def additions(
        self, standing: Sequence[Stretch], edited: Iterable[Stretch], picks: Iterable[Stretch]
    ) -> list[Stretch]:
        """Return the passages to add beside those still `standing`.

        One overlaps a standing passage, and so takes its place, only if it adds to that passage's own line.
        """
        wanted = [part for pick in picks for part in self._new_parts(pick, standing)]
        wanted += [each for each in edited if self._uncovered(each, wanted)]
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

    def _new_parts(self, pick: Stretch, standing: Sequence[Stretch]) -> list[Stretch]:
        """Return what a pick has beyond the standing passages, unless it is only cut differently."""
        parts = self._uncovered(pick, standing)
        if self._old is None:
            return parts if 2 * sum(it.end - it.start for it in parts) > pick.end - pick.start else []
        found = []
        for part in parts:
            start = self._text.rfind("\n", 0, part.start) + 1
            end = (self._text + "\n").index("\n", part.end)
            if not self._old.issuperset(_hashes(self._text[start:end])):
                found.append(part._replace(start=max(start, pick.start), end=min(end, pick.end)))
        return found

    def _uncovered(self, whole: Stretch, others: Sequence[Stretch]) -> list[Stretch]:
        """Return the parts of a stretch that have words, and that none of the others covers."""
        parts, start = [], whole.start
        for cut, resume in [*sorted(each[:2] for each in others), (whole.end, whole.end)]:
            text = self._text[start : min(cut, whole.end)]
            if _tokens(text):
                first = start + len(text) - len(text.lstrip("\n" if start == whole.start else None))
                parts.append(whole._replace(start=first, end=start + len(text.rstrip())))
            start = max(start, resume)
        return parts

    def _find_intact(self, passage: str, words: list[str]) -> Found | None:
        at = self._joined.find(f" {' '.join(words)} ") if words else -1
        if at < 0:
            return None
        first = self._joined.count(" ", 0, at)
        start, end = self._tokens[first].start(), self._tokens[first + len(words) - 1].end()
        exactly = self._text.find(passage, max(end - len(passage), 0), start + len(passage))
        return Found(start, end, True) if exactly < 0 else Found(exactly, exactly + len(passage), True)

    def _find_edited(self, words: list[str]) -> Found | None:
        """Find the shortest run that holds the most of the passage's pairs of words, if enough."""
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

    @cached_property
    def _tokens(self) -> list[re.Match[str]]:
        return _tokens(self._text)

    @cached_property
    def _joined(self) -> str:
        return f" {' '.join(token[1] for token in self._tokens)} "


def _hashes(text: str) -> set[int]:
    return set(map(crc32, filter(None, text.encode().split(b"\n"))))


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(text) if token[1]]


def _densest(hits: list[tuple[int, int]], reach: int) -> list[tuple[int, int]]:
    """Find the shortest run of (position, value) pairs within `reach` that has the most distinct values."""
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
