"""Telling a passage whose sentences have all been given before, though they were cut into other passages."""

import re

_SENTENCE_BREAK = re.compile(r"[.!?。！？\n]")
_NOT_TEXT = re.compile(r"[\W_]+")
_LEAST_CHARS = 20  # a shorter sentence may recur by chance
_MOSTLY = 0.8


class SeenSentences:
    """The sentences of the passages that have been let through."""

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def admits(self, text: str) -> bool:
        """Tell whether enough of a passage is new, and if so remember it."""
        sentences = [_NOT_TEXT.sub("", each) for each in _SENTENCE_BREAK.split(text)]
        known = sum(len(each) for each in sentences if hash(each) in self._seen)
        if known > _MOSTLY * sum(map(len, sentences)):
            return False
        self._seen.update(hash(each) for each in sentences if len(each) >= _LEAST_CHARS)
        return True
