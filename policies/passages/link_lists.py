"""Tells a table of contents, which only points at answers, from text that could hold one."""

import re
from collections import defaultdict
from collections.abc import Iterable

from policies.passages.chunking import heading_texts

_LEAST_ENTRIES = 2
_LEAST_IN_A_ROW, _ROW_SHARE = 3, 0.8  # not all of it, since a chunk may begin or end inside a label
_KEY_LETTERS = 4
_NOT_LETTERS = re.compile(r"[\W\d_]+")  # bullets and section numbers differ between an entry and its target


class LinkLists:
    """Finds a page's entries: the lines that say no more than its links or headings do."""

    def __init__(self, text: str, link_texts: Iterable[str]) -> None:
        self._labels = {_letters(label) for label in {*link_texts, *heading_texts(text)}} - {""}
        self._by_start: dict[str, list[str]] = defaultdict(list)
        for label in sorted(self._labels, key=len, reverse=True):
            self._by_start[label[:_KEY_LETTERS]].append(label)

    def share_of(self, text: str) -> float:
        """Return the share of a text that lies in entries. One entry alone makes no list."""
        lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
        counts = [self._count_entries(_letters(line)) for line in lines]
        listed = sum(len(line) for line, count in zip(lines, counts, strict=True) if count)
        return listed / len("".join(lines)) if sum(counts) >= _LEAST_ENTRIES else 0.0

    def _count_entries(self, letters: str) -> int:
        """Return how many labels a line is made of, or 0 if it says more than they do."""
        if letters in self._labels:
            return 1
        count, at, spare = 0, 0, (1 - _ROW_SHARE) * len(letters)
        while at < len(letters) and spare >= 0:
            starting = self._by_start.get(letters[at : at + _KEY_LETTERS], ())
            if label := next((label for label in starting if letters.startswith(label, at)), None):
                count, at = count + 1, at + len(label)
            else:
                spare, at = spare - 1, at + 1
        return count if spare >= 0 and count >= _LEAST_IN_A_ROW else 0


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)
