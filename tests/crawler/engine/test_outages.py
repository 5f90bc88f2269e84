"""Sites, networks and Reader that fail, and come back."""

import threading

import pytest

import crawler
from crawler.engine import retry
from tests.crawler.engine.sites import (
    Notices,
    crawl,
    fact,
    hub,
    in_turn,
    page,
    paths_in,
    records,
    reply,
    sources,
)
from tests.loopback import Site

pytestmark = pytest.mark.usefixtures("hurried")


def failing_for(site, requests, status=503):
    """Every page but the first answers `status`, until so many requests have been made."""
    working = site.pages

    async def answer(request):
        is_down = len(site.fetched) <= requests
        return await (reply(status) if is_down else reply(body=working[request.path]))(request)

    site.pages = {"/": working["/"], "*": answer}


@pytest.mark.parametrize("status", [429, 502, 503])
def test_minutes_of_refusals_lose_no_page(db, site, status):
    site.pages = hub(8)
    failing_for(site, 20, status)  # about seven minutes, unhurried
    assert len(crawl(db, site).passages) == 8


def test_the_best_link_keeps_its_rank_through_an_outage(file, site):
    site.pages = hub(30) | {"/sea-otters-keep-warm": page(fact("best"))}
    site.pages["/"] += '<a href="/sea-otters-keep-warm">How sea otters keep warm</a>'
    failing_for(site, 7)
    assert "/sea-otters-keep-warm" in sources(crawl(file, site, max_pages=11))


def test_a_host_that_stays_down_is_taken_up_by_the_next_run(db, site):
    site.pages = {"/": hub(20)["/"], "*": reply(503)}
    crawl(db, site)
    assert len(site.fetched) < 30
    assert "503" in records(db, site)["/p19"].reason
    site.pages = hub(20)
    assert len(crawl(db, site).passages) == 20


def test_pages_that_answer_500_do_not_close_their_host(file, site):
    site.pages = {"/": hub(40)["/"], "/p39": page(fact("last")), "*": reply(500)}
    assert sources(crawl(file, site, max_pages=500)) == ["/p39"]
    assert {records(file, site)[f"/p{n}"].reason for n in range(39)} == {"HTTP 500 Internal Server Error"}


def test_a_page_that_is_always_busy_is_tried_a_few_times(file, site):
    site.pages = hub(6) | {"/p0": reply(503)}
    assert len(crawl(file, site).passages) == 5
    assert 2 <= site.fetched.count("/p0") <= 7
    assert paths_in("failed", file, site) == {"/p0"}


def test_failures_are_tried_again_only_when_asked(db, site):
    site.pages = hub(2) | {"/p0": in_turn(reply(404), reply(body=page(fact("late"))))}
    crawl(db, site)
    assert sources(crawler.resume(db)) == ["/p1"]
    assert sources(crawler.resume(db, retry_failed=True)) == ["/p0", "/p1"]


def test_a_lost_network_pauses_the_crawl_and_costs_nothing(db):
    first, second = Site(hub(10)).__enter__(), Site(hub(10)).__enter__()
    notices, back = Notices(), []

    def come_back():
        back.extend(Site(hub(10), gone.port).__enter__() for gone in (first, second))

    def listener(event):
        notices(event)
        if isinstance(event, crawler.Progress) and event.pages >= 6 and not timer.ident:
            first.close()
            second.close()
            timer.start()

    timer = threading.Timer(1, come_back)
    crawl(db, first, second, on_event=listener)
    for each in back:
        each.close()
    assert notices.mention("Pausing")
    assert [record.state for record in records(db).values()] == ["read"] * 22


def test_an_outage_that_outlasts_our_patience_stops_resumably(file, monkeypatch):
    monkeypatch.setattr(retry, "OUTAGE_AT_START_SECONDS", 0.1)
    with Site(hub(5)) as site:
        crawl(file, site, max_pages=2)
    with pytest.raises(crawler.RunError, match="Nothing is lost"):
        crawler.resume(file, max_pages=6)
    with Site(hub(5), site.port):
        assert len(crawler.resume(file).passages) == 5


def test_a_dead_host_costs_nothing_and_holds_nobody_up(file, site):
    with Site() as dead:
        site.pages = hub(3, dead.url + "/a", dead.url + "/b")
    result = crawl(file, site)
    assert (len(result.passages), result.status.pages) == (3, 4)
    assert all("connection refused" in record.reason for record in records(file, dead).values())


def test_an_unreachable_seed_is_an_error_until_it_answers(file):
    with Site() as site:
        pass
    with pytest.raises(crawler.RunError, match=r"no seed could be read.*connection refused"):
        crawl(file, site)
    with Site(hub(1), site.port):
        assert sources(crawl(file, site)) == ["/p0"]


@pytest.mark.parametrize("trouble", [429, 503, "hang up", "not json"])
def test_an_outage_of_reader_burns_nothing(file, site, reader, trouble):
    site.pages, reader.failures, reader.retry_after_seconds = hub(5), [None] * 3 + [trouble] * 30, 0.01
    assert len(crawl(file, site, reader_url=reader.url).passages) == 5
    assert not paths_in("failed", file, site)


@pytest.mark.parametrize("status", [401, 402])
def test_a_refused_key_stops_the_crawl_resumably(db, site, reader, status):
    site.pages, reader.failures, reader.outage = hub(5), [None] * 3, status
    with pytest.raises(crawler.ServiceError, match="JINA_API_KEY"):
        crawl(db, site, reader_url=reader.url)
    assert not paths_in("failed", db, site)
    reader.outage = None
    result = crawler.resume(db)
    assert (len(result.passages), result.status.pages) == (5, 6)


def test_one_page_that_stalls_reader_fails_alone(file, site, reader, monkeypatch):
    monkeypatch.setattr("crawler.services.client.TIMEOUT_SECONDS", 1)
    site.pages = hub(3) | {"/p0": reply(wait=60)}
    assert sources(crawl(file, site, reader_url=reader.url, delay=0.01)) == ["/p1", "/p2"]
    assert "for this page alone" in records(file, site)["/p0"].reason
