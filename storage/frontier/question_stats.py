"""Loading and saving what the crawl has learnt about each question."""

import json
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import ColumnElement, Integer, case, func, select, text

from policies.ranking.relevance import QuestionStats
from storage.db.database import Transaction
from storage.db.statements import Statement, later, param, upserting
from storage.frontier.rows import values_of
from storage.schema import questions

_COLUMNS = [field.name for field in fields(QuestionStats)]
_COUNTS = ("links_with_term", "tries_with_term", "cosines")  # JSON lists of numbers
_LOAD = Statement(select(*questions.c[tuple(_COLUMNS)]).order_by(questions.c.id))
_SAVE = upserting(questions, "id", _COLUMNS)


def _added_up(column: str) -> ColumnElement[Any]:
    """Add a parameter to its column, item by item. Both are JSON lists. This is PostgreSQL's dialect."""
    stored, more = (f"CAST(translate({it}, '[]', '{{}}') AS numeric[])" for it in (column, f":{column}"))
    return func.to_json(func.array(text(f"SELECT a + b FROM unnest({stored}, {more}) AS pairs (a, b)")))


_since_answer = param("pages_since_answer", Integer)
_ADD = Statement(
    questions.update()
    .where(questions.c.id == param("question"))
    .values(
        links=questions.c.links + param("links"),
        best_score=later(questions.c.best_score, param("best_score")),
        pages_since_answer=case(
            (param("counted_on"), questions.c.pages_since_answer + _since_answer), else_=_since_answer
        ),
        queries=text("CAST(queries AS jsonb) || CAST(CAST(:queries AS text) AS jsonb)"),
        **{column: _added_up(column) for column in _COUNTS},
    )
)


async def load(tx: Transaction) -> list[QuestionStats]:
    found = (dict(zip(_COLUMNS, row, strict=True)) for row in await tx.run(_LOAD))
    return [QuestionStats(**_coded(values, json.loads)) for values in found]


async def save(tx: Transaction, every: Sequence[QuestionStats]) -> None:
    """Replace the statistics. The transaction must have locked the frontier."""
    await tx.each(_SAVE, (_coded(values_of(it), json.dumps) | {"id": at} for at, it in enumerate(every)))


async def add(tx: Transaction, before: Sequence[QuestionStats], after: Sequence[QuestionStats]) -> None:
    """Add what one worker has counted to what the others have stored meanwhile.

    All workers need these rows, so the server does the sums, and they are locked only until the commit.
    """
    pairs = enumerate(zip(before, after, strict=True))
    await tx.each(_ADD, (_change(old, new) | {"question": at} for at, (old, new) in pairs if old != new))


def _change(before: QuestionStats, after: QuestionStats) -> dict[str, Any]:
    change: dict[str, Any] = values_of(after) | {"links": after.links - before.links}
    for column in _COUNTS:
        change[column] = [new - old for old, new in zip(getattr(before, column), change[column], strict=True)]
    change["queries"] = {
        source: it for source, it in after.queries.items() if it != before.queries.get(source)
    }
    old, new = before.pages_since_answer, after.pages_since_answer
    counted_on = old == new or (old is not None and new is not None and new > old)
    if counted_on:  # otherwise the count has begun anew, or ended
        change["pages_since_answer"] = (new or 0) - (old or 0)
    return _coded(change, json.dumps) | {"counted_on": counted_on}


def _coded(values: dict[str, Any], convert: Callable[[Any], Any]) -> dict[str, Any]:
    return values | {name: convert(values[name]) for name in (*_COUNTS, "queries")}
