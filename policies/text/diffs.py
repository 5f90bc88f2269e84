"""Word-level differences between the passages that a page lost and those that it gained."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from policies.text.scripts import MARKS, UNSPACED

_CONTEXT_WORDS = 8
_MIN_SHARED_WORDS = 0.4  # of the shorter passage's, for the other to be a version of it
_MAX_COMPARED_WORDS = 3000  # comparing takes time by the square
# A word, number or sign, with the space before it.
_WORD = re.compile(rf"\s*(?:\d+(?:[.,:]\d+)+|(?:[^\W{UNSPACED}]|[{MARKS}])+|\S)")


class Run(NamedTuple):
    """Words in a row that were all kept, removed or added."""

    kind: Literal["kept", "removed", "added"]
    text: str


def word_diffs(removed: Sequence[str], added: Sequence[str]) -> list[list[Run]]:
    """Return one diff for each passage that was edited, removed or added.

    Far from any change, kept words are left out and an ellipsis stands for them.
    """
    unpaired = {text: _vocabulary(text) for text in added}
    pairs = []
    for old in removed:
        words = _vocabulary(old)
        new = max(
            unpaired, key=lambda text: len(words & unpaired[text]) / len(words | unpaired[text]), default=""
        )
        if new and len(words & unpaired[new]) >= _MIN_SHARED_WORDS * min(len(words), len(unpaired[new])):
            del unpaired[new]
        else:
            new = ""
        pairs.append((old, new))
    return [_diff(old, new) for old, new in [*pairs, *(("", new) for new in unpaired)]]


def _vocabulary(text: str) -> set[str]:
    return {word.strip().lower() for word in _WORD.findall(text)} or {""}


def _diff(old: str, new: str) -> list[Run]:
    before, after = _WORD.findall(old), _WORD.findall(new)
    is_long = max(len(before), len(after)) > _MAX_COMPARED_WORDS
    matcher = SequenceMatcher(None, [*map(str.strip, before)], [*map(str.strip, after)], autojunk=is_long)
    runs: list[Run] = []
    for operation, first, last, start, end in matcher.get_opcodes():
        if operation == "equal":
            is_last = last == len(before) and end == len(after)
            runs.append(Run("kept", _context(after[start:end], leads=not is_last, trails=bool(runs))))
            continue
        lost, gained = "".join(before[first:last]), "".join(after[start:end])
        if runs and (lost or gained)[0].isspace():
            runs[-1] = Run("kept", runs[-1].text + " ")
        runs += [run for run in (Run("removed", lost.lstrip()), Run("added", gained.lstrip())) if run.text]
    return runs


def _context(words: list[str], *, leads: bool, trails: bool) -> str:
    """Shorten kept words to those that trail the change before them, and lead to the one after."""
    head, tail = _CONTEXT_WORDS * trails, _CONTEXT_WORDS * leads
    if len(words) <= head + tail + _CONTEXT_WORDS:
        return "".join(words)
    return "".join([*words[:head], " …" if head else "…", *words[len(words) - tail :]])
