"""What is not this crawl's is left as it is, and a wrong call leaves nothing behind."""

import asyncio
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import crawler
from storage import migrations, schema
from storage.db.database import connect
from tests.crawler.engine.sites import FLAGS, QUESTION, command, crawl, hub


def execute(path, sql):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(sql)


def newer(path, site):
    crawl(path, site)
    execute(path, f"UPDATE {migrations.VERSION_TABLE} SET version_num = '9999'")


FOREIGN = {
    "not a Forage database": lambda path, site: execute(path, "CREATE TABLE accounts (name)"),
    "not a Forage database,": lambda path, site: path.write_text("My thesis.\n" * 100),
    "another question": lambda path, site: crawler.crawl("Why?", [site.url], db=path, models="none", delay=0),
    "newer Forage": newer,
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("said", FOREIGN)
def test_a_database_that_is_not_ours_is_refused_untouched(file, site, said):
    site.pages = hub(1)
    FOREIGN[said](file, site)
    before, asked = contents(file.parent), len(site.log)
    with pytest.raises(crawler.UsageError, match=said):
        crawl(file, site, max_pages=7)
    assert (contents(file.parent), len(site.log)) == (before, asked)


@pytest.mark.parametrize(
    "options",
    [
        {"max_pages": 0},
        {"max_page": 5},
        {"since": "2024", "until": "2020"},
        {"models": "jina"},
        {"search": ["searxng"]},
        {"user_agent": "two\nlines"},
        {"headers": {"example.org": {"Bad Name": "x"}}},
        {"weights": {"luck": 1}},
        {"workers": 2},
        {"also": [f"Question {number}?" for number in range(60)]},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_wrong_call_leaves_no_database(file, site, options):
    with pytest.raises(crawler.UsageError):
        crawl(file, site, **options)
    assert (contents(file.parent), site.log) == ({}, [])


@pytest.mark.parametrize("action", [crawler.resume, crawler.refresh, crawler.open_crawl])
def test_a_missing_database_is_not_made(file, action):
    with pytest.raises(crawler.UsageError, match="does not exist"):
        action(file)
    assert contents(file.parent) == {}


def test_a_question_without_its_quotes_is_told_what_to_try(file):
    run = command("crawl", *QUESTION.split(), "--db", file, *FLAGS)
    assert run.returncode == 2
    assert "in quotes" in " ".join(run.stderr.split())
    assert not file.exists()


def test_the_migrations_arrive_at_the_declared_schema(db):
    def differences(connection):
        options = {"version_table": migrations.VERSION_TABLE, "compare_type": True}
        options["include_name"] = lambda name, *_: "_fts" not in (name or "")  # each database has its own
        return compare_metadata(MigrationContext.configure(connection, opts=options), schema.metadata)

    async def migrate():
        async with connect(db, "create") as database, database.engine.connect() as connection:
            return await connection.run_sync(differences)

    assert asyncio.run(migrate()) == []


def test_two_runs_that_open_a_new_database_together_read_each_page_once(db, site):
    site.pages = hub(10)

    def run(_):
        try:
            crawl(db, site)
        except crawler.StorageError as error:
            assert "another crawl is running" in str(error)

    with ThreadPoolExecutor() as pool:
        list(pool.map(run, range(2)))
    assert sorted(site.fetched) == sorted(site.pages)


def test_a_url_may_have_the_options_that_psql_takes(postgres_db, site):
    site.pages = hub(1)
    options = "connect_timeout=5&keepalives=1&keepalives_idle=30&channel_binding=prefer&gssencmode=disable"
    assert len(crawl(f"{postgres_db}?{options}&sslmode=prefer", site).passages) == 1


@pytest.mark.parametrize("option", ["channel_binding=require", "sslrootcert=system"])
def test_a_url_that_asks_for_a_proven_server_is_not_served_in_the_clear(postgres_db, option):
    with pytest.raises(crawler.StorageError, match=r"rejected SSL|certificate verify failed"):
        crawler.open_crawl(f"{postgres_db}?{option}")
