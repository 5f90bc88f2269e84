"""Hosts that turn the crawl away, and endings that say so."""

import gzip
import ssl
import threading
import time
from itertools import pairwise
from urllib.parse import quote

import pytest
import trustme
from aiohttp import web

import crawler
from policies.politeness import delays
from tests.crawler.engine.sites import (
    FLAGS,
    QUESTION,
    Notices,
    command,
    crawl,
    fact,
    hub,
    in_turn,
    page,
    records,
    redirect,
    reply,
    sources,
)
from tests.crawler.mcp.test_server import serving
from tests.loopback import serve

pytestmark = pytest.mark.usefixtures("hurried")

CONSENT = "Käytämme evästeitä palvelun parantamiseen. Hyväksy evästeet jatkaaksesi sivulle"


def home(count=60):
    return {"/": hub(count)["/"]}


async def consent(request):
    back, number = request.raw_path, f"{hash(request.raw_path) % 16**16:016x}"
    return await reply(body=page(f"{CONSENT} {back}. ID {number}", f"/ok?back={quote(back)}", back))(request)


async def to_consent(request):
    return await redirect(f"/consent?continue={quote(request.raw_path, safe='')}")(request)


async def behind_consent(request):
    return await (reply(body=page(CONSENT)) if request.path == "/consent" else to_consent)(request)


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (reply(403), "refusals", "HTTP 403"),
        (reply(451), "refusals", "HTTP 451"),
        (consent, "walls", "the same page"),
        (behind_consent, "walls", "the same page"),
        (redirect("/"), "walls", "the same page"),
    ],
    ids=["403", "451", "consent page", "redirect to consent", "redirect home"],
)
def test_a_host_that_refuses_is_given_up_early_named_and_taken_up_by_the_next_run(
    db, site, answer, kind, words
):
    site.pages = home() | {"*": answer}
    status = crawl(db, site, site_index=False).status
    assert len(site.fetched) <= 25
    assert (status.obstacle.kind, status.obstacle.decisive) == (kind, True)
    assert words in status.stop_detail and f"127.0.0.1:{site.port}" in status.stop_detail
    assert "--max-pages" not in status.stop_detail and "Every page" not in status.stop_detail
    with crawler.open_crawl(db) as stored:
        assert stored.status() == status
    site.pages = hub(60)
    result = crawler.resume(db)
    assert len(result.passages) == 60
    assert result.status.obstacle is None


def test_refusals_in_a_row_slow_the_crawl_down(file, site, monkeypatch):
    monkeypatch.setattr(delays, "failure_backoff", lambda failures, after=None: 0.02 * 2**failures)
    site.pages = home(6) | {"*": reply(403)}
    crawl(file, site, host_concurrency=1)
    assert site.log[-1].time - site.log[-2].time >= 0.16


def test_the_terminal_and_an_agent_are_told_and_not_sent_for_more_pages(file, site, tmp_path):
    site.pages = home() | {"*": reply(403)}
    said = command("crawl", QUESTION, site.url, "--db", file, "--max-pages", 4, *FLAGS).stdout
    with serving(tmp_path / "agent", "--allow-private") as agent:
        answered = agent.ask("research", question=QUESTION, seeds=[site.url], max_pages=4)
    for told in (said, command("status", file).stdout, answered):
        assert "Refusals kept the crawl" in told
        assert "--max-pages" not in told and "follow_up" not in told


def test_a_closed_folder_does_not_cost_the_open_pages_beside_it(file, site):
    closed = [f"/members/sea-otters-keep-warm-{number}" for number in range(30)]
    anchors = "".join(f'<a href="{path}">How sea otters keep warm</a>' for path in closed)
    site.pages = hub(3) | {"*": reply(403)}
    site.pages["/"] += f"<nav>{anchors}</nav>"
    assert sources(crawl(file, site, site_index=False)) == ["/p0", "/p1", "/p2"]
    assert len(site.fetched) <= 4 + delays.FOLDER_REFUSALS + 1


def test_scattered_refusals_close_nothing(file, site):
    site.pages = hub(40) | {f"/p{number}": reply(403) for number in range(0, 40, 2)}
    result = crawl(file, site, max_pages=39)
    assert len(result.passages) >= 19
    assert "--max-pages" in result.status.stop_detail


@pytest.mark.parametrize(
    "content",
    [
        lambda n: page(f"Garden note {n}."),
        lambda n: page("A photograph.", f"/p{(n + 1) % 31}"),
        lambda n: page("A photograph.").replace("Notes", f"Photograph {n}"),
        lambda n: page(fact("copied")),
    ],
    ids=["numbered", "own links", "own title", "copies of an answer"],
)
def test_pages_that_are_merely_alike_are_no_wall(file, site, content):
    site.pages = home(30) | {f"/p{number}": content(number) for number in range(31)}
    crawl(file, site)
    assert {record.state for record in records(file).values()} == {"read"}


@pytest.mark.parametrize(
    ("pages", "kind", "words"),
    [
        ({"/robots.txt": "User-agent: *\nDisallow: /p"}, "robots", "robots.txt kept the crawl from 5 URLs"),
        ({"*": '<div id="root"></div><script src="/app.js"></script>'}, "javascript", "JavaScript"),
        ({"/robots.txt": "User-agent: *\nCrawl-delay: 86400"}, "delay", "24 hours between requests"),
        ({"*": reply(429, Retry_After="7200")}, "delay", "a pause of"),
        ({"*": reply(503)}, "outage", "HTTP 503"),
    ],
    ids=["robots.txt", "JavaScript", "Crawl-delay", "Retry-After", "outage"],
)
def test_the_ending_names_what_kept_the_crawl_from_the_answer(db, site, pages, kind, words):
    site.pages = home(5) | pages
    status = crawl(db, site, render="never").status
    assert status.obstacle.kind == kind
    assert words in status.stop_detail
    assert "--max-pages" not in status.stop_detail


def test_a_bad_certificate_on_a_host_that_had_answered_is_an_outage(db, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    good, bad = authority.issue_cert("127.0.0.1"), trustme.CA().issue_cert("127.0.0.1")
    good.configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    pages, notices = hub(6), Notices()

    async def answer(request):
        if request.path == "/":
            bad.configure_cert(context)
        response = await reply(200 if request.path in pages else 404, pages.get(request.path, ""))(request)
        response.force_close()
        return response

    def listener(event):
        notices(event)
        if notices.mention("certificate"):
            good.configure_cert(context)

    app = web.Application()
    app.router.add_get("/{path:.*}", answer)
    with serve(app, ssl_context=context) as url:
        assert len(crawl(db, url + "/", on_event=listener).passages) == 6
    assert notices.mention("Pausing")


def test_whatever_closed_a_host_that_had_answered_the_next_run_takes_it_up(db):
    pages, is_banned = hub(5), threading.Event()

    async def fetcher(request):
        path = request.url.removeprefix("https://otters.test")
        if path.startswith("/p") and is_banned.is_set():
            raise crawler.PageError(crawler.Fault.HOST_CLOSED, "the proxy answered HTTP 403")
        return crawler.Response(request.url, pages.get(path, "").encode(), 200 if path in pages else 404)

    is_banned.set()
    assert crawl(db, "https://otters.test/", fetcher=fetcher).status.obstacle.kind == "outage"
    is_banned.clear()
    assert len(crawler.resume(db, fetcher=fetcher).passages) == 5


def test_a_lost_login_is_named_above_the_refusals_that_follow(file, site):
    site.pages = home(20) | {"*": reply(401)}
    status = crawl(file, site, headers={"127.0.0.1": {"Cookie": "session=1"}}).status
    assert status.obstacle.kind == "login"
    assert "Log in again" in status.stop_detail


def test_half_a_gzip_stream_is_asked_for_again(file, site):
    whole = gzip.compress(page(fact("late") * 20).encode())
    halves = [reply(body=body, Content_Encoding="gzip") for body in (whole[: len(whole) // 2], whole)]
    site.pages = hub(1) | {"/p0": in_turn(*halves)}
    assert set(sources(crawl(file, site))) == {"/p0"}
    assert site.fetched.count("/p0") == 2


def test_the_origins_of_one_server_share_its_delay(file):
    origins, times = ["http://otters.test", "https://otters.test", "https://www.otters.test"], []

    async def fetcher(request):
        times.append(time.monotonic())
        return crawler.Response(request.url, page(fact(request.url)).encode())

    crawl(file, *(origin + "/" for origin in origins), fetcher=fetcher, delay=0.1)
    assert len(times) == 6
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.05
