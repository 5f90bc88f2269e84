"""Files of seeds and of hosts, read as people type them and as spreadsheets save them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple

from w3lib.encoding import html_to_unicode

from policies.errors import UsageError
from policies.urls import MAX_URL_CHARS, redact, typed
from policies.urls.scope import entry_key

MAX_LIST_BYTES = 64_000_000

_DELIMITERS = "\t,;|"
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad\x1a"))
_QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "„": "“", "«": "»", "<": ">"}
_NO_ENTRY = re.compile(r"[\s,;|-]*$|\"\"$|\s*\"?(?:#|//\s|```|sep=.\"?$)")
_REMARK = re.compile(r"\s#.*")
_BULLET = re.compile(r"(?:[-*•]|\d+[.)])\s+")
_HOSTS_LINE = re.compile(r"(?:\d+(?:\.\d+){3}|[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*(?:%\w+)?)\s+(.+)", re.I)
_THIS_MACHINE = re.compile(r"localhost(?:\.localdomain)?|local|broadcasthost|ip6-\w+|0\.0\.0\.0")
# Stricter than a browser, which takes "3.5" for an IP address and "me@example.org" for a host.
_ADDRESS = re.compile(
    r"[a-z]+://[^\s\"]+|(?://)?(?:[^\s/@:]+:[^\s/@]*@)?"
    r"(?:(?:[^\s!-,./:-@[-^`{-~]+\.)+(?!\d)[^\s!-,./:-@[-^`{-~]{2,}\.?|\d+(?:\.\d+){3}|\[[0-9a-f:]+\]"
    r"|localhost|[a-z][\w-]*(?=:\d))(?::\d+)?(?:[/?#][^\s\"]*)?",
    re.I,
)
_SECOND_ADDRESS = re.compile(r"[,;|][\"']?https?://", re.I)
_COLUMN_NAMES = (  # the first that fits is taken, so "url" wins over "source url" and "site"
    re.compile(r"(?:url|uri|seed|pattern)s?", re.I),
    re.compile(r".*(?<![a-z])(?:url|uri|link|seed|pattern|add?resse?)s?(?![a-z]).*", re.I),
    re.compile(r".*(?<![a-z])(?:host|hostname|domain|site|website|page|blocklist)s?(?![a-z]).*", re.I),
)


class _Row(NamedTuple):
    line: int
    cells: list[str]


class _LineError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"line {line}: {problem}")


def read_seeds(file: BinaryIO) -> list[str]:
    """Read the web addresses in a file, in order and each once."""
    seeds = _read(file, _seed)
    if not seeds:  # a crawl without seeds would send the question to a search engine
        raise UsageError(f"{file.name} holds no web address")
    return seeds


def read_patterns(file: BinaryIO) -> list[str]:
    """Read the hosts, URL prefixes and globs in a file, in order and each once."""
    return _read(file, _patterns)


def _read(file: BinaryIO, parse: Callable[[str], list[str]]) -> list[str]:
    data = file.read(MAX_LIST_BYTES + 1)
    if len(data) > MAX_LIST_BYTES:
        raise UsageError(f"{file.name} is larger than the limit of {MAX_LIST_BYTES // 10**6} MB for a list")
    _, text = html_to_unicode("text/plain; charset=utf-8", data)  # a byte-order mark overrides this
    if "\0" in text:
        raise UsageError(f"{file.name} is not a text file; save it as CSV or plain text, in UTF-8")
    if not text.strip():  # what a failed export leaves must not lift a stored blocklist
        raise UsageError(f"{file.name} is empty; a list that is meant to be empty needs a # comment line")
    lines = re.split(r"\r\n?|\n", text.translate(_INVISIBLE))
    try:
        cells = _cells(lines, saved_as_table=str(file.name).lower().endswith((".csv", ".tsv")))
        return list(dict.fromkeys(_entries(cells, parse)))
    except _LineError as error:
        raise UsageError(f"{file.name}, {error}") from None


def _entries(cells: Iterable[tuple[int, str]], parse: Callable[[str], list[str]]) -> Iterator[str]:
    for line, cell in cells:
        if "\ufffd" in cell:
            raise _LineError(line, "the text is not UTF-8; save the file again as UTF-8")
        try:
            yield from parse(cell)
        except UsageError as error:
            raise _LineError(line, str(error)) from None


def _seed(entry: str) -> list[str]:
    if _SECOND_ADDRESS.search(entry) or not _is_address(entry):
        raise UsageError(
            f"{_shown(entry)} is not one web address; write one a line, with %20 for a space, "
            "and start any other line with #"
        )
    typed(entry)
    return [entry]  # as typed, so that a password in it reaches the crawl


def _patterns(entry: str) -> list[str]:
    if hosts_line := _HOSTS_LINE.fullmatch(entry):
        names = [name for name in hosts_line[1].split() if not _THIS_MACHINE.fullmatch(name)]
    else:
        names = [entry.removeprefix(".")]
    for name in names:
        if _SECOND_ADDRESS.search(name) or not _is_entry(name):
            raise UsageError(
                f"{_shown(name)} is not one host, URL or glob; write one a line, as in example.org, "
                "example.org/shop/ or */shop/*, and start any other line with #"
            )
        if "*" not in name:
            entry_key(name)
    return names


def _cells(lines: list[str], *, saved_as_table: bool) -> list[tuple[int, str]]:
    """What stands for an entry on each line: the whole line, or one cell if the file is a table."""
    tables = {
        delimiter: _split_at_first_entry(_rows(lines, delimiter))
        for delimiter in _DELIMITERS
        if any(delimiter in line for line in lines)
    }
    for above, body in tables.values():
        if above and body and _is_header(above[-1], body):
            return _column(above[-1], body)
    for delimiter, (above, body) in tables.items():
        one_column = above and _COLUMN_NAMES[0].fullmatch(delimiter.join(above[-1].cells))
        if not one_column and _is_bare_table(body, delimiter, saved_as_table):
            return _column(None, body)
    rows = [_Row(number, [_bare(line)]) for number, line in enumerate(lines, 1) if not _NO_ENTRY.match(line)]
    above, body = _split_at_first_entry(rows)
    if above and _named_columns(above[-1].cells):
        rows = body
    return [(row.line, row.cells[0]) for row in rows]


def _rows(lines: list[str], delimiter: str) -> list[_Row]:
    """The lines as a table, or no rows if their quotation marks do not fit this delimiter."""
    rows: list[_Row] = []
    line = 1  # where the row being read starts: inside a quoted cell, no line is a comment

    def without_comments() -> Iterator[str]:
        for number, text in enumerate(lines, 1):
            yield "\n" if number == line and _NO_ENTRY.match(text) else text + "\n"

    reader = csv.reader(without_comments(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            if any(cells):
                rows.append(_Row(line, [_bare(cell) for cell in cells]))
            line = reader.line_num + 1
    except csv.Error:
        above, _ = _split_at_first_entry(rows)
        if above and len(above[-1].cells) > 1 and _named_columns(above[-1].cells):
            raise _LineError(line, "a quotation mark is out of place, or a cell is too long") from None
        return []
    return rows


def _split_at_first_entry(rows: list[_Row]) -> tuple[list[_Row], list[_Row]]:
    """The titles and header of a list, and its body."""
    for index, row in enumerate(rows):
        if any(_is_entry(word) for cell in row.cells for word in cell.split()):
            return rows[:index], rows[index:]
    return rows, []


def _is_header(row: _Row, body: list[_Row]) -> bool:
    return len(row.cells) > 1 and (bool(_named_columns(row.cells)) or len(row.cells) == len(body[0].cells))


def _is_bare_table(body: list[_Row], delimiter: str, saved_as_table: bool) -> bool:
    """Whether lines without a header are cells. A comma may as well be part of a URL."""
    split = [row for row in body if any(row.cells[1:])]
    if not split or _HOSTS_LINE.fullmatch(delimiter.join(body[0].cells)):
        return False
    if all(len(row.cells) == len(body[0].cells) for row in body) and (
        (saved_as_table and len(body) > 1) or not all(_is_address(delimiter.join(row.cells)) for row in body)
    ):
        return True
    if saved_as_table:
        raise _LineError(
            split[0].line,
            f"the {delimiter!r} may part two cells or belong to a URL; add a header row with 'url'",
        )
    return False


def _column(header: _Row | None, body: list[_Row]) -> list[tuple[int, str]]:
    width = len((header or body[0]).cells)
    for row in body:
        if any(row.cells[width:]):
            raise _LineError(row.line, "more cells than the header has; put quotation marks around the URL")
        row.cells.extend([""] * (width - len(row.cells)))
    counts = [sum(_is_entry(row.cells[index]) for row in body) for index in range(width)]
    filled = [index for index in range(width) if counts[index] * 2 >= max(counts)]
    names = [header.cells[index] if header and counts[index] else "" for index in range(width)]
    columns = _named_columns(names) or filled
    if len(columns) > 1:
        raise _LineError(
            (header or body[0]).line,
            "several columns could hold the addresses; write one a line, or head one column 'url'",
        )
    return [(row.line, row.cells[columns[0]]) for row in body if row.cells[columns[0]]]


def _named_columns(names: list[str]) -> list[int]:
    for pattern in _COLUMN_NAMES:
        if columns := [index for index, name in enumerate(names) if pattern.fullmatch(name[:100])]:
            return columns
    return []


def _bare(cell: str) -> str:
    """A line or cell without its bullet, remark, quotation marks or trailing separators."""
    text = cell.strip()
    if bullet := _BULLET.match(text):
        text = text[bullet.end() :]
    text = _REMARK.sub("", text).strip().strip(",;").strip()
    return text[1:-1].strip() if text and _QUOTES.get(text[0]) == text[-1] else text


def _is_address(text: str) -> bool:
    return _ADDRESS.fullmatch(text[:MAX_URL_CHARS]) is not None


def _is_entry(text: str) -> bool:
    is_glob = "*" in text and any(map(str.isalnum, text)) and not re.search(r"[\s,;|^\"]", text)
    return is_glob or _is_address(text)


def _shown(entry: str) -> str:
    return repr(re.sub(r"\S*:\S*@", "", redact(entry)[:MAX_URL_CHARS])[:80])
