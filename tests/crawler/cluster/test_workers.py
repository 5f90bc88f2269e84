import signal
import sys
from importlib.util import find_spec

import psutil
import pytest
from aiohttp.test_utils import unused_port

import crawler
from tests import postgres
from tests.crawler.cluster.harness import (
    BUDGET,
    QUESTION,
    Crawl,
    assert_balanced,
    family,
    is_running,
    kill_all,
    wait_until,
)
from tests.crawler.cluster.ray_nodes import CONFINED
from tests.needs import require

QUICK = {"models": "none", "site_index": False, "delay": 0}


@pytest.fixture
def crawl(postgres_db):
    with Crawl(postgres_db) as running:
        yield running


def test_the_starter_hears_of_every_page_and_passage_and_can_refresh(crawl):
    events = []
    result = crawler.crawl(
        QUESTION, [crawl.web.seed], db=crawl.db, workers=2, max_pages=30, on_event=events.append, **QUICK
    )
    progress = [each for each in events if isinstance(each, crawler.Progress)]
    assert result.stop_reason == "max_pages"
    assert sorted(each.url for each in progress) == sorted(each.url for each in crawl.web.pages_asked)
    assert progress[-1].passages == 30
    heard = [each.id for each in events if isinstance(each, crawler.CitedPassage)]
    assert sorted(heard) == sorted(each.id for each in result.passages)

    assert crawler.refresh(crawl.db, workers=2).unchanged == 30
    assert not crawl.workers()


def test_workers_outlive_their_starter_and_show_no_secret(crawl):
    crawl.db = crawl.db.replace("@", ":open-sesame@") if crawl.db.count(":") == 2 else crawl.db
    starter = crawl.start("--workers", 2, name="signed-by-starter")
    crawl.wait_for_borrowers(2)
    children = psutil.Process(starter.pid).children()
    crawl.callback(kill_all, children)
    visible = str([child.cmdline() for child in children]) + str(
        postgres.execute(crawl.db, "SELECT * FROM crawl")[0][:]
    )
    assert "open-sesame" not in visible
    assert "signed-by-starter" not in visible

    starter.kill()
    crawl.hurry()
    wait_until(lambda: not any(map(is_running, children)), "the workers to finish")
    assert {each.worker for each in crawl.web.log} == {"signed-by-starter"}
    assert_balanced(crawl.books())
    with crawler.open_crawl(crawl.db) as stored:
        assert stored.status().stop_reason == "max_pages"


def test_a_dead_worker_is_replaced_and_ctrl_c_stops_them_all(crawl):
    starter = crawl.start("--workers", 2)
    crawl.wait_for_borrowers(2)
    before = crawl.workers()
    psutil.Process(starter.pid).children()[0].kill()
    wait_until(lambda: crawl.workers() - before, "its replacement")
    assert len(crawl.workers()) == len(before)  # which did not wait for the old leases to run out

    processes = family(starter.pid)
    starter.send_signal(signal.SIGINT)
    assert starter.wait() == 130, starter.said()
    assert "A worker died" in starter.said()
    assert not any(map(is_running, processes))
    assert not crawl.workers()
    with crawler.open_crawl(crawl.db) as stored:
        status = stored.status()
    assert (status.stop_reason, status.urls["fetching"]) == ("interrupted", 0)
    assert status.pages == status.urls["read"]


def test_the_fatal_error_of_a_worker_is_the_starters(postgres_db, site):
    with pytest.raises(crawler.RunError, match=r"no seed could be read.*404"):
        crawler.crawl(QUESTION, [site.url], db=postgres_db, workers=2, **QUICK)


def test_workers_that_cannot_start_are_given_up(postgres_db, site, tmp_path, monkeypatch):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\necho No module named crawler >&2\nexit 1\n")
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    with pytest.raises(crawler.RunError, match=r"keep dying.*No module named crawler"):
        crawler.crawl(QUESTION, [site.url], db=postgres_db, workers=2, **QUICK)


def test_a_ray_address_where_nothing_listens_is_refused_at_once(crawl):
    require(find_spec("ray"), "Ray")
    address = f"127.0.0.1:{unused_port()}"
    starter = crawl.start("--ray", address, environment=CONFINED)
    assert starter.wait() == 1
    assert f"cannot use the Ray cluster at {address}" in starter.said()
    assert "Traceback" not in starter.said()


def test_a_lower_budget_stops_the_workers_of_another_starter(crawl):
    starter = crawl.start("--workers", 1)
    crawl.wait_for_borrowers(1)
    crawl.finish(crawl.forage("resume", crawl.db, "--max-pages", 1, name="stopper"), starter)
    assert len(crawl.web.pages_asked) < BUDGET / 2


def test_a_worker_stopped_from_outside_is_reported(crawl):
    starter = crawl.start("--workers", 1)
    crawl.wait_for_borrowers(1)
    psutil.Process(starter.pid).children()[0].terminate()
    assert starter.wait() == 1
    assert "stopped from outside" in starter.said()
