"""What a question's words alone say about each chunk of a page."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from policies.passages.chunking import CHUNK_CHARS, Chunk, Section, chunks, sections
from policies.text.query import Cache, Query

_MAX_SECTIONS = 300  # of a huge page, only the best-matching are looked into
_MAX_TITLE_CHARS = 300
_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalpha())


class Matches(NamedTuple):
    """Chunks in page order, with two measures of each."""

    chunks: list[Chunk]
    ranks: list[float]  # the log-odds of holding the answer, against the page's other chunks
    odds: list[float]  # the log-odds of being relevant, comparable across pages
    shares_a_word: bool


class _Scanned(NamedTuple):
    best_odds: float  # no chunk of the section can do better
    section: Section
    hits: list[tuple[int, int]]
    heading_mask: int


def match(query: Query, text: str, title: str, least_odds: float, chunk_chars: int = CHUNK_CHARS) -> Matches:
    """Match the sections in which a chunk could reach `least_odds`. The others are never chunked."""
    title_mask = query.mask(title[:_MAX_TITLE_CHARS])
    scanned = heapq.nlargest(_MAX_SECTIONS, _scan(query, text, title_mask), key=lambda it: it.best_odds)
    shares_a_word = bool(title_mask) or any(it.hits for it in scanned)
    promising = sorted((it for it in scanned if it.best_odds >= least_odds), key=lambda it: it.section.start)
    found = Matches([], [], [], shares_a_word)
    if promising:
        rarity = _rarity(query, scanned)
        for section in promising:
            _match_section(query, text, section, title_mask, rarity, chunk_chars, found)
    return found


def _scan(query: Query, text: str, title_mask: int) -> Iterator[_Scanned]:
    for section in sections(text):
        hits = query.hits(text[section.start : section.end])
        mask = heading_mask = query.mask(" ".join(section.headings))
        for _, bits in hits:
            mask |= bits
        yield _Scanned(_odds(query, mask, mask | title_mask), section, hits, heading_mask)


def _match_section(
    query: Query,
    text: str,
    scanned: _Scanned,
    title_mask: int,
    rarity: Cache[int, float],
    size: int,
    found: Matches,
) -> None:
    parts = list(chunks(text, scanned.section, size))
    present, repeated = _masks(parts, scanned)
    headings = scanned.heading_mask
    for index, chunk in enumerate(parts):
        own = present[index]
        before = present[index - 1] if index else 0
        after = present[index + 1] if index + 1 < len(parts) else 0
        nearby = headings
        for mask in present[
            max(0, index - 4) : index + 3
        ]:  # an answer tends to follow the words that find it
            nearby |= mask
        body = text[chunk.start : chunk.end].encode(errors="replace")
        found.chunks.append(chunk)
        # The weights are those of a softmax regression on where answers stood in their pages.
        found.ranks.append(
            3.4 * rarity[own | headings]
            + 2.3 * rarity[own | before]
            + 1.4 * rarity[own | after]
            + 3.9 * rarity[nearby]
            + 1.3 * rarity[repeated[index]]
            + 3.7 * len(body.translate(None, _NOT_LETTERS)) / len(body)  # prose, rather than code or figures
            + 0.9 * math.log(chunk.end - chunk.start)
        )
        found.odds.append(_odds(query, own | headings, own | before | after | headings | title_mask))


def _masks(parts: Sequence[Chunk], scanned: _Scanned) -> tuple[list[int], list[int]]:
    """For each chunk, the terms that it holds, and those that it holds more than once."""
    present, repeated = [0] * len(parts), [0] * len(parts)
    index = 0
    for at, mask in scanned.hits:
        while parts[index].end <= scanned.section.start + at:
            index += 1
        repeated[index] |= present[index] & mask
        present[index] |= mask
    return present, repeated


def _rarity(query: Query, scanned: Sequence[_Scanned]) -> Cache[int, float]:
    """The share of the question that a mask stands for, weighing terms by their rarity on this page."""
    masks = Counter(mask for it in scanned for _, mask in it.hits)
    counts = [sum(n for mask, n in masks.items() if mask >> bit & 1) for bit in range(len(query.terms))]
    places = 1 + sum(it.section.end - it.section.start for it in scanned) / (CHUNK_CHARS * 2 / 3)
    weights = [math.log(1 + places / (count + 0.5)) if count else 0.0 for count in counts]
    total = sum(weights) + 2  # a lone common term must not look like a full match
    return Cache(lambda mask: _weigh(weights, mask) / total)


@lru_cache(maxsize=8192)
def _odds(query: Query, own: int, in_context: int) -> float:
    """Half of a short question is chance, and a third of a long one is not: share and count both matter."""
    weights = [min(len(term), 9) ** 0.7 for term in query.terms]  # with no corpus at hand, long means rare
    share = (0.2 * _weigh(weights, own) + 0.8 * _weigh(weights, in_context)) / (sum(weights) or 1)
    return float(3 * share**2 + in_context.bit_count() ** 0.5 - 2.7)


def _weigh(weights: Sequence[float], mask: int) -> float:
    return sum(weight for bit, weight in enumerate(weights) if mask >> bit & 1)
