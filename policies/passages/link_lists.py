"""Tells a table of contents, which only points at answers, from text that could hold one."""

import re
from collections.abc import Iterable

from policies.passages.chunking import heading_texts

_LEAST_ENTRIES = 2
_NOT_LETTERS = re.compile(r"[\W\d_]+")  # bullets and section numbers differ between an entry and its target


class LinkLists:
    """Finds a page's entries: the lines that say no more than one of its links or headings does."""

    def __init__(self, text: str, link_texts: Iterable[str]) -> None:
        self._labels = {_letters(label) for label in {*link_texts, *heading_texts(text)}} - {""}

    def share_of(self, text: str) -> float:
        """Return the share of a text that lies in entries. One entry alone makes no list."""
        lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
        entries = [line for line in lines if _letters(line) in self._labels]
        return len("".join(entries)) / len("".join(lines)) if len(entries) >= _LEAST_ENTRIES else 0.0


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)
