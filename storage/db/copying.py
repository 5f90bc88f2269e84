"""Moving a crawl from one database to another, of either kind."""

from typing import Any

from sqlalchemy import Boolean, Table, func, select

from policies.errors import UsageError
from policies.politeness.delays import Politeness
from storage import state
from storage.db.database import Database, Transaction
from storage.db.statements import Statement, inserting, param
from storage.frontier import leasing
from storage.schema import metadata

_BATCH = 2000


async def copy(source: Database, target: Database) -> None:
    """Copy one moment of `source` into the empty `target`, all or nothing. Its leases are ended."""
    await source.hold_snapshot()
    await target.write(_fill, source, target.name)


async def _fill(tx: Transaction, source: Database, target_name: str) -> None:
    await tx.lock_frontier()
    if await state.load_state(tx):
        raise UsageError(f"{target_name} already holds a crawl, and was left as it is")
    for table in metadata.tables.values():
        await _copy_table(tx, source, table)
    await leasing.dismiss_all(tx, Politeness(delay=0, concurrency=1, host_concurrency=1))


async def _copy_table(tx: Transaction, source: Database, table: Table) -> None:
    (key,) = table.primary_key.columns
    names = table.columns.keys()
    flags = [column.name for column in table.columns if isinstance(column.type, Boolean)]
    insert = inserting(table, names)
    batch = select(table).order_by(key).limit(_BATCH)
    first, following = Statement(batch), Statement(batch.where(key > param("after")))

    rows = await source.read(Transaction.run, first)
    while rows:
        values: list[dict[str, Any]] = [dict(zip(names, row, strict=True)) for row in rows]
        await tx.each(insert, (row | {name: bool(row[name]) for name in flags} for row in values))
        rows = await source.read(Transaction.run, following, after=values[-1][key.name])
    if tx.shared and table.autoincrement_column is not None:  # SQLite counts on from the highest id by itself
        sequence = func.pg_get_serial_sequence(table.name, key.name)
        await tx.run(Statement(select(func.setval(sequence, func.max(key)))))
