"""Where a passage may begin and end, so that it reads whole."""

import re
from bisect import bisect_left
from typing import NamedTuple

from policies.passages.chunking import CHUNK_CHARS, COLONS, Chunk, break_before, code_blocks, labels_start
from policies.text.scripts import SENTENCE_END

_MAX_CODE_CHARS = 800  # a longer block is cut between its lines
_MAX_REACH_CHARS = 300  # for the rest of a sentence or line
_LINE_END = re.compile(r"\n|\Z")
_PROSE_END = re.compile(rf"\n(?=\n|\#|[ ]*```) | (?<=```)\n | \Z | {SENTENCE_END.pattern}", re.VERBOSE)
_GAP = re.compile(r"\s*\n|\s*")  # but not the next line's indentation


class Span(NamedTuple):
    start: int
    end: int


class Boundaries:
    """The places at which one text can be cut."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._code = [Span(*block) for block in code_blocks(text)]

    def around(self, chunk: Chunk) -> Span:
        """Return the chunk with the rest of any sentence or code block that it cuts, within its section."""
        return self._whole(chunk.start, chunk.end, chunk)

    def standing_alone(self, chunk: Chunk) -> Span:
        """Return `around`, with the sentence or label that announces it, and what its colon announces."""
        text, section = self._text, chunk.section
        start, end = self.around(chunk)
        reach = max(section.start, start - _MAX_REACH_CHARS)
        if (before := text[reach:start].rstrip()).endswith(tuple(COLONS)):
            start = reach + len(before) - 1
            start = start if self._widen(start).start < start else chunk.start
        else:
            start = labels_start(text, max(reach - 2, 0), start)
        if text[end - 1] in COLONS:
            end = break_before(text, end, section.end, CHUNK_CHARS)
        return self._whole(start, end, chunk)

    def _whole(self, start: int, end: int, chunk: Chunk) -> Span:
        start = max(self._widen(start).start, chunk.section.start)
        found = self._text[start : min(self._widen(end).end, chunk.section.end)]
        return Span(start + len(found) - len(found.lstrip("\n")), start + len(found.rstrip()))

    def _widen(self, at: int) -> Span:
        """Return the sentence, code block or line that a cut here would split. Empty if there is none."""
        index = bisect_left(self._code, (at,)) - 1
        if index < 0 or at >= (block := self._code[index]).end:
            return self._between(_PROSE_END, at) or self._between(_LINE_END, at) or Span(at, at)
        if block.end - block.start <= _MAX_CODE_CHARS:
            return block
        return self._between(_LINE_END, at) or Span(at, at)

    def _between(self, ends: re.Pattern[str], at: int) -> Span | None:
        """Return the span from the last of these ends to the next, or None if either is out of reach."""
        earliest, latest = max(0, at - _MAX_REACH_CHARS), at + _MAX_REACH_CHARS
        start = None if earliest else 0
        for found in ends.finditer(self._text, earliest, latest):
            end = found.start() + len(found[0].rstrip())
            gap = _GAP.match(self._text, end, latest)
            following = gap.end() if gap else end
            if end <= at <= following:
                return Span(at, at)
            if end > at:
                return None if start is None or end == latest else Span(start, end)
            start = following
        return None
