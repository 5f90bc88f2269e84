"""Files of questions, read as people type them and as spreadsheets save them."""

import csv
import io
import re
from typing import BinaryIO

from w3lib.encoding import html_to_unicode

from policies.errors import UsageError

MAX_FILE_BYTES = 1_000_000

_DELIMITERS = "\t,;|"
_HEADER = re.compile(
    r"questions?(?: text)?|quer(?:y|ies)|fragen?|preguntas?|perguntas?|domand[ae]|вопросы?|问题", re.I
)
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u2060\u00ad\x1a]")
_NO_QUESTION = re.compile(r"\W*|(?:#|//|sep=|```).*(?<![?？])|.*:")  # a rule, a comment or a heading
_MARKER = re.compile(r"(?:[-*•–]\s+(?:\[.\]\s+)?|(?:\(?\d{1,3}[.),;、]|Q\d*[.:)])(?!\d)\s*)")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"|“([^“”]*)”|„([^“”]*)“|«([^«»]*)»')


def read_questions(file: BinaryIO) -> list[str]:
    """Read the questions in a file, in order: one a line, or a table's column that is headed "question"."""
    data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{file.name} is larger than the limit of 1 MB for a file of questions")
    text = _INVISIBLE.sub("", html_to_unicode(None, data)[1])
    if "\0" in text or "\ufffd" in text or text.startswith("{\\rtf"):
        raise UsageError(f"{file.name} is not a text file; save it as plain text or CSV, in UTF-8")
    lines = _column(text)
    if lines is None:
        if str(file.name).lower().endswith(".csv") and "\t" not in text and _is_table(text):
            raise UsageError(f"{file.name} has several columns; head the one to read 'question'")
        lines = [max(line.split("\t"), key=len) for line in text.splitlines()]
    questions = [question for line in lines if not _NO_QUESTION.fullmatch(question := _bare(line))]
    if not questions:
        raise UsageError(f"{file.name} holds no question; write one a line")
    return questions


def _column(text: str) -> list[str] | None:
    """The cells under a header that names the questions, or None if there is no such header."""
    lines = text.splitlines()
    for number, line in enumerate(lines):
        if _HEADER.fullmatch(_bare(line)) and not set(line) & set(_DELIMITERS):
            return lines[number + 1 :]  # with one column, a comma is part of a question
        for delimiter in _DELIMITERS:
            names = [_bare(name) for name in line.split(delimiter)]
            if index := next((at for at, name in enumerate(names, 1) if _HEADER.fullmatch(name)), 0):
                body = io.StringIO("\n".join(lines[number + 1 :]))
                rows = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
                return [_cell(row, index - 1, len(names), delimiter) for row in rows]
        if line.rstrip().endswith(("?", "？")):  # a header would have come before any question
            break
    return None


def _is_table(text: str) -> bool:
    """Whether every line has the same number of cells, and not just a comma in its question."""
    lines = [line for line in map(_unnumbered, text.splitlines()) if line]
    widths = ({len(row) for row in csv.reader(lines, delimiter=each)} for each in ",;")
    return any(len(found) == 1 and found != {1} for found in widths) and not all(
        it.endswith("?") for it in lines
    )


def _cell(row: list[str], index: int, width: int, delimiter: str) -> str:
    """A row's question. Cells beyond the header's come from delimiters in it that nobody quoted."""
    return f"{delimiter} ".join(row[index : index + 1 + max(len(row) - width, 0)])


def _bare(line: str) -> str:
    """A line without its bullet or number, its quotation marks and any empty cells."""
    text = _unnumbered(line)
    if quoted := _QUOTED.fullmatch(text):
        return "".join(quoted.groups("")).replace('""', '"').strip()
    return text


def _unnumbered(line: str) -> str:
    text = " ".join(line.split()).strip(",;| ")
    return text[marker.end() :] if (marker := _MARKER.match(text)) else text
