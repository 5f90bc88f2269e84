import pytest

import crawler
from crawler.engine import worker
from tests.crawler.engine.sites import Notices, crawl, fact, hub, page, paths_in, redirect, reply, sources


@pytest.mark.parametrize("limit", [1, 10])
def test_exactly_the_pages_allowed_are_asked_for(db, site, limit):
    site.pages = hub(100)
    result = crawl(db, site, max_pages=limit, host_concurrency=16)
    assert (len(site.fetched), result.status.pages, result.stop_reason) == (limit, limit, "max_pages")


def test_spending_holds_across_resumes_until_the_limit_is_raised(db, site):
    site.pages = hub(60)
    crawl(db, site, max_pages=30)
    assert crawler.resume(db).status.pages == len(site.fetched) == 30
    notices = Notices()
    assert crawler.resume(db, max_pages=50, on_event=notices).status.pages == 50
    assert len(set(site.fetched)) == len(site.fetched) == 50
    assert notices.mention("--max-pages is now 50 (was 30)")


@pytest.mark.parametrize("status", [404, 500, 503])
def test_failures_count_against_the_limit(file, site, hurried, status):
    site.pages = {"/": hub(50)["/"], "*": reply(status)}
    assert crawl(file, site, max_pages=20).stop_reason == "max_pages"
    assert len(site.fetched) == 20


def test_redirects_and_robots_txt_are_free(file, site):
    site.pages = {"/": redirect("/a"), "/a": redirect("/b"), "/b": page(fact("b"))}
    assert sources(crawl(file, site, max_pages=1)) == ["/b"]


def test_tokens_stay_within_their_limit_across_resumes(db, site, reader):
    site.pages = hub(40)
    stopped = crawl(db, site, reader_url=reader.url, max_tokens=2000)
    assert stopped.stop_reason == "max_tokens"
    assert 0 < stopped.status.tokens == reader.tokens <= 2000
    assert not paths_in("failed", db, site)
    finished = crawler.resume(db, max_tokens=1_000_000)
    assert (len(finished.passages), finished.status.pages, finished.status.tokens) == (40, 41, reader.tokens)


def test_time_holds_across_resumes(file, site):
    site.pages = hub(100)
    assert crawl(file, site, delay=0.1, max_minutes=0.01).stop_reason == "max_minutes"
    asked = len(site.log)
    assert crawler.resume(file).stop_reason == "max_minutes"
    assert len(site.log) == asked
    assert crawler.resume(file, max_minutes=5, delay=0).stop_reason == "max_pages"


@pytest.mark.parametrize(
    "trouble",
    [
        {"/p0": reply(429, Retry_After="7200")},
        {"/robots.txt": reply(body="User-agent: *\nCrawl-delay: 7200")},
        {"/p0": reply(wait=7200)},
    ],
    ids=["retry-after", "crawl-delay", "stall"],
)
def test_time_runs_out_even_while_every_host_keeps_us_waiting(file, site, monkeypatch, trouble):
    monkeypatch.setattr(worker, "GRACE_SECONDS", 0)
    site.pages = hub(1) | trouble
    assert crawl(file, site, max_minutes=0.01).stop_reason == "max_minutes"
    assert paths_in("queued", file, site)
    assert not paths_in("failed", file, site)


def test_a_long_wait_is_announced_once(file, site):
    site.pages = hub(1) | {"/p0": reply(429, Retry_After="1200")}
    crawl(file, site, max_minutes=0.04, on_event=(notices := Notices()))
    assert [text[:18] for text in notices] == ["Waiting 20 minutes"]


def test_time_runs_out_during_a_long_pause_of_reader(file, site, reader, monkeypatch):
    monkeypatch.setattr(worker, "GRACE_SECONDS", 0)
    site.pages, reader.outage, reader.retry_after_seconds = hub(1), 429, 7200
    result = crawl(file, site, reader_url=reader.url, max_minutes=0.01)
    assert (result.stop_reason, result.status.pages, result.status.tokens) == ("max_minutes", 0, 0)
