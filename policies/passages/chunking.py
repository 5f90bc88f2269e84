"""Cuts light Markdown into chunks that follow its headings, blocks and sentences."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from policies.text.scripts import CJK, SENTENCE_END

Chunking = Literal["auto", "none", "naive", "late", "long-late"]

CHUNK_CHARS = 480
COLONS = ":："

_MAX_HEADING_CHARS = 200
# A heading or a code fence. Starting at a line break is far quicker than `^`; the text is given one in front.
_LANDMARK = re.compile(r"\n(?:(#{1,6}) +([^\n]*)| *(`{3,}|~{3,})([^\n]*))")
# A line that names what follows: an option, a term, a signature, a question that is about to be answered.
LABEL = re.compile(r"(?!- |\| |\d+\. | *```).{1,160}(?<![.!。！।])(?<![.!][)\"”’])")
_MAX_LABELS = 3  # in a row, such as the spellings of one option; more are a list
_DENSE = re.compile(f"[{CJK}]+")
_NOT_SPACE = re.compile(r"\S")
_ITEM_END = re.compile(r"\n(?=[-|] |\d+\. )")  # before a list item or a table row
_CLAUSE_END = re.compile(r"[.!?;:,](?=\s)|[，、；]|\n")


class Section(NamedTuple):
    """The text from one heading to the next, or a part of that between two cuts."""

    start: int
    end: int
    headings: tuple[str, ...]  # outermost first; the last is its own


class Chunk(NamedTuple):
    """A few sentences or short blocks, with no blank line at either end."""

    start: int
    end: int
    section: Section


def sections(text: str, cuts: Sequence[int] = ()) -> Iterator[Section]:
    """Yield the whole text, divided at its headings and at `cuts`, which are offsets in order.

    A heading with nothing under it joins the next section.
    """
    levels: list[int] = []
    headings: tuple[str, ...] = ()
    start = body_start = 0
    for heading in (mark for mark in _landmarks(text) if mark[1]):
        at, level = heading.start(), len(heading[1])
        if _NOT_SPACE.search(text, body_start, at):
            yield from _divided(start, at, headings, cuts)
            start = at
        depth = bisect_left(levels, level)
        levels[depth:] = [level]
        headings = (*headings[:depth], heading[2][:_MAX_HEADING_CHARS].strip())
        body_start = heading.end() - 1
    yield from _divided(start, len(text), headings, cuts)


def chunks(text: str, section: Section, max_chars: int = CHUNK_CHARS) -> Iterator[Chunk]:
    """Yield the chunks of one section. They hold all of its text but the space between them."""
    start, limit = section.start, section.end
    if _is_dense(text[start:limit]):
        max_chars //= 2
    while first := _NOT_SPACE.search(text, start, limit):
        start = _with_indentation(text, start, first.start(), max_chars)
        end = break_before(text, start, limit, max_chars)
        yield Chunk(start, start + len(text[start:end].rstrip()), section)
        start = end


def break_before(text: str, start: int, limit: int, max_chars: int) -> int:
    """Return where to stop within `max_chars`: after a block, or else an item, sentence, clause or word."""
    least, most = start + max_chars // 3 + 1, start + max_chars
    if limit <= most:
        return limit
    block_end = text.rfind("\n\n", least, most + 2)
    if block_end > 0:  # a colon or a label belongs with the block that it announces
        if text[block_end - 1] in COLONS:
            return max(text.rfind("\n\n", least, block_end), 0) or block_end
        return labels_start(text, least, block_end + 2) - 2
    for pattern in (_ITEM_END, SENTENCE_END, _CLAUSE_END):
        if ends := [end for found in pattern.finditer(text, least, most + 3) if (end := found.end()) <= most]:
            return ends[-1]
    return space if (space := text.rfind(" ", least, most + 1)) >= 0 else most


def labels_start(text: str, earliest: int, start: int) -> int:
    """Return where the labels over the block at `start` begin. With none after `earliest`, it is `start`."""
    at = start
    for _ in range(_MAX_LABELS + 1):
        previous = text.rfind("\n\n", earliest, max(at - 2, 0)) + 2
        if previous < 2 or not (text.endswith("\n\n", 0, at) and LABEL.fullmatch(text, previous, at - 2)):
            return at
        at = previous
    return start


def macro_chunks(sizes: Sequence[int], limit: int, overlap: int = 0) -> list[range]:
    """Return runs of items whose sizes fit a limit. Each repeats up to `overlap` of the one before."""
    runs: list[range] = []
    start = total = 0
    for index, size in enumerate(sizes):
        if total + size > limit and index > start:
            runs.append(range(start, index))
            while total > min(overlap, limit - size) and start < index:
                total -= sizes[start]
                start += 1
        total += size
    return [*runs, range(start, len(sizes))] if sizes else []


def code_blocks(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each fenced block starts and ends, with its fences."""
    fences = (mark for mark in _landmarks(text) if not mark[1])
    for opening in fences:
        closing = next(fences, None)
        yield opening.start(), closing.end() - 1 if closing else len(text)


def heading_texts(text: str) -> Iterator[str]:
    """Yield the text of each heading."""
    return (mark[2] for mark in _landmarks(text) if mark[1])


def _landmarks(text: str) -> Iterator[re.Match[str]]:
    """Yield the fences of code, and the headings outside it: inside, `#` begins a comment."""
    fence = ""
    for mark in _LANDMARK.finditer("\n" + text):
        if fence:
            if mark[3] and mark[3].startswith(fence) and not mark[4].strip():
                fence = ""
                yield mark
        elif mark[1] or "`" not in mark[4]:
            fence = mark[3] or ""
            yield mark


def _is_dense(text: str) -> bool:
    """Whether it is mostly Chinese, Japanese or Korean, which say twice as much in a character."""
    return not text.isascii() and sum(map(len, _DENSE.findall(text))) * 3 > len(text)


def _with_indentation(text: str, earliest: int, first: int, max_chars: int) -> int:
    line_start = text.rfind("\n", max(0, first - max_chars // 4), first) + 1
    begins_line = line_start >= earliest and first - line_start <= max_chars // 4
    return line_start if begins_line else first


def _divided(start: int, end: int, headings: tuple[str, ...], cuts: Sequence[int]) -> Iterator[Section]:
    inside = cuts[bisect_right(cuts, start) : bisect_left(cuts, end)]
    return (Section(first, last, headings) for first, last in pairwise([start, *inside, end]))
