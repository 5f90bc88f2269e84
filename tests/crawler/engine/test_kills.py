"""The real command, ended by signals, a full disk and a crashing parser."""

import asyncio
import ctypes
import os
import pty
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest
from aiohttp import web

import crawler
from tests.crawler.engine.sites import (
    COMMAND,
    FLAGS,
    QUESTION,
    command,
    crawl,
    fact,
    hub,
    page,
    paths_in,
    records,
    reply,
    until,
)
from tests.standins import models

# One process imports the command once and forks it for each life, which spares a hundred start-ups.
FORKER = """
import os, sys
import alembic.script, aiosqlite, crawler.api, crawler.cli, sqlalchemy.dialects.sqlite
while sys.stdin.readline():
    if (child := os.fork()) == 0:
        os.dup2(2, 1)
        crawler.cli.main()
    print(child, flush=True)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""
CRASHING_PARSER = """
import os, signal
from crawler.extract import documents
read_html = documents.read_html
documents.read_html = lambda text, *rest: (
    os.kill(os.getpid(), signal.SIGKILL) if "POISON" in text else read_html(text, *rest)
)
"""


def heed_permissions():
    """Root may write to any file, unless it gives that right up."""
    if os.geteuid() == 0:
        pr_capbset_drop, cap_dac_override = 24, 1
        ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0)


def tree(count):
    """Pages that are found only through one another, so that a lost link would show."""
    children = [[f"/n{child}" for child in range(3 * n + 1, min(3 * n + 4, count))] for n in range(count)]
    return {f"/n{n}": reply(body=page(fact(f"n{n}"), *children[n]), wait=0.01) for n in range(count)}


def arguments(db, seed, *more):
    return ["crawl", QUESTION, seed, "--db", str(db), *FLAGS, *more]


def start(db, seed):
    return subprocess.Popen(
        [*COMMAND, *arguments(db, seed)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


def wait_for_a_random_moment(site, rng, *, in_start_up):
    """In start-up the database is made, or the last life's leases are taken back."""
    requests = len(site.log) + (0 if in_start_up else rng.randint(4, 10))
    until(lambda: len(site.log) >= requests)
    time.sleep(rng.uniform(0, 0.2 if in_start_up else 0.02))


def test_kill_9_at_random_moments_loses_and_repeats_nothing(db, site):
    kills = 20 if db.startswith("postgresql") else 100
    site.pages = tree(count := 12 * kills)
    site.pages[f"/n{count - 1}"] = reply(wait=600)  # so that no life ends by itself
    call = arguments(db, site.url + "/n0", "--max-pages", str(count), "--host-concurrency", "4")
    rng = random.Random(9)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, "-c", FORKER, *call], **pipes) as forker:
        for life in range(kills):
            print(file=forker.stdin, flush=True)
            child = int(forker.stdout.readline())
            try:
                wait_for_a_random_moment(site, rng, in_start_up=life % 4 == 0)
            finally:
                os.kill(child, signal.SIGKILL)
            assert int(forker.stdout.readline()) == -signal.SIGKILL
    assert len(set(site.fetched)) > kills  # the kills were spread over real work
    site.pages = tree(count)
    last = command(*call)
    assert last.returncode == 0, last.stderr[-2000:]
    with crawler.open_crawl(db) as stored:
        assert sorted(it.text for it in stored.passages()) == sorted(fact(f"n{n}") for n in range(count))
        assert not any(it.also_at for it in stored.passages())
        assert (stored.status().pages, stored.status().urls["read"]) == (count, count)


def test_fetches_under_way_at_a_kill_go_back_at_once(db, site):
    site.pages = {"/": hub(8)["/"], "*": reply(wait=60)}
    call = arguments(db, site.url, "--host-concurrency", "8", "--max-pages", "5000")
    with subprocess.Popen([*COMMAND, *call], stderr=subprocess.DEVNULL) as process:
        until(lambda: len(site.fetched) == 9)
        process.kill()
    site.pages = hub(8)
    result = crawler.resume(db, max_minutes=0.4)  # less than a lease lasts
    assert (result.stop_reason, len(result.passages), result.status.pages) == ("exhausted", 8, 9)


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGINT] * 2, [signal.SIGTERM], [signal.SIGHUP]])
def test_ctrl_c_ends_a_slow_download_and_the_crawl_resumes(file, site, signals):
    site.pages = hub(3) | {"/p1": reply(wait=60)}
    with start(file, site.url) as process:
        until(lambda: "/p1" in site.fetched)
        for each in signals:
            process.send_signal(each)
            paths_in("read", file, site)  # takes a moment, so that two signals do not arrive as one
        said = process.communicate(timeout=30)[1].decode()
    assert process.returncode in ((130, -signal.SIGINT) if len(signals) > 1 else (130,))
    assert "Traceback" not in said
    with crawler.open_crawl(file) as stored:
        assert stored.status().stop_reason == "interrupted"
    site.pages = hub(3)
    result = crawl(file, site)
    assert (len(result.passages), result.status.pages) == (3, 4)


def test_a_terminal_that_closes_ends_the_crawl_in_good_order(file, site):
    site.pages = hub(3) | {"/p1": reply(wait=60)}
    terminal, line = pty.openpty()
    with subprocess.Popen([*COMMAND, *arguments(file, site.url)], stdout=line, stderr=line) as process:
        os.close(line)
        until(lambda: "/p1" in site.fetched)
        os.close(terminal)
        process.send_signal(signal.SIGHUP)
    assert (process.returncode, [each.name for each in file.parent.iterdir()]) == (130, [file.name])


def test_the_file_alone_keeps_up_with_an_idle_crawl_and_a_slow_reader(file, site, tmp_path):
    def pages_in_the_file_alone():
        time.sleep(0.3)
        with closing(sqlite3.connect(shutil.copy(file, tmp_path / "alone.db"))) as alone:
            return alone.execute("SELECT count(*) FROM pages").fetchone()[0]

    reading = threading.Event()

    async def once_reading(request):
        await asyncio.to_thread(reading.wait, 60)
        return await reply(body=page(fact("late"), "/stall"))(request)

    site.pages = hub(2, "/late") | {"/late": once_reading, "/stall": reply(wait=60)}
    with start(file, site.url) as process:
        try:
            until(lambda: "/late" in site.fetched and len(paths_in("read", file, site)) == 3)
            with crawler.open_crawl(file) as stored:
                read = stored.urls("read")
                next(read)
                reading.set()
                until(lambda: pages_in_the_file_alone() == 4, 30)
                assert len(list(read)) == 2
        finally:
            process.kill()


def test_a_kill_while_the_models_score_links_leaves_none_unscored(db, site, served, monkeypatch):
    monkeypatch.setenv("JINA_API_KEY", models.KEY)
    site.pages = hub(12)
    site.pages["/"] = site.pages["/"].replace(">more<", ">xylophones<")  # the models are not shown "more"
    scoring, stalls = threading.Event(), [True]

    @web.middleware
    async def stall_on_links(request, handler):
        if stalls and "xylophones" in await request.text():
            scoring.set()
            await asyncio.sleep(60)
        return await handler(request)

    application = models.application()
    application.middlewares.append(stall_on_links)
    url = served(application)
    call = arguments(
        db, site.url, "--models", "jina", "--models-url", url, "--reader", "direct", "--max-pages", "3"
    )
    with subprocess.Popen([*COMMAND, *call]) as process:
        until(lambda: scoring.is_set() or process.poll() is not None)
        process.kill()
    assert scoring.is_set()
    stalls.clear()
    crawler.resume(db, models_url=url)
    with crawler.open_crawl(db) as stored:
        parts = [part for each in stored.shortlist() for part in stored.explain(each.url).parts]
    assert [part.value > 0 for part in parts if part.name == "reranker"] == [True] * 10


@pytest.mark.parametrize("kilobytes", [20, 900])
def test_a_full_disk_is_named_and_the_crawl_resumes(file, site, kilobytes):
    site.pages = hub(60)
    limit = (kilobytes * 1024,) * 2
    full = command(
        *arguments(file, site.url), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert (full.returncode, "disk is full" in full.stderr, "Traceback" in full.stderr) == (1, True, False)
    result = crawl(file, site)
    assert (len(result.passages), result.status.pages) == (60, 61)


def test_a_second_crawler_is_refused_while_readers_are_served(file, site):
    site.pages = hub(2) | {"/p1": reply(wait=60)}
    with start(file, site.url) as process:
        try:
            until(lambda: "/p1" in site.fetched and "/p0" in paths_in("read", file, site))
            with pytest.raises(crawler.StorageError, match="another crawl is running"):
                crawl(file, site)
            with crawler.open_crawl(file) as stored:
                assert (stored.status().running, len(list(stored.passages()))) == (True, 1)
        finally:
            process.kill()


def test_a_file_that_another_program_has_locked_is_named(file, site, monkeypatch):
    monkeypatch.setattr("storage.db.backends.sqlite.SQLite.patience_seconds", 0)
    site.pages = hub(2)
    crawl(file, site, max_pages=1)
    with closing(sqlite3.connect(file)) as program, pytest.raises(crawler.StorageError, match="locked"):
        program.execute("BEGIN IMMEDIATE")
        crawler.resume(file, max_pages=3)
    assert len(crawler.resume(file, max_pages=3).passages) == 2


def test_a_read_only_file_can_be_read_but_not_resumed(file, site):
    site.pages = hub(2)
    crawl(file, site)
    file.chmod(0o444)
    read, resumed = (command(name, file, preexec_fn=heed_permissions) for name in ("export", "resume"))
    assert fact("p1") in read.stdout
    assert (resumed.returncode, "read-only" in resumed.stderr) == (1, True)


def test_a_page_that_kills_the_parser_is_set_aside_alone(file, site, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(CRASHING_PARSER)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *filter(None, sys.path)])}
    site.pages = hub(3) | {"/p0": reply(body=page(fact("p0")), wait=0.5), "/p1": page("POISON")}
    call = arguments(file, site.url, "--max-pages", "5000")
    assert [command(*call, env=environment).returncode for _ in range(3)] == [-signal.SIGKILL] * 2 + [0]
    assert paths_in("read", file, site) == {"/", "/p0", "/p2"}
    assert "crashed the parser" in records(file, site)["/p1"].reason
