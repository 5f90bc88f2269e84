"""A crawl on a server, shared by workers any of which may die or freeze at any moment."""

import asyncio
import ssl
from importlib.util import find_spec
from typing import Any

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from policies.errors import ForageError, StorageError, UsageError
from storage.db.backends.base import Backend, RetryTransaction, Row
from storage.db.statements import FRONTIER_LOCK

_FROZEN = "15s"  # well within a lease, since a frozen worker's locks may hold up the heartbeats of others
_LIVE_WORKERS = "SELECT name FROM workers WHERE name IN (SELECT application_name FROM pg_stat_activity)"
# The server's own timeout sees only a worker that froze between two statements, and not halfway through one.
_EVICT_FROZEN = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name IN (SELECT name FROM workers) AND usename = current_user
    AND state = 'active' AND wait_event = 'ClientRead' AND query_start < now() - interval '{_FROZEN}'
"""
_STORED_COLUMNS = """
    SELECT quote_ident(table_name), string_agg(quote_ident(column_name), ', ') FROM information_schema.columns
    WHERE table_schema = current_schema() AND is_generated = 'NEVER' GROUP BY table_name
"""
_SETTINGS = {
    # Each statement is written for an index, and the statistics of a fast-growing table are always stale.
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "jit": "off",
    "lock_timeout": "3s",  # lets a heartbeat have the connection before the transaction is tried again
}
# Options of libpq's that asyncpg would take for server settings, and that only tune a connection.
_TUNING = (
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout"),
    *("fallback_application_name", "sslcompression", "sslsni", "load_balance_hosts", "client_encoding"),
)
_CONNECT_SECONDS = 10
_LOCK_TIMEOUT = "55P03"
_NO_SUCH_DATABASE = "3D000"
# A lost connection, a deadlock, a server that is restarting, our own frozen transaction.
_TRANSIENT = ("08", "40", "57P", "25P03")


class PostgreSQL(Backend):
    shared = True
    patience_seconds = 120
    begin_write = (
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '{_FROZEN}'"
    )
    begin_read = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    list_tables = "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema()"

    def __init__(self, location: str, worker: str) -> None:
        if not find_spec("asyncpg"):
            raise UsageError(
                "PostgreSQL needs the `postgres` extra: pip install '.[postgres]' in the checkout"
            )
        import asyncpg

        given = _parsed(location)
        public = given.difference_update_query(["password", "sslpassword"])._replace(password=None)
        self.name = public.render_as_string()
        self.errors = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
        self.url = URL.create("postgresql+asyncpg")
        self.connect_args = {
            **_for_asyncpg(given),
            "server_settings": {"application_name": worker, **_SETTINGS},
            "statement_cache_size": 256,
        }

    async def rows(self, connection: Any, sql: str, arguments: Row = ()) -> list[Row]:
        found: list[Row] = await connection.fetch(sql, *arguments)
        return found

    async def command(self, connection: Any, sql: str) -> None:
        await connection.execute(sql)

    async def prepare_to_write(self, connection: Any) -> None:
        pass

    async def lock_frontier(self, connection: Any) -> None:
        await connection.fetchval(f"SELECT pg_advisory_xact_lock({FRONTIER_LOCK})")

    async def live_workers(self, connection: Any) -> list[str]:
        return [name for (name,) in await connection.fetch(_LIVE_WORKERS)]

    async def receipt(self, connection: Any) -> object:
        return await connection.fetchval("SELECT pg_current_xact_id_if_assigned()")

    async def has_committed(self, connection: Any, receipt: object) -> bool:
        import asyncpg

        try:
            status = await connection.fetchval("SELECT pg_xact_status($1)", receipt)
        except asyncpg.InvalidParameterValueError:  # the server crashed, and has never heard of it
            return False
        if status == "in progress":  # the server has yet to notice that its connection is gone
            await asyncio.sleep(0.1)
            raise RetryTransaction
        return bool(status == "committed")

    async def private_copy(self, connection: Any) -> Any:
        """Copy each table to a temporary one, which hides it from this connection alone."""
        async with connection.transaction(isolation="repeatable_read"):
            schema = await connection.fetchval("SELECT quote_ident(current_schema())")
            for table, columns in await connection.fetch(_STORED_COLUMNS):
                await connection.execute(
                    f"CREATE TEMPORARY TABLE {table} (LIKE {schema}.{table} INCLUDING ALL);"
                    f"INSERT INTO pg_temp.{table} ({columns}) SELECT {columns} FROM {schema}.{table}"
                )
        await connection.execute("SET search_path = pg_temp")
        return connection

    async def tend(self, connection: Any) -> None:
        await connection.fetch(_EVICT_FROZEN)
        await connection.execute("DISCARD PLANS")  # one made for a short queue may read all of a long one

    def is_lost(self, connection: Any) -> bool:
        return bool(connection.is_closed())

    def is_queueing(self, error: BaseException) -> bool:
        return getattr(error, "sqlstate", None) == _LOCK_TIMEOUT

    def is_transient(self, error: BaseException) -> bool:
        state = getattr(error, "sqlstate", None)
        return state is None or state.startswith(_TRANSIENT)

    def explain(self, error: BaseException) -> ForageError:
        cause = str(error).partition("\n")[0] or "no answer in time"
        if getattr(error, "sqlstate", None) == _NO_SUCH_DATABASE:
            return UsageError(f"cannot use {self.name}: {cause}; create it first, with createdb")
        return StorageError(f"cannot use {self.name}: {cause}")


def _for_asyncpg(url: URL) -> dict[str, Any]:
    """Turn a URL as psql would take it into asyncpg's arguments. asyncpg reads most options itself."""
    options = {name: values[-1] for name, values in url.normalized_query.items() if name not in _TUNING}
    if options.pop("gssencmode", None) == "require":
        raise UsageError("Forage cannot encrypt with GSSAPI; use sslmode=verify-full in the database's URL")
    # asyncpg has no channel binding. A checked certificate keeps out a man in the middle just as well.
    if options.pop("channel_binding", None) == "require" and options.get("sslmode") != "verify-ca":
        options["sslmode"] = "verify-full"
        options.setdefault("sslrootcert", "system")
    url = url.set(host=options.pop("hostaddr", None))
    seconds = options.pop("connect_timeout", str(_CONNECT_SECONDS))
    if not seconds.isdecimal():
        raise UsageError("connect_timeout in the database's URL must be a whole number of seconds")
    arguments: dict[str, Any] = {"timeout": int(seconds) or None}
    if options.get("sslrootcert") == "system":
        arguments["ssl"] = context = ssl.create_default_context()
        if "sslcert" in options:
            context.load_cert_chain(options["sslcert"], options.get("sslkey"), options.get("sslpassword"))
    return arguments | {"dsn": url.set(query=options).render_as_string(hide_password=False)}


def _parsed(location: str) -> URL:
    """Parse a database's URL. An error never quotes it, since it may hold a password."""
    try:
        url = make_url(location).set(drivername="postgresql")
    except (ArgumentError, ValueError):
        raise UsageError("cannot read the database's URL; write postgresql://USER@HOST:PORT/NAME") from None
    if url.host and "@" in url.host:
        raise UsageError("write an @ in the database's password as %40")
    return url
