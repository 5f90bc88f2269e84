"""Tells a table of contents, which only points at answers, from text that could hold one."""

import re
from collections.abc import Iterable

from policies.passages.chunking import Chunk, heading_texts

_LEAST_ENTRIES = 2
_LEAST_SHARE = 0.7  # of a chunk's characters
_NOT_LETTERS = re.compile(r"[\W\d_]+")  # bullets and section numbers differ between an entry and its target


class Listings:
    """An entry is a line that says no more than one of the page's links or headings does."""

    def __init__(self, text: str, link_texts: Iterable[str]) -> None:
        self._text = text
        self._labels = {_letters(label) for label in {*link_texts, *heading_texts(text)}} - {""}

    def __contains__(self, chunk: Chunk) -> bool:
        body = self._text[chunk.start : chunk.end]
        lines = [line for line in body.splitlines() if line.strip() and not line.startswith("#")]
        entries = [line for line in lines if _letters(line) in self._labels]
        return len(entries) >= _LEAST_ENTRIES and len("".join(entries)) >= _LEAST_SHARE * len("".join(lines))


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)
