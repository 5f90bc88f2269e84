"""Grows the best chunks of a page into passages, within a budget of characters."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from policies.chunking import Chunk, break_before
from policies.fusion import Fusion

_NEIGHBOURS_SHARE = 0.2
_USEFUL_CHARS = 40


@dataclass(frozen=True, slots=True)
class Passage:
    """A contiguous stretch of a text: `text[start:end]`, exactly."""

    text: str
    start: int
    end: int
    score: float  # 0 to 1, comparable across pages
    heading: str


def assemble(text: str, fusion: Fusion, page_chars: int, min_score: float) -> list[Passage]:
    """Passages that neither overlap nor touch, best first, of `page_chars` at most in all.

    Chunks that reach `min_score` compete for room, and each brings in the rest of its paragraph if that fits.
    """
    chunks, scores = fusion.chunks, fusion.scores()
    seeds = [index for index, score in enumerate(scores) if score >= min_score]
    if not seeds:
        return []
    priorities = _priorities(chunks, fusion.ranks, page_chars)
    first = max(seeds, key=priorities.__getitem__)
    if chunks[first].end - chunks[first].start > page_chars:
        return [_cut_to_fit(text, chunks[first], scores[first], page_chars)]

    def continues(index: int, neighbour: int) -> bool:
        earlier, later = chunks[min(index, neighbour)], chunks[max(index, neighbour)]
        return scores[index] >= min_score and text.find("\n", earlier.end, later.start + 1) < 0

    passages = []
    for run in _runs(chunks, _take(chunks, priorities, seeds, continues, page_chars)):
        best = max(run, key=scores.__getitem__)
        start, end = chunks[run[0]].start, chunks[run[-1]].end
        passages.append(Passage(text[start:end], start, end, scores[best], chunks[best].heading))
    return sorted(passages, key=lambda passage: -passage.score)


def _priorities(chunks: Sequence[Chunk], ranks: Sequence[float], page_chars: int) -> list[float]:
    """Each chunk's own chance, and a share of its neighbours'. The more room, the further that reaches."""
    top = max(ranks)
    own = [math.exp((rank - top) / 2) for rank in ranks]  # halved, so many fair chunks can outweigh one
    priorities = own.copy()
    reach_chars = page_chars / 3
    for order in (range(len(own)), range(len(own) - 1, -1, -1)):
        carried, at = 0.0, 0
        for index in order:
            carried *= math.exp(-abs(chunks[index].start - at) / reach_chars)
            at = chunks[index].start
            priorities[index] += _NEIGHBOURS_SHARE * carried
            carried += own[index]
    return priorities


def _take(
    chunks: Sequence[Chunk],
    priorities: Sequence[float],
    seeds: Iterable[int],
    continues: Callable[[int, int], bool],
    room_chars: int,
) -> set[int]:
    waiting = sorted((-priorities[index], index) for index in seeds)
    taken: set[int] = set()
    while waiting and (room_chars >= _USEFUL_CHARS or not taken):
        _, index = heapq.heappop(waiting)
        neighbours = list(_neighbours(chunks, index))
        # The space between two chunks is saved too, once they merge.
        start = (
            chunks[index - 1].end if index - 1 in taken and index - 1 in neighbours else chunks[index].start
        )
        end = chunks[index + 1].start if index + 1 in taken and index + 1 in neighbours else chunks[index].end
        if index in taken or end - start > room_chars:
            continue
        taken.add(index)
        room_chars -= end - start
        for neighbour in neighbours:
            if neighbour not in taken and continues(index, neighbour):
                heapq.heappush(waiting, (-priorities[neighbour], neighbour))
    return taken


def _neighbours(chunks: Sequence[Chunk], index: int) -> Iterator[int]:
    if index and chunks[index - 1].adjoins(chunks[index]):
        yield index - 1
    if index + 1 < len(chunks) and chunks[index].adjoins(chunks[index + 1]):
        yield index + 1


def _runs(chunks: Sequence[Chunk], taken: set[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for index in sorted(taken):
        if index - 1 in taken and chunks[index - 1].adjoins(chunks[index]):
            runs[-1].append(index)
        else:
            runs.append([index])
    return runs


def _cut_to_fit(text: str, chunk: Chunk, score: float, page_chars: int) -> Passage:
    start = chunk.end - len(text[chunk.start : chunk.end].lstrip())
    kept = text[start : break_before(text, start, chunk.end, page_chars)].rstrip()
    return Passage(kept, start, start + len(kept), score, chunk.heading)
