"""The few lines of a long passage that answer the question, so that an ending fits a screen."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate

from rich.cells import cell_len

from policies.passages.chunking import CHUNK_CHARS, LABEL
from policies.text.query import query_for
from policies.text.scripts import split_sentences

_PIECE = re.compile(r".{1,240}$\n?|.{1,80} |.{1,80}|\n")  # a sentence, or part of one that is too long
_SENTENCES_A_LINE = 3  # prose has fewer; this bounds the work on text that is all full stops
_NO_TEXT = re.compile(r"\s*(?:```\w*\s*)?")  # a blank line, or a code fence
_OUT_OF_FOCUS = 0.4  # what a word counts for outside the stretch that scored best


def excerpt(text: str, question: str, max_lines: int, line_cells: int, focus: int = 0) -> str:
    """Return whole sentences in a row, with an ellipsis where the text was cut and no empty lines.

    `focus` is where the stretch that scored best begins. Models chose it, so it guides where words cannot.
    """
    focus, text = len(_compact(text[:focus])), _compact(text)
    if _lines(text, line_cells) <= max_lines:
        return text
    sentences = [piece for sentence in split_sentences(text) for piece in _PIECE.findall(sentence)]
    query = query_for(question)
    masks = [query.mask(sentence) for sentence in sentences]
    # A term that the passage repeats all through does not tell one part of it from another.
    bits = [1 << term for term in range(len(query.terms))]
    rarity = {bit: count**-0.5 for bit in bits if (count := sum(bool(mask & bit) for mask in masks))}
    starts = list(accumulate(map(len, sentences), initial=0))
    in_focus = [focus <= start < focus + CHUNK_CHARS for start in starts]

    def worth(part: range) -> tuple[float, bool]:
        """Each term counts once. It counts for more near the top, since an answer follows its subject."""
        weights = {at: (1 + 1 / (at - part.start + 2)) * (in_focus[at] or _OUT_OF_FOCUS) for at in part}
        terms = (
            it * max((weights[at] for at in part if masks[at] & bit), default=0) for bit, it in rarity.items()
        )
        return sum(terms), in_focus[part.start]

    best = max((_fitting(sentences, at, max_lines, line_cells) for at in range(len(sentences))), key=worth)
    is_cut = best.start > 0
    if (label := _label_before(sentences, best.start)) is not None:
        labelled = [sentences[label] + "… " * (label + 1 < best.start), *sentences[best.start :]]
        if len(fitting := _fitting(labelled, 0, max_lines, line_cells)) > 1:
            sentences, best, is_cut = labelled, fitting, label > 0
    shown = "".join(sentences[best.start : best.stop]).rstrip()
    return "… " * is_cut + shown + " …" * (best.stop < len(sentences))


def _compact(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.split("\n") if not _NO_TEXT.fullmatch(line))


def _label_before(sentences: Sequence[str], start: int) -> int | None:
    """Return the index of the label that stands over the paragraph of this sentence, if there is one."""
    if _is_label(sentences, start):
        return None
    line_end = next((at for at in range(start - 1, -1, -1) if sentences[at].endswith("\n")), None)
    return line_end if line_end is not None and _is_label(sentences, line_end) else None


def _is_label(sentences: Sequence[str], at: int) -> bool:
    is_whole_line = sentences[at].endswith("\n") and (at == 0 or sentences[at - 1].endswith("\n"))
    return is_whole_line and bool(LABEL.fullmatch(sentences[at][:-1]))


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
