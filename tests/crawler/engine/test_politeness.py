"""Judged from the server's log. Only lower bounds on gaps are asserted, which a slow machine cannot break."""

import asyncio
import time
from email.utils import formatdate

import pytest

from tests.crawler.engine.sites import (
    crawl,
    fact,
    gaps,
    hub,
    in_turn,
    page,
    records,
    redirect,
    reply,
    sources,
)

RULES = "User-agent: *\nDisallow: /p1\n"


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf", b"# caf\xe9\n"])
def test_robots_txt_is_obeyed(file, site, route, start):
    site.pages = hub(3) | {"/robots.txt": reply(body=start + RULES.encode())}
    assert sources(crawl(file, site, **route)) == ["/p0", "/p2"]
    assert site.log[0].path == "/robots.txt"
    assert "/p1" not in site.fetched
    assert records(file, site)["/p1"].reason == "disallowed by robots.txt"


def test_a_host_waits_while_its_robots_txt_fails(file, site, hurried):
    site.pages = hub(2) | {"/robots.txt": in_turn(reply(503), reply(500), reply(body=RULES))}
    assert sources(crawl(file, site)) == ["/p0"]
    assert [hit.path for hit in site.log[:4]] == ["/robots.txt"] * 3 + ["/"]


def test_a_redirect_into_a_disallowed_place_is_never_quoted(file, site, route):
    site.pages = hub(2) | {
        "/": page("", "/p0", "/in"),
        "/in": redirect("/p1"),
        "/robots.txt": reply(body=RULES),
    }
    assert sources(crawl(file, site, **route)) == ["/p0"]
    assert site.fetched.count("/p1") == (1 if route else 0)  # Reader follows a redirect before we can look


@pytest.mark.parametrize("robots, delay", [("", 0.2), ("User-agent: *\nCrawl-delay: 0.2", 0)])
def test_the_delay_is_kept_between_all_requests(file, site, route, robots, delay):
    site.pages = hub(2, "/old") | {"/old": reply(404), "/robots.txt": reply(body=robots)}
    crawl(file, site, delay=delay, host_concurrency=8, **route)
    assert len(site.log) >= 5
    assert min(gaps(site)) > 0.15


def test_the_delay_is_kept_after_a_slow_robots_txt(file, site):
    site.pages = hub(0) | {"/robots.txt": reply(wait=0.3)}
    crawl(file, site, delay=0.6)
    assert gaps(site)[0] > 0.55


def test_the_delay_is_kept_across_a_resume(file, site):
    site.pages = hub(2)
    for limit in (1, 2):
        crawl(file, site, delay=0.5, max_pages=limit)
    assert min(gaps(site)) > 0.45


def test_other_hosts_are_read_while_one_rests(file, site, other):
    site.pages = hub(20) | {"/robots.txt": reply(body="User-agent: *\nCrawl-delay: 30")}
    other.pages = hub(5)
    crawl(file, site, other, max_minutes=0.04)
    assert (len(site.fetched), len(other.fetched)) == (0, 6)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_holds_the_whole_host(file, site, hurried, as_date):
    def refuse(request):
        return reply(429, Retry_After=formatdate(time.time() + 2, usegmt=True) if as_date else "1")(request)

    site.pages = hub(3) | {"/p0": in_turn(refuse, reply(body=page(fact("p0"))))}
    assert len(crawl(file, site, host_concurrency=1).passages) == 3
    assert gaps(site)[[hit.path for hit in site.log].index("/p0")] > 0.95


def test_a_host_never_has_more_requests_than_allowed(file, site, route):
    now, seen = set(), []

    async def counted(request):
        now.add(request.path)
        seen.append(len(now))
        await asyncio.sleep(0.05)
        now.discard(request.path)
        return await reply(body=page("Nothing here."))(request)

    site.pages = {"/": hub(15)["/"], "*": counted}
    crawl(file, site, host_concurrency=3, max_pages=5000, **route)
    assert 1 < max(seen) <= 3


def test_we_say_who_we_are_and_follow_the_rules_for_that_name(file, site):
    site.pages = hub(2) | {"/robots.txt": reply(body="User-agent: otterbot\nDisallow: /p1")}
    assert sources(crawl(file, site, user_agent="OtterBot/2")) == ["/p0"]
    assert {hit.headers["User-Agent"] for hit in site.log} == {"OtterBot/2"}
