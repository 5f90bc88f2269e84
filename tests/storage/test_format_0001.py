"""A crawl that Forage 0.1.0 left half finished opens whole, reads as it did, and resumes."""

import asyncio
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import asyncpg
import pytest

import crawler
from tests import postgres
from tests.crawler.engine.sites import command, fact, records
from tests.crawler.engine.test_kills import heed_permissions
from tests.storage.format_0001.record import READING
from tests.storage.format_0001.site import ALSO, LATE, ORIGIN, pages

RECORDED = Path(__file__).parent / "format_0001"


def restore(db, site, *changes):
    """Load the recorded dump, apply more SQL to it, and return what 0.1.0 printed for it."""
    kind = "postgresql" if str(db).startswith("postgresql") else "sqlite"
    dump, said = (
        (RECORDED / f"{kind}.{ending}").read_text().replace(ORIGIN, site.url) for ending in ("sql", "json")
    )
    site.pages = pages()

    async def into_postgresql():
        connection = await asyncpg.connect(db)
        await connection.execute(";".join([dump, "SET search_path = public", *changes]))
        await connection.close()

    if kind == "postgresql":
        asyncio.run(into_postgresql())
    else:
        with closing(sqlite3.connect(db)) as connection:
            connection.executescript(";".join(["PRAGMA journal_mode=WAL", dump, *changes]))
    return json.loads(said)


def assert_reads_as_before(db, site, before, **options):
    now = {}
    for name, arguments in READING.items():
        run = command(name, db, *(each.replace(ORIGIN, site.url) for each in arguments), **options)
        assert run.returncode == 0, run.stderr
        now[name] = run.stdout.replace(str(db), "DB")
    for name in ("status", "export"):  # later versions may add fields
        old, new = (list(map(json.loads, each[name].splitlines())) for each in (before, now))
        assert [{key: row[key] for key in old[0]} for row in new] == old
    assert now["urls"] == before["urls"]
    assert re.search(r"^share +1\.000 ", now["explain"], re.M)
    assert re.search(r"^blocklist +\S+ +0\.7 ", now["explain"], re.M)


def test_it_reads_as_before_and_is_left_in_its_format(db, site):
    assert_reads_as_before(db, site, restore(db, site))
    query = "SELECT version_num FROM forage_version"
    if db.startswith("postgresql"):
        assert postgres.execute(db, query)[0][0] == "0001"
    else:
        with closing(sqlite3.connect(db)) as connection:
            assert connection.execute(query).fetchall() == [("0001",)]


@pytest.mark.parametrize(
    ("beside", "folder_mode"), [([], 0o555), ([], 0o755), (["-wal"], 0o555), (["-wal", "-shm"], 0o555)]
)
def test_it_is_read_where_nothing_may_be_written(tmp_path, site, beside, folder_mode):
    live, folder = tmp_path / "crawl.db", tmp_path / "archive"
    folder.mkdir()
    with closing(sqlite3.connect(live)) as still_open:  # so that the log stays, as it does after a kill
        if beside:
            still_open.executescript("PRAGMA journal_mode=WAL; SELECT * FROM sqlite_master")
        before = restore(live, site)
        for ending in ("", *beside):
            Path(shutil.copy(f"{live}{ending}", folder)).chmod(0o444)
    folder.chmod(folder_mode)
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert_reads_as_before(folder / live.name, site, before, preexec_fn=heed_permissions)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == files


def test_it_resumes_and_then_refreshes_without_losing_a_passage(db, site):
    exported = map(json.loads, restore(db, site)["export"].splitlines())
    before = {(each["id"], each["text"]) for each in exported}
    result = crawler.resume(db, render="never")
    assert (result.stop_reason, sorted(site.fetched), result.status.questions[1]) == ("exhausted", LATE, ALSO)
    after = {(each.id, each.text) for each in result.passages}
    assert (before <= after, {text for _, text in after - before}) == (True, set(map(fact, LATE)))
    assert {(each.id, each.text) for each in crawler.refresh(db).passages} == after


def test_a_text_that_another_extractor_spelt_otherwise_keeps_its_passages(db, site):
    restore(
        db,
        site,
        "UPDATE pages SET text_hash = 'other' || url_id",
        "UPDATE passages SET text = replace(text, '- ', '* ')",
    )
    before = {(each.id, each.text) for each in crawler.resume(db).passages}
    assert {(each.id, each.text) for each in crawler.refresh(db).passages} == before


@pytest.mark.parametrize(
    "reason", ["the host kept failing: HTTP 503", "untrusted certificate: it has expired"]
)
def test_a_host_that_it_gave_up_is_taken_up_again(db, site, reason):
    closing_down = f"UPDATE urls SET stage = 3, reason = '{reason}' WHERE stage = 0"
    restore(db, site, closing_down, f"UPDATE hosts SET closed = '{reason}', priority = NULL")
    crawler.resume(db)
    assert {records(db, site)[path].state for path in LATE} == {"read"}


def test_its_reasons_still_explain_an_ending(db, site):
    restore(db, site, "UPDATE questions SET best_score = 0")
    assert crawler.resume(db, max_pages=9).status.obstacle.urls == 1


def test_it_can_be_copied_and_links_that_a_kill_left_marked_are_free_to_be_scored(db, site, tmp_path):
    restore(db, site, 'UPDATE urls SET "similar" = -9, judged = -9 WHERE stage = 0')
    assert crawler.copy(db, tmp_path / "copy.db").passages == 4
    with closing(sqlite3.connect(tmp_path / "copy.db")) as rows:
        found = rows.execute("SELECT similarity, reranker FROM urls WHERE stage = 0").fetchall()
    assert found == [(None, None)] * len(LATE)


def test_links_that_waited_to_be_merged_are_read(postgres_db, site):
    link = [
        f"{site.url}/posted",
        "",
        "",
        "",
        0,
        1,
        1,
        "loopback",
        1,
        0,
        0,
        0,
        None,
        None,
        "",
        "",
        False,
        0,
        0,
    ]
    posted = json.dumps([[[link], 1, "/last", True, [[0, 0.9]], False, False, False, None]])
    restore(postgres_db, site, f"INSERT INTO inbox (reports) VALUES ('{posted}')")
    crawler.resume(postgres_db)
    assert "/posted" in site.fetched
