import asyncio
import pkgutil
from importlib import import_module

import asyncpg

import storage
from storage.db.database import connect
from storage.db.statements import Statement


def statements():
    for module in pkgutil.walk_packages(storage.__path__, "storage."):
        for name, value in vars(import_module(module.name)).items():
            for each in value.values() if isinstance(value, dict) else [value]:
                if isinstance(each, Statement):
                    yield f"{module.name}.{name}", each


def test_postgresql_accepts_every_statement_even_those_that_few_crawls_reach(postgres_db):
    async def refusals():
        found = {}
        async with connect(postgres_db, "create") as database:
            connection = await asyncpg.connect(postgres_db)
            for name, statement in statements():
                try:
                    await connection.prepare(statement.compiled(database.engine.dialect).text)
                except asyncpg.PostgresError as error:
                    found[name] = str(error)
            await connection.close()
        return found

    assert len(list(statements())) > 50
    assert asyncio.run(refusals()) == {}
