"""PostgreSQL for tests: databases on the server that FORAGE_TEST_POSTGRES names, and servers of one's own.

`python -m tests.postgres COMMAND...` runs a command with that variable naming a new server.
"""

import asyncio
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import asyncpg
from aiohttp.test_utils import unused_port

from tests.needs import require


@contextmanager
def new_database(server=None):
    server = server or require(
        os.environ.get("FORAGE_TEST_POSTGRES"), "a PostgreSQL server in FORAGE_TEST_POSTGRES"
    )
    name = f"forage_test_{secrets.token_hex(6)}"
    execute(server, f"CREATE DATABASE {name}")
    try:
        yield f"{server.rpartition('/')[0]}/{name}"
    finally:
        execute(server, f"DROP DATABASE {name} WITH (FORCE)")


def execute(url, sql):
    async def run():
        connection = await asyncpg.connect(url)
        try:
            return await connection.fetch(sql)
        finally:
            await connection.close()

    return asyncio.run(run())


class Server(ExitStack):
    """A server on loopback, with its files in a temporary folder."""

    def __enter__(self):
        self._pg_ctl = require(_find_pg_ctl(), "PostgreSQL's server programs")
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="forage-postgres-")))
        if self._user:
            shutil.chown(self.folder, self._user)
        self._control("init", "-o", "--username=postgres --auth=trust --encoding=UTF8 --no-locale --no-sync")
        port = unused_port()
        with open(self.folder / "data/postgresql.conf", "a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {port}\nunix_socket_directories = ''\n")
        self.url = f"postgresql://postgres@127.0.0.1:{port}/postgres"
        self._control("start")
        self.callback(self._control, "stop", "--mode=immediate")
        return self

    @property
    def pid(self):
        return int((self.folder / "data/postmaster.pid").read_text().split()[0])

    def crash_and_restart(self):
        self._control("restart", "--mode=immediate")

    def _control(self, *arguments):
        command = [self._pg_ctl, *arguments, "--pgdata=data", "--log=log", "--timeout=120", "--silent"]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True)


def _find_pg_ctl():
    """Debian keeps it off the PATH."""
    return shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Server() as started:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"FORAGE_TEST_POSTGRES": started.url}))
