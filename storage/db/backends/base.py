"""What Forage needs of a database, beyond SQL."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from sqlalchemy import URL

from policies.errors import ForageError

Row = Sequence[Any]


class RetryTransaction(Exception):
    """Raised by a transaction that lost a race, to be undone and run again."""


class Backend(ABC):
    """One kind of database. `connection` is always the driver's own."""

    name: str  # for messages: never holds a password
    shared: bool  # whether several workers may use it at once
    url: URL
    connect_args: dict[str, Any]
    errors: tuple[type[Exception], ...]
    patience_seconds: float  # how long a transaction is tried again after transient errors
    begin_write: str
    begin_read: str
    list_tables: str

    @abstractmethod
    async def rows(self, connection: Any, sql: str, arguments: Row = ()) -> list[Row]:
        """Run a statement, and return its rows."""

    @abstractmethod
    async def command(self, connection: Any, sql: str) -> None:
        """Run a statement that has no parameters or result."""

    async def each(self, connection: Any, sql: str, batch: list[Row]) -> None:
        """Run a statement once for each row of arguments."""
        await connection.executemany(sql, batch)

    def inline(self, connection: Any) -> Any:
        """Return a form of `connection` for transactions so short that they may block the event loop."""
        return connection

    @abstractmethod
    async def prepare_to_write(self, connection: Any) -> None:
        """Set a connection up for writing, once the database is known to be ours."""

    async def lock_frontier(self, connection: Any) -> None:  # noqa: B027
        """Keep every other transaction from merging links, where writing does not do so anyway."""

    @abstractmethod
    async def live_workers(self, connection: Any) -> list[str]:
        """Name the workers whose processes are certainly there."""

    @abstractmethod
    def is_transient(self, error: BaseException) -> bool:
        """Tell whether trying again may get past an error."""

    @abstractmethod
    def explain(self, error: BaseException) -> ForageError:
        """Turn a driver's error into ours, with its cause and the way out."""

    async def receipt(self, connection: Any) -> object:
        """Name the open transaction, where a COMMIT can go unanswered. None if it wrote nothing."""
        return None

    async def has_committed(self, connection: Any, receipt: object) -> bool:
        """Whether the transaction of a lost connection took effect."""
        return False

    async def tend(self, connection: Any) -> None:  # noqa: B027
        """Do the upkeep that goes with each heartbeat."""

    async def checkpoint(self, connection: Any, *, now: bool = False) -> None:  # noqa: B027
        """Make recent commits safe outside the log, if that is due or asked for `now`."""

    def is_held_back(self) -> bool:
        """Whether a long read would keep a running crawl from making checkpoints."""
        return False

    @abstractmethod
    async def private_copy(self, connection: Any) -> Any:
        """Copy what `connection` sees to a temporary place, and return a connection that uses the copy."""

    def is_lost(self, connection: Any) -> bool:
        return False

    def is_queueing(self, error: BaseException) -> bool:
        """Whether we only gave up our place in the queue for a lock that another worker rightly holds."""
        return False

    def check_access(self, *, write: bool, create: bool) -> None:  # noqa: B027
        """Refuse what can be seen to be wrong without connecting."""

    def prepare_to_read(self) -> None:  # noqa: B027
        """Change `url` so that a reader leaves the database as it is."""

    def acquire(self) -> None:  # noqa: B027
        """Take whatever keeps a second crawler out."""

    def release(self) -> None:  # noqa: B027
        """Give up whatever `acquire` and `prepare_to_read` took."""
