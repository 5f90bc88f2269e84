"""One record a row: JSON Lines for programs, CSV for spreadsheets."""

import csv
import re
from collections.abc import Iterable
from dataclasses import fields
from typing import TextIO

from crawler.exports.text import plain, to_json
from storage.records import CitedPassage, EarlierPassage, UrlRecord

MAX_CELL_UNITS = 32_767  # Excel's limit, in UTF-16 code units
_CUT_NOTE = " [cut to fit a cell; the JSON Lines export has all of it]"
_FORMULA = re.compile(r"[\t\n]|[\s\u200b\ufeff]*[=+\-@＝＋－＠]")


def write_jsonl(records: Iterable[CitedPassage | UrlRecord], out: TextIO) -> None:
    """Write every field exactly as it is stored."""
    for record in records:
        out.write(to_json({field.name: getattr(record, field.name) for field in fields(record)}) + "\n")


def write_csv(passages: Iterable[CitedPassage], out: TextIO, *, history: bool = False) -> None:
    """Write the same fields, made fit for a spreadsheet."""
    names = [field.name for field in fields(EarlierPassage if history else CitedPassage)]
    out.write("\ufeff" + ",".join(names) + "\n")  # without the mark, Excel assumes a legacy encoding
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([_cell(getattr(passage, name), name) for name in names] for passage in passages)


def _cell(value: object, name: str) -> object:
    if isinstance(value, tuple):
        value = (" " if name == "also_at" else " › ").join(value)
    if not isinstance(value, str):
        return value
    text = plain(value)
    if _FORMULA.match(text):
        text = "'" + text
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CELL_UNITS:
        return text
    return units[: 2 * (MAX_CELL_UNITS - len(_CUT_NOTE))].decode("utf-16-le", "ignore") + _CUT_NOTE
