"""SQLAlchemy Core statements, compiled once for each database, and the few words that differ between them."""

import json
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, Boolean, ClauseElement, ColumnElement, Double, Table, bindparam, case
from sqlalchemy import literal_column as constant
from sqlalchemy.engine import Dialect
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from storage.schema import Stage, urls

FRONTIER_LOCK = "hashtext('forage ' || current_schema())"
_LOCKS = 1024  # that names are spread over, since a server has room for only some thousands


class Compiled(NamedTuple):
    text: str
    arguments: Callable[[Mapping[str, Any]], list[Any]]  # from named parameters to the driver's


class Statement:
    """A statement that is compiled on first use, and from then on goes straight to the driver.

    That takes a fifth of the time of SQLAlchemy's own asynchronous execution. In return, parameters
    and results are only what both drivers know: numbers, text, bytes and None.
    """

    def __init__(self, clause: ClauseElement | Callable[[Dialect], ClauseElement]) -> None:
        self._clause = clause
        self._compiled: dict[str, Compiled] = {}

    def compiled(self, dialect: Dialect) -> Compiled:
        if dialect.name not in self._compiled:
            clause = self._clause if isinstance(self._clause, ClauseElement) else self._clause(dialect)
            self._compiled[dialect.name] = _compile(clause, dialect)
        return self._compiled[dialect.name]


class now(FunctionElement[float]):
    """Seconds since 1970 on the database's clock, which all workers share."""

    type = Double()


class one_of(FunctionElement[bool]):
    """`one_of(column, values)`, where `values` is a list parameter or a subquery to run first."""

    type = Boolean()
    _is_implicitly_boolean = True


class try_lock(FunctionElement[bool]):
    """`try_lock(name)` on PostgreSQL: lock a name until the transaction ends, and tell whether that worked.

    It fails while another transaction has the name, or has or awaits the lock on the whole frontier.
    """

    type = Boolean()
    _is_implicitly_boolean = True


def param(name: str, kind: Any = None) -> BindParameter[Any]:
    """Make a named parameter. `kind` is its type, where the statement does not show it."""
    return bindparam(name, type_=kind)


def params(*names: str) -> dict[str, BindParameter[Any]]:
    """Make the values for an INSERT or UPDATE, each from the parameter of its column's name."""
    return {name: bindparam(name) for name in names}


def at_stage(stage: Stage, table: Any = urls) -> ColumnElement[bool]:
    """Test a URL's stage with constants, so that the partial indexes can serve the test."""
    test: ColumnElement[bool] = table.c.stage == constant(str(stage.value))
    return test if stage is Stage.QUEUED else test & (table.c.stage > constant("0"))


# For a statement that finds its rows by id. The sum keeps the planner from reading a whole stage's index.
unindexed_stage = urls.c.stage + constant("0")


def later(first: ColumnElement[Any], second: ColumnElement[Any]) -> ColumnElement[Any]:
    """Take the greater of two values."""
    return case((first > second, first), else_=second)


def inserting(table: Table, names: Iterable[str]) -> Statement:
    """Insert a row from the parameters of its columns' names."""
    return Statement(table.insert().values(params(*names)).inline())


def upserting(table: Table, key: str, names: Iterable[str] = (), *, keep: Iterable[str] = ()) -> Statement:
    """Insert a row, or update the one with the same `key`. The `keep` columns are only ever inserted."""
    names, keep = list(names), list(keep)

    def clause(dialect: Dialect) -> ClauseElement:
        insert = import_module(f"sqlalchemy.dialects.{dialect.name}").insert(table)
        insert = insert.values(params(key, *names, *keep)).inline()
        changes = {name: insert.excluded[name] for name in names}
        built: ClauseElement = (
            insert.on_conflict_do_update(index_elements=[key], set_=changes)
            if changes
            else insert.on_conflict_do_nothing()
        )
        return built

    return Statement(clause)


def _compile(clause: ClauseElement, dialect: Dialect) -> Compiled:
    compiled = clause.compile(dialect=dialect)
    assert isinstance(compiled, SQLCompiler)
    names = compiled.positiontup or []
    fixed = {name: compiled.binds[name].value for name in names if not compiled.binds[name].required}
    lists = getattr(compiled, "json_lists", ())

    def arguments(given: Mapping[str, Any]) -> list[Any]:
        if fixed or lists:
            given = {**fixed, **given, **{name: json.dumps(list(given[name])) for name in lists}}
        return list(map(given.__getitem__, names))

    # A parameter takes its column's collation anyway, and naming it is a syntax error after BETWEEN.
    return Compiled(compiled.string.replace('::VARCHAR COLLATE "C"', "::VARCHAR"), arguments)


@compiles(now, "sqlite")
def _now_in_sqlite(element: now, compiler: SQLCompiler, **options: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


@compiles(now, "postgresql")
def _now_in_postgresql(element: now, compiler: SQLCompiler, **options: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


@compiles(one_of, "sqlite")
def _one_of_in_sqlite(element: one_of, compiler: SQLCompiler, **options: Any) -> str:
    column, values = element.clauses
    left, right = compiler.process(column, **options), compiler.process(values, **options)
    if not isinstance(values, BindParameter):
        return f"{left} IN {right}"
    vars(compiler).setdefault("json_lists", set()).add(values.key)
    return f"{left} IN (SELECT value FROM json_each({right}))"


@compiles(one_of, "postgresql")
def _one_of_in_postgresql(element: one_of, compiler: SQLCompiler, **options: Any) -> str:
    column, values = element.clauses
    left, right = compiler.process(column, **options), compiler.process(values, **options)
    return f"{left} = ANY({right})" if isinstance(values, BindParameter) else f"{left} = ANY(ARRAY{right})"


@compiles(try_lock, "postgresql")
def _try_lock_in_postgresql(element: try_lock, compiler: SQLCompiler, **options: Any) -> str:
    slot = f"hashtext({compiler.process(element.clauses, **options)}) & {_LOCKS - 1}"
    own = f"pg_try_advisory_xact_lock({FRONTIER_LOCK}, {slot})"
    return f"CASE WHEN pg_try_advisory_xact_lock_shared({FRONTIER_LOCK}) THEN {own} ELSE false END"
