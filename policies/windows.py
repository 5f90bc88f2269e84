"""Chooses the stretches of a page to keep."""

from collections.abc import Sequence
from dataclasses import dataclass

from policies.chunking import Chunk


@dataclass(frozen=True, slots=True)
class Passage:
    """A contiguous stretch of a text: `text[start:end]`, exactly."""

    text: str
    start: int
    end: int
    score: float  # 0 to 1, comparable across pages
    heading: str


def assemble(text: str, scored: Sequence[tuple[float, Chunk]], page_chars: int) -> list[Passage]:
    found = []
    for score, chunk in sorted(scored, reverse=True):
        if chunk.end - chunk.start <= page_chars:
            page_chars -= chunk.end - chunk.start
            heading = " > ".join(chunk.section.headings[-1:])
            found.append(Passage(text[chunk.start : chunk.end], chunk.start, chunk.end, score, heading))
    return found
