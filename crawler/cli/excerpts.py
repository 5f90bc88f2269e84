"""The few lines of a long passage that are most about the question, so that an ending fits a screen."""

import math
import re
from collections.abc import Sequence

from rich.cells import cell_len

from policies.text.query import query_for
from policies.text.scripts import split_sentences

_PIECE = re.compile(r".{1,240}$\n?|.{1,80} |.{1,80}|\n")  # a sentence, or part of one that is too long
_SENTENCES_A_LINE = 3  # prose has fewer; this bounds the work on text that is all full stops
_NO_TEXT = re.compile(r"\s*(?:```\w*\s*)?")  # a blank line, or a code fence


def excerpt(text: str, question: str, max_lines: int, line_cells: int) -> str:
    """Whole sentences in a row, with an ellipsis where it was cut. Lines with no text are dropped."""
    text = "\n".join(line.rstrip() for line in text.split("\n") if not _NO_TEXT.fullmatch(line))
    if _lines(text, line_cells) <= max_lines:
        return text
    sentences = [piece for sentence in split_sentences(text) for piece in _PIECE.findall(sentence)]
    query = query_for(question)
    masks = [query.mask(sentence) for sentence in sentences]
    # A term that the passage repeats all through does not tell one part of it from another.
    bits = [1 << term for term in range(len(query.terms))]
    rarity = {bit: count**-0.5 for bit in bits if (count := sum(bool(mask & bit) for mask in masks))}

    def worth(part: range) -> float:
        """Each term counts once. It counts for more near the top, since an answer follows its subject."""
        return sum(
            weight * max((1 + 1 / (at - part.start + 2) for at in part if masks[at] & bit), default=0)
            for bit, weight in rarity.items()
        )

    best = max((_fitting(sentences, at, max_lines, line_cells) for at in range(len(sentences))), key=worth)
    shown = "".join(sentences[best.start : best.stop]).rstrip()
    return "… " * (best.start > 0) + shown + " …" * (best.stop < len(sentences))


def _fitting(sentences: Sequence[str], start: int, max_lines: int, line_cells: int) -> range:
    stop = start + 1
    last = min(len(sentences), start + max_lines * _SENTENCES_A_LINE)
    while stop < last and _lines("".join(sentences[start : stop + 1]), line_cells) <= max_lines:
        stop += 1
    while stop - 1 > start and sentences[stop - 1].startswith("#"):  # a heading with nothing under it
        stop -= 1
    return range(start, stop)


def _lines(text: str, line_cells: int) -> int:
    return sum(math.ceil(cell_len(line) / line_cells) for line in text.rstrip().split("\n"))
