"""A page as the picker sees it: its chunks, and the title, headings and column names above each."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from policies.passages.chunking import CHUNK_CHARS, chunks, sections
from policies.passages.link_lists import LinkLists

_MAX_TITLE_CHARS = 300
_MAX_COLUMNS_CHARS = 1000
_MAX_CONTEXT_CHARS = 80  # of each of the title, the heading and the column names, for a model
_LINK_LIST_SHARE, _LINK_LIST_PRIOR = 0.7, 0.6
_REPEATS, _MIN_REPEAT_CHARS = 3, 60
_TABLE_RULE = re.compile(r"\n\|(?: ?:?-{3,}:? ?\|)+(?=\n)")


class _Table(NamedTuple):
    start: int  # of the rule under its header
    end: int
    columns: str


class Outline:
    """The chunks of one text, in order.

    `entries` are the start and end of each post or comment in it. `doubtful` holds the start, the end and
    the prior of each stretch that may be boilerplate. No chunk crosses the edge of either.
    """

    def __init__(
        self,
        text: str,
        title: str = "",
        *,
        link_texts: Iterable[str] = (),
        entries: Sequence[tuple[int, int]] = (),
        doubtful: Sequence[tuple[int, int, float]] = (),
        chunk_chars: int = CHUNK_CHARS,
    ) -> None:
        self.text, self.title = text, title[:_MAX_TITLE_CHARS]
        self.entry_edges = sorted({edge for entry in entries for edge in entry})
        self._link_texts, self._doubtful = link_texts, doubtful
        doubts = (edge for start, end, _ in doubtful for edge in (start, end))
        cuts = sorted({*self.entry_edges, *doubts, *_edges_of_repeats(text)})
        self.chunks = [chunk for it in sections(text, cuts) for chunk in chunks(text, it, chunk_chars)]
        self.bodies = [text[chunk.start : chunk.end] for chunk in self.chunks]
        self._tables = _tables(text)
        self._link_shares: dict[int, float] = {}

    @cached_property
    def _link_lists(self) -> LinkLists:
        return LinkLists(self.text, self._link_texts)

    @cached_property
    def labels(self) -> list[str]:
        """For each chunk, the headings and column names above it."""
        return [" ".join((*chunk.section.headings, self.columns(chunk.start))) for chunk in self.chunks]

    def columns(self, offset: int) -> str:
        """Return the header row of the table whose body holds this offset, or "" if there is none."""
        index = bisect_right(self._tables, (offset + 1,)) - 1
        return self._tables[index].columns if index >= 0 and offset < self._tables[index].end else ""

    def link_share(self, index: int) -> float:
        """Return the share of a chunk that is a list of links or a table of contents."""
        if index not in self._link_shares:
            self._link_shares[index] = self._link_lists.share_of(self.bodies[index])
        return self._link_shares[index]

    def is_link_list(self, index: int) -> bool:
        return self.link_share(index) >= _LINK_LIST_SHARE

    def prior(self, index: int) -> float:
        """Return how likely a chunk is to be worth quoting, and not boilerplate or a list of links."""
        start = self.chunks[index].start
        at = bisect_right(self._doubtful, start, key=lambda doubt: doubt[0]) - 1
        prior = self._doubtful[at][2] if at >= 0 and start < self._doubtful[at][1] else 1.0
        return prior * (_LINK_LIST_PRIOR if self.is_link_list(index) else 1.0)

    def for_models(self, index: int) -> tuple[str, str]:
        """Return a chunk's context and its text, as a model should read them."""
        chunk = self.chunks[index]
        heading = chunk.section.headings[-1] if chunk.section.headings else ""
        return in_context(self.title, heading, self.bodies[index], self.columns(chunk.start))


def _edges_of_repeats(text: str) -> Iterator[int]:
    """Yield where to cut so that a paragraph that keeps coming back is a chunk, which can be saved once."""
    blocks = text.split("\n\n")
    counts = Counter(block for block in blocks if len(block) >= _MIN_REPEAT_CHARS and block[0].isalnum())
    start, after_heading = 0, False
    for block in blocks if max(counts.values(), default=0) >= _REPEATS else ():
        if counts[block] >= _REPEATS:
            yield from [start, start + len(block)][after_heading:]
        start, after_heading = start + len(block) + 2, block.startswith("#")


def in_context(title: str, heading: str, body: str, columns: str = "") -> tuple[str, str]:
    """Return the context of a text, with nothing said twice, and the text without its heading marks.

    Without the title, any chunk that happens to name the page's subject would beat the answer.
    """
    title, heading, columns = (each[:_MAX_CONTEXT_CHARS] for each in (title, heading, columns))
    body = body.lstrip("# ")
    is_said = heading in title or body.startswith(heading)
    context = " - ".join(filter(None, [title, "" if is_said else heading, columns]))
    return f"{context}:" if context else "", body


def _tables(text: str) -> list[_Table]:
    tables = []
    end = 0
    for rule in _TABLE_RULE.finditer(text):
        header = text[text.rfind("\n", 0, rule.start()) + 1 : rule.start()]
        if rule.start() > end and (end := text.find("\n\n", rule.end())) < 0:
            end = len(text)
        if header.strip("| "):
            tables.append(_Table(rule.start(), end, header[:_MAX_COLUMNS_CHARS]))
    return tables
