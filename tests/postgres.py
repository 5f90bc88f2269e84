"""Databases on the PostgreSQL server that FORAGE_TEST_POSTGRES names."""

import asyncio
import os
import secrets
from contextlib import contextmanager

import asyncpg

from tests.needs import require


@contextmanager
def new_database():
    server = require(os.environ.get("FORAGE_TEST_POSTGRES"), "a PostgreSQL server in FORAGE_TEST_POSTGRES")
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
