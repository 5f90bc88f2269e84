"""A crawl in one file, which one process at a time may write."""

import os
import shutil
import sqlite3
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import aiosqlite
from sqlalchemy import URL

from policies.errors import ForageError, StorageError, UsageError
from storage.db.backends.base import Backend, Row

_CHECKPOINT_SECONDS = 1.0


class _Inline(sqlite3.Connection):
    """A connection that can also stand in for the aiosqlite wrapper around it, without that one's thread."""

    async def execute_fetchall(self, sql: str, arguments: Row = ()) -> list[Row]:
        return self.execute(sql, arguments).fetchall()


class SQLite(Backend):
    shared = False
    errors = (sqlite3.Error,)
    patience_seconds = 10
    begin_write = "BEGIN IMMEDIATE"
    begin_read = "BEGIN"
    list_tables = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"

    def __init__(self, location: str, worker: str) -> None:
        self.name = location
        self._worker = worker
        self._path = Path(location).expanduser().resolve()
        self._lock_path = Path(f"{self._path}.lock")
        self._lock: sqlite3.Connection | None = None
        self._checkpoint_due = 0.0
        self._scratch = ExitStack()
        self.url = _url(self._path)
        self.connect_args = {"timeout": 1, "factory": self._connect, "check_same_thread": False}

    def check_access(self, *, write: bool, create: bool) -> None:
        if self._path.exists() and not self._path.is_file():
            raise UsageError(f"{self.name} is not a file; name a database file, such as crawl.db")
        if not create and not self._path.exists():
            raise UsageError(f"{self.name} does not exist; `forage crawl` starts a crawl")
        if not self._path.parent.is_dir():
            raise UsageError(f"the folder of {self.name} does not exist")
        if write and not all(os.access(p, os.W_OK) for p in (self._path.parent, self._path) if p.exists()):
            raise StorageError(f"{self.name} or its folder is read-only; make it writable, or use a copy")
        if self._path.exists() and self._path.stat().st_size == 1:  # SQLite takes this for an empty file
            raise UsageError(f"{self.name} is not a Forage database, and was left as it is")

    def prepare_to_read(self) -> None:
        """Choose how to open the file: SQLite folds its log in on closing, and needs files beside it."""
        log, may_make_files = Path(f"{self._path}-wal"), os.access(self._path.parent, os.W_OK)
        if not log.exists():
            if not (may_make_files and os.access(self._path, os.W_OK)):
                self.url = _url(self._path, immutable="1")
        elif may_make_files or Path(f"{self._path}-shm").exists():
            self.url = _url(self._path, mode="ro")
        else:
            folder = Path(self._scratch.enter_context(TemporaryDirectory(prefix="forage-")))
            for each in (self._path, log):
                shutil.copyfile(each, folder / each.name)
            self.url = _url(folder / self._path.name)

    def acquire(self) -> None:
        """Lock the crawl by a transaction on an empty file, which ends when its process dies."""
        try:
            self._lock = self._take_lock(wait_seconds=0.5)
        except sqlite3.Error as error:
            if self.is_transient(error):
                raise StorageError(
                    f"another crawl is running on {self.name}; wait for it, or stop it. "
                    "Reading commands such as `forage status` work meanwhile"
                ) from None
            raise self.explain(error) from None

    def release(self) -> None:
        self._scratch.close()
        if self._lock:
            with suppress(OSError):
                self._lock_path.unlink()
            self._lock.close()
            self._lock = None

    async def rows(self, connection: Any, sql: str, arguments: Row = ()) -> list[Row]:
        found: list[Row] = await connection.execute_fetchall(sql, arguments)
        return found

    async def command(self, connection: Any, sql: str) -> None:
        await connection.execute_fetchall(sql)

    async def each(self, connection: Any, sql: str, batch: list[Row]) -> None:
        running = connection.executemany(sql, batch)
        if not isinstance(connection, _Inline):
            await running

    def inline(self, connection: Any) -> Any:
        """Return the plain connection: handing a statement to a thread costs more than most take to run."""
        return self._inline

    async def prepare_to_write(self, connection: Any) -> None:
        for pragma in (
            "journal_mode=WAL",
            "synchronous=NORMAL",
            "wal_autocheckpoint=20000",
            "cache_size=-8000",
        ):
            await self.command(connection, f"PRAGMA {pragma}")

    async def checkpoint(self, connection: Any, *, now: bool = False) -> None:
        """Move the log into the file, so that after a kill the file alone is only seconds behind."""
        if self._lock and (now or time.monotonic() >= self._checkpoint_due):
            self._checkpoint_due = time.monotonic() + _CHECKPOINT_SECONDS
            with suppress(sqlite3.Error):  # the log still has it all, and the next write names the trouble
                await self.command(connection, "PRAGMA wal_checkpoint(PASSIVE)")

    def is_held_back(self) -> bool:
        return self._lock is None and self._lock_path.exists()

    async def private_copy(self, connection: Any) -> Any:
        copy = await aiosqlite.connect("", isolation_level=None)  # a file that is deleted when it is closed
        try:
            await connection.backup(copy)
        except BaseException:
            await copy.close()
            raise
        return copy

    async def live_workers(self, connection: Any) -> list[str]:
        names = [name for (name,) in await self.rows(connection, "SELECT name FROM workers")]
        if self._lock:
            return [name for name in names if name == self._worker]
        if self._lock_path.exists():
            try:
                self._take_lock(wait_seconds=0).close()
            except sqlite3.Error as error:
                if self.is_transient(error):
                    return names
        return []

    def is_transient(self, error: BaseException) -> bool:
        return _sqlite_code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)

    def explain(self, error: BaseException) -> ForageError:
        code = _sqlite_code(error)
        if code == sqlite3.SQLITE_NOTADB:
            return UsageError(f"{self.name} is not a Forage database, and was left as it is")
        if code == sqlite3.SQLITE_CORRUPT:
            return StorageError(f"{self.name} is damaged ({error}); restore it from a copy")
        trouble = {
            sqlite3.SQLITE_FULL: "the disk is full; free some space",
            sqlite3.SQLITE_IOERR: "the disk is full or failing; check its free space",
            sqlite3.SQLITE_BUSY: "another program has locked it; close that program",
            sqlite3.SQLITE_READONLY: "it is read-only; make it writable",
        }.get(code, str(error))
        return StorageError(
            f"cannot use {self.name}: {trouble}. What was saved is safe, and the crawl can resume"
        )

    def _connect(self, *args: Any, **options: Any) -> sqlite3.Connection:
        self._inline = _Inline(*args, **options)
        return self._inline

    def _take_lock(self, wait_seconds: float) -> sqlite3.Connection:
        lock = sqlite3.connect(self._lock_path, timeout=wait_seconds, isolation_level=None)
        try:
            lock.execute("PRAGMA journal_mode=OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error:
            lock.close()
            raise
        return lock


def _url(path: Path, **options: str) -> URL:
    return URL.create(
        "sqlite+aiosqlite", database=f"file:{quote(path.as_posix())}", query={"uri": "true", **options}
    )


def _sqlite_code(error: BaseException) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF
