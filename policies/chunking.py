"""Cuts light Markdown into chunks that follow its headings, blocks and sentences."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

Chunking = Literal["auto", "none", "naive", "late", "long-late"]

CHUNK_CHARS = 300

_MAX_HEADING_CHARS = 200
# Both begin with a line break, which lets the search skip ahead; the text is given one in front.
_LANDMARK = re.compile(r"\n(?:(#{1,6}) +([^\n]*)| *(`{3,}|~{3,})([^\n]*))")
_NOT_SPACE = re.compile(r"\S")
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)[.!?।؟][\"”’)]?(?=\s+[^\sa-z])|[。！？][」』）”]?|\n(?=[-|\d] ?)"
)
_CLAUSE_END = re.compile(r"[.!?;:,](?=\s)|[，、；]|\n")


class Section(NamedTuple):
    """The text from one heading to the next."""

    start: int
    end: int
    headings: tuple[str, ...]  # outermost first; the last is its own


class Chunk(NamedTuple):
    """A few sentences or short blocks, with no space at either end."""

    start: int
    end: int
    section: Section


def sections(text: str) -> list[Section]:
    """The whole text, cut at its headings. A heading with nothing under it joins the next section."""
    found: list[Section] = []
    trail: list[tuple[int, str]] = []
    start = body_start = 0
    for heading in _headings(text):
        at, level = heading.start(), len(heading[1])
        if _NOT_SPACE.search(text, body_start, at):
            found.append(Section(start, at, tuple(name for _, name in trail)))
            start = at
        trail = [
            *(outer for outer in trail if outer[0] < level),
            (level, heading[2][:_MAX_HEADING_CHARS].strip()),
        ]
        body_start = heading.end() - 1
    return [*found, Section(start, len(text), tuple(name for _, name in trail))]


def chunks(text: str, section: Section, max_chars: int = CHUNK_CHARS) -> Iterator[Chunk]:
    """The chunks of one section. They hold all of its text but the space between them."""
    start, limit = section.start, section.end
    while first := _NOT_SPACE.search(text, start, limit):
        start = _with_indentation(text, start, first.start(), max_chars)
        end = _chunk_end(text, start, limit, max_chars)
        yield Chunk(start, start + len(text[start:end].rstrip()), section)
        start = end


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


def _headings(text: str) -> Iterator[re.Match[str]]:
    """Headings outside code fences, where `#` begins a comment."""
    fence = ""
    for mark in _LANDMARK.finditer("\n" + text):
        if mark[1]:
            if not fence:
                yield mark
        elif not fence:
            fence = "" if "`" in mark[4] else mark[3]
        elif mark[3].startswith(fence) and not mark[4].strip():
            fence = ""


def _with_indentation(text: str, earliest: int, first: int, max_chars: int) -> int:
    line_start = text.rfind("\n", max(earliest, first - max_chars // 4), first) + 1
    return line_start or first


def _chunk_end(text: str, start: int, limit: int, max_chars: int) -> int:
    """The end of a block if one is near, else of a sentence, a clause or a word."""
    least, most = start + max_chars // 3 + 1, start + max_chars
    if (block_end := text.find("\n\n", least, min(most + 2, limit))) >= 0:
        return block_end
    if limit <= most:
        return limit
    for pattern in (_SENTENCE_END, _CLAUSE_END):
        if ends := [end for found in pattern.finditer(text, least, most + 2) if (end := found.end()) <= most]:
            return ends[-1]
    return space if (space := text.rfind(" ", least, most + 1)) >= 0 else most
