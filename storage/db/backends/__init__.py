"""What differs between a SQLite file and a PostgreSQL server: connecting, locking, and what errors mean."""

import os

from policies.errors import UsageError
from storage.db.backends.base import Backend, RetryTransaction, Row
from storage.db.backends.postgresql import PostgreSQL
from storage.db.backends.sqlite import SQLite

__all__ = ["Backend", "Location", "RetryTransaction", "Row", "backend_for", "is_postgresql"]

Location = str | os.PathLike[str]


def is_postgresql(location: Location) -> bool:
    return os.fspath(location).lower().startswith(("postgresql://", "postgres://", "postgresql+asyncpg://"))


def backend_for(location: Location, worker: str) -> Backend:
    """Choose the backend for a file name or a URL. `worker` names the connection to other workers."""
    text = os.fspath(location)
    if is_postgresql(text):
        return PostgreSQL(text, worker)
    if "://" in text or not text.strip() or "\0" in text or text == ":memory:":
        raise UsageError("a database is a file name, such as crawl.db, or a postgresql:// URL")
    return SQLite(text, worker)
