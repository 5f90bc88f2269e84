"""One connection to a crawl's database, and transactions that either finish or leave no trace."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

from sqlalchemy import ARRAY, NullPool, Text, func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from policies.errors import StorageError, UsageError
from storage import migrations
from storage.db.backends import Location, RetryTransaction, Row, backend_for
from storage.db.statements import Statement, param, try_lock

P = ParamSpec("P")
T = TypeVar("T")
# "annotate" adds what can be derived from a crawl, such as a search index, and lets the crawl run meanwhile.
Mode = Literal["read", "annotate", "write", "create"]
Work = Callable[Concatenate["Transaction", P], Awaitable[T]]

_RETRY_SECONDS = 0.25
_LONG_READ_SECONDS = 1.0
_name = func.unnest(param("names", ARRAY(Text))).column_valued("name")
_TRY_LOCKS = Statement(select(_name).where(try_lock(_name)))


class Transaction:
    """Runs statements. Only `Database.read` and `Database.write` hand one out."""

    def __init__(self, database: "Database", driver: Any) -> None:
        self.worker = database.worker
        self.shared = database.backend.shared
        self._backend = database.backend
        self._dialect = database.engine.dialect
        self._driver = driver

    async def run(self, statement: Statement, /, **params: Any) -> list[Row]:
        """Run a statement, and return its rows."""
        text, arguments = statement.compiled(self._dialect)
        return await self._backend.rows(self._driver, text, arguments(params))

    async def one(self, statement: Statement, /, **params: Any) -> Row:
        """Run a statement, and return its first row."""
        return (await self.run(statement, **params))[0]

    async def each(self, statement: Statement, rows: Iterable[Mapping[str, Any]]) -> None:
        """Run a statement once for each set of parameters, if there are any."""
        text, arguments = statement.compiled(self._dialect)
        batch: list[Row] = list(map(arguments, rows))
        if batch:
            await self._backend.each(self._driver, text, batch)

    async def lock_frontier(self) -> None:
        """Become the only transaction that adds or rescores links. It must come before any row lock."""
        await self._backend.lock_frontier(self._driver)

    async def try_locks(self, names: Collection[str]) -> set[str]:
        """Lock those of some names that are free, without waiting, and return them. See `try_lock`."""
        return {name for (name,) in await self.run(_TRY_LOCKS, names=list(names))} if names else set()

    async def live_workers(self) -> list[str]:
        return await self._backend.live_workers(self._driver)

    async def tend(self) -> None:
        await self._backend.tend(self._driver)


class Database:
    """A crawl's database. A transaction is a function, so it can be run again after a transient error."""

    def __init__(self, location: Location) -> None:
        self.worker = f"forage-{secrets.token_hex(8)}"  # who this connection is, to other workers
        self.backend = backend_for(location, self.worker)
        self.name = self.backend.name
        self.engine = self._new_engine()
        self.rollbacks = 0  # tells callers when what they remember of a transaction may be untrue
        self._errors: tuple[type[Exception], ...] = (DBAPIError, *self.backend.errors)
        self._connection: AsyncConnection | None = None
        self._driver: Any = None
        self._turn = asyncio.Lock()
        self._snapshots = 0
        self._snapshot_copy: Any = None
        self._snapshot_watch: asyncio.Task[None] | None = None
        self._is_copy = self._is_closed = False

    async def write(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` so that it takes effect once, even if the connection is lost while it commits."""
        receipt: object = None
        result: T

        async def work_and_sign(tx: Transaction) -> T:
            nonlocal receipt, result
            receipt = None
            result = await work(tx, *args, **kwargs)
            receipt = await self.backend.receipt(self._driver)
            return result

        async def step() -> T:
            if receipt and await self.backend.has_committed(self._driver, receipt):
                return result
            return await self._transact(self._driver, self.backend.begin_write, work_and_sign)

        return await self._persist(step)

    async def write_repeatable(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a quicker `write`, for short work that does no harm if it runs again after taking effect."""
        backend = self.backend
        return await self._persist(
            lambda: self._transact(backend.inline(self._driver), backend.begin_write, work, *args, **kwargs)
        )

    async def read(self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run `work` in a transaction that sees one moment, or in the snapshot that is held."""
        if self._snapshots:
            return await self._persist(
                lambda: work(Transaction(self, self._snapshot_copy or self._driver), *args, **kwargs),
                once=True,
            )
        return await self._persist(
            lambda: self._transact(self._driver, self.backend.begin_read, work, *args, **kwargs)
        )

    async def hold_snapshot(self) -> None:
        """Let every `read` see the same moment, until as many calls of `drop_snapshot`."""
        if not self._snapshots:
            await self._persist(lambda: self.backend.command(self._driver, self.backend.begin_read))
            self._snapshot_watch = asyncio.create_task(self._watch_snapshot())
        self._snapshots += 1

    async def drop_snapshot(self) -> None:
        self._snapshots -= 1
        if not self._snapshots and self._connection:
            await self._persist(self._end_snapshot, once=True)

    async def open(self, mode: Mode) -> None:
        """Connect, refuse what is not ours before changing anything, and bring the schema up to date.

        A reader changes nothing: it reads an older format from a private copy that it has upgraded.
        """
        self.backend.check_access(write=mode != "read", create=mode == "create")
        if mode == "read":
            self.backend.prepare_to_read()
            self.engine = self._new_engine()
        await self._persist(lambda: asyncio.sleep(0), once=True)  # a wrong address is no outage to wait out
        revision = await self._persist(self._revision)
        if revision is None and mode != "create":
            raise UsageError(f"{self.name} holds no crawl; `forage crawl` starts one")
        if mode in ("write", "create") or (mode == "annotate" and revision != migrations.HEAD):
            self.backend.acquire()
        if mode != "read":
            await self._persist(lambda: self.backend.prepare_to_write(self._driver))
        elif revision != migrations.HEAD:
            await self.move_to_copy()
        if revision != migrations.HEAD:
            await self.write(self._migrate)

    async def move_to_copy(self) -> None:
        """Go on in a private copy of the database, which may be written and ends with this connection."""

        async def move() -> None:
            copy = await self.backend.private_copy(self._driver)
            if copy is not self._driver:
                await self._disconnect()
                self.engine = self._new_engine(async_creator=lambda: asyncio.sleep(0, copy))

        if not self._is_copy:
            await self._persist(move, once=True)
            self._is_copy = True

    async def close(self) -> None:
        async with self._turn:
            self._is_closed = True
            with suppress(*self._errors):
                if self._connection and self._snapshots:
                    await self._end_snapshot()
                if self._connection:
                    await self.backend.checkpoint(self._driver, now=True)
            await self._disconnect()
            self.backend.release()

    def _new_engine(self, **options: Any) -> AsyncEngine:
        options = options or {"connect_args": self.backend.connect_args}
        return create_async_engine(
            self.backend.url, poolclass=NullPool, isolation_level="AUTOCOMMIT", **options
        )

    async def _watch_snapshot(self) -> None:
        """Move a slow reader to a copy of its snapshot, once it stands in the way of a running crawl."""

        async def move() -> None:
            if self._snapshots:
                self._snapshot_copy = await self.backend.private_copy(self._driver)
                await self.backend.command(self._driver, "ROLLBACK")

        while True:
            await asyncio.sleep(_LONG_READ_SECONDS)
            if self.backend.is_held_back():
                break
        with suppress(StorageError):  # with no room for a copy, the read goes on where it is
            await self._persist(move, once=True)

    async def _end_snapshot(self) -> None:
        if self._snapshot_watch:
            self._snapshot_watch.cancel()
            await asyncio.wait([self._snapshot_watch])
        copy, self._snapshot_copy = self._snapshot_copy, None
        await (copy.close() if copy else self.backend.command(self._driver, "ROLLBACK"))

    async def _revision(self) -> str | None:
        tables = [name for (name,) in await self.backend.rows(self._driver, self.backend.list_tables)]
        if not tables:
            return None
        if migrations.VERSION_TABLE not in tables:
            raise UsageError(f"{self.name} is not a Forage database, and was left as it is")
        found = await self.backend.rows(self._driver, f"SELECT version_num FROM {migrations.VERSION_TABLE}")
        if not found or found[0][0] not in migrations.REVISIONS:
            raise UsageError(
                f"{self.name} was written by a newer Forage, and was left as it is; upgrade Forage"
            )
        return str(found[0][0])

    async def _migrate(self, tx: Transaction) -> None:
        assert self._connection
        await tx.lock_frontier()
        await self._connection.run_sync(migrations.upgrade)

    async def _transact(
        self, driver: Any, begin: str, work: Work[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        await self.backend.command(driver, begin)
        try:
            result = await work(Transaction(self, driver), *args, **kwargs)
            await self.backend.command(driver, "COMMIT")
        except BaseException:
            self.rollbacks += 1
            with suppress(*self.backend.errors):  # the error may have ended the transaction already
                await self.backend.command(driver, "ROLLBACK")
            raise
        await self.backend.checkpoint(self._driver)
        return result

    async def _persist(self, step: Callable[[], Awaitable[T]], *, once: bool = False) -> T:
        """Run a step to its end even if the caller is cancelled, and again while its errors are transient."""
        deadline: float | None = None  # counted from the first error, since a worker may have been frozen
        while True:
            attempt = asyncio.ensure_future(self._attempt(step))
            attempt.add_done_callback(lambda done: done.cancelled() or done.exception())  # if nobody waits
            try:
                return await asyncio.shield(attempt)
            except RetryTransaction:
                continue
            except self._errors as error:
                cause = getattr(error, "orig", error)
                if self.backend.is_queueing(cause):
                    continue
                deadline = deadline or time.monotonic() + self.backend.patience_seconds
                if once or not self.backend.is_transient(cause) or time.monotonic() >= deadline:
                    raise self.backend.explain(cause) from None
            await asyncio.sleep(_RETRY_SECONDS)

    async def _attempt(self, step: Callable[[], Awaitable[T]]) -> T:
        async with self._turn:
            if self._is_closed:  # the step outlived a caller who was interrupted
                raise asyncio.CancelledError
            if self._connection and self.backend.is_lost(self._driver):
                await self._disconnect()
            if self._connection is None:
                self._connection = await self.engine.connect()
                self._driver = (await self._connection.get_raw_connection()).driver_connection
            return await step()

    async def _disconnect(self) -> None:
        connection, self._connection, self._driver = self._connection, None, None
        if connection is not None:
            with suppress(*self._errors):
                await connection.close()


@asynccontextmanager
async def connect(location: Location, mode: Mode) -> AsyncIterator[Database]:
    """Open a database for the length of a `with` block."""
    database = Database(location)
    try:
        await database.open(mode)
        yield database
    finally:
        await asyncio.shield(database.close())
