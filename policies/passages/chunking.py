"""Cuts light Markdown into chunks that follow its headings, blocks and sentences."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from policies.text.scripts import CJK, SENTENCE_END

Chunking = Literal["auto", "none", "naive", "late", "long-late"]

CHUNK_CHARS = 220

_MAX_SECTION_CHARS = 4000
_MAX_HEADING_CHARS = 200
_MAX_CONTEXT_CHARS = 80
# A heading or a code fence. Starting at a line break is far quicker than `^`; the text is given one in front.
_LANDMARK = re.compile(r"\n(?:(#{1,6}) +([^\n]*)| *(`{3,}|~{3,})([^\n]*))")
_DENSE = re.compile(f"[{CJK}]+")
_NOT_SPACE = re.compile(r"\S")
_CLAUSE_END = re.compile(r"[.!?;:,](?=\s)|[，、；]|\n")


class Section(NamedTuple):
    """The text from one heading to the next, or a part of it if it is long."""

    start: int
    end: int
    headings: tuple[str, ...]  # outermost first; the last is its own


class Chunk(NamedTuple):
    """A few sentences or short blocks, with no blank line at either end."""

    start: int
    end: int
    section: Section

    @property
    def heading(self) -> str:
        return self.section.headings[-1] if self.section.headings else ""

    def adjoins(self, following: "Chunk") -> bool:
        """Whether no section was left out between this chunk and the next in a list."""
        return following.section.start <= self.section.end


def sections(text: str) -> Iterator[Section]:
    """The whole text, cut at its headings. A heading with nothing under it joins the next section."""
    levels: list[int] = []
    headings: tuple[str, ...] = ()
    start = body_start = 0
    for heading in (mark for mark in _landmarks(text) if mark[1]):
        at, level = heading.start(), len(heading[1])
        if _NOT_SPACE.search(text, body_start, at):
            yield from _parts(text, start, at, headings)
            start = at
        depth = bisect_left(levels, level)
        levels[depth:] = [level]
        headings = (*headings[:depth], heading[2][:_MAX_HEADING_CHARS].strip())
        body_start = heading.end() - 1
    yield from _parts(text, start, len(text), headings)


def chunks(text: str, section: Section, max_chars: int = CHUNK_CHARS) -> Iterator[Chunk]:
    """The chunks of one section. They hold all of its text but the space between them."""
    start, limit = section.start, section.end
    if _is_dense(text[start:limit]):
        max_chars //= 2
    while first := _NOT_SPACE.search(text, start, limit):
        start = _with_indentation(text, start, first.start(), max_chars)
        end = break_before(text, start, limit, max_chars)
        yield Chunk(start, start + len(text[start:end].rstrip()), section)
        start = end


def in_context(text: str, chunk: Chunk, title: str) -> str:
    """A chunk as a model should read it. Without the title, any chunk that names the page's subject wins."""
    title, body = title[:_MAX_CONTEXT_CHARS], text[chunk.start : chunk.end].lstrip("# ")
    heading = chunk.heading[:_MAX_CONTEXT_CHARS]
    context = " - ".join(
        filter(None, [title, "" if heading in title or body.startswith(heading) else heading])
    )
    return f"{context}: {body}" if context else body


def break_before(text: str, start: int, limit: int, max_chars: int) -> int:
    """Where to stop within `max_chars`: at the end of a block, or else of a sentence, clause or word."""
    least, most = start + max_chars // 3 + 1, start + max_chars
    if (block_end := text.find("\n\n", least, min(most + 2, limit))) >= 0:
        return block_end
    if limit <= most:
        return limit
    for pattern in (SENTENCE_END, _CLAUSE_END):
        if ends := [end for found in pattern.finditer(text, least, most + 3) if (end := found.end()) <= most]:
            return ends[-1]
    return space if (space := text.rfind(" ", least, most + 1)) >= 0 else most


def macro_chunks(sizes: Sequence[int], limit: int, overlap: int = 0) -> list[range]:
    """Runs of items whose sizes fit a limit. Each begins with up to `overlap` of the run before it."""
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
    """Where each fenced block starts and ends, with its fences."""
    fences = (mark for mark in _landmarks(text) if not mark[1])
    for opening in fences:
        closing = next(fences, None)
        yield opening.start(), closing.end() - 1 if closing else len(text)


def heading_texts(text: str) -> Iterator[str]:
    return (mark[2] for mark in _landmarks(text) if mark[1])


def _landmarks(text: str) -> Iterator[re.Match[str]]:
    """The fences that open and close code, and the headings outside it: inside, `#` begins a comment."""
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


def _parts(text: str, start: int, end: int, headings: tuple[str, ...]) -> Iterator[Section]:
    while end - start > _MAX_SECTION_CHARS:
        stop = break_before(text, start, end, _MAX_SECTION_CHARS)
        yield Section(start, stop, headings)
        start = stop
    yield Section(start, end, headings)
