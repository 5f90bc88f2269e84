"""What a crawl learns of a site as it goes, and what it believes of the site's own statements."""

import asyncio
import secrets
from datetime import date

import pytest
from aiohttp import web

import crawler
from policies.ranking.features import Preferences, Ranker
from policies.urls.scope import Scope
from storage.db.database import connect
from storage.frontier import feedback
from storage.frontier.batch import FrontierPolicy
from tests.crawler.engine.test_choices import ANSWER, QUESTION, WORDS, crawl, page, prose

ON_THE_SUBJECT = "How to descale an espresso machine is a matter of some debate."


def with_head(html, head="", language=""):
    return html.replace("<html>", f'<html lang="{language}"><head>{head}</head>')


def redirect(location):
    async def answer(request):
        raise web.HTTPMovedPermanently(location)

    return answer


@pytest.mark.parametrize(("name", "most"), [("sid", 5), ("visit", 10)])
def test_a_session_id_does_not_make_every_link_new(site, db, name, most):
    async def forum(request):
        links = [(f"/topic?t={n}&{name}={secrets.token_hex(16)}", WORDS[n]) for n in range(4)]
        return web.Response(text=page(*links, text=prose(request.query.get("t"))), content_type="text/html")

    site.pages = {"*": forum}
    assert crawl(db, site.url, max_pages=40, concurrency=1).stop_reason == "exhausted"
    assert {path.partition("&")[0] for path in site.fetched} == {"/", *(f"/topic?t={n}" for n in range(4))}
    assert len(site.fetched) <= most


def test_one_redirect_teaches_the_others_and_a_wrong_guess_loses_no_page(site, db):
    site.pages = {"/": page(*((f"/{word}", word) for word in WORDS), ("/plain", "plain"))}
    site.pages |= {f"/{word}": redirect(f"/{word}/") for word in WORDS}
    site.pages |= {f"/{word}/": page(text=prose(word)) for word in WORDS}
    site.pages["/plain"] = page(text=ANSWER)
    result = crawl(db, site.url, concurrency=1)
    assert site.fetched == ["/", f"/{WORDS[0]}", *(f"/{word}/" for word in WORDS), "/plain/", "/plain"]
    assert result.passages[0].url == f"{site.url}/plain"


@pytest.mark.parametrize("bar", ["robots.txt", "exclude", "failed"])
def test_a_page_is_read_though_its_guessed_redirect_is_barred(site, file, bar):
    failed = [("/plain/", QUESTION)] * (bar == "failed")
    site.pages = {"/": page(*((f"/{word}", word) for word in WORDS), *failed, ("/plain", "plain"))}
    site.pages |= {f"/{word}": redirect(f"/{word}/") for word in WORDS}
    site.pages |= {f"/{word}/": page(text=prose(word)) for word in WORDS}
    site.pages["/plain"] = page(text=ANSWER)
    if bar == "robots.txt":
        site.pages["/robots.txt"] = "User-agent: *\nDisallow: /plain/"
    result = crawl(file, site.url, concurrency=1, exclude=["*/plain/"] * (bar == "exclude"))
    assert site.fetched.count("/plain/") == len(failed)
    assert result.passages[0].url == f"{site.url}/plain"


def test_copies_sink_after_a_try_or_two(site, file):
    copies = [(f"/?comment={n}", "Descaling") for n in range(30)]
    home = with_head(page(*copies, ("/care", "Care"), text=prose(0)), '<link rel="canonical" href="/">')
    site.pages = {"*": home, "/care": page(text=ANSWER)}
    crawl(file, site.url, max_pages=4, concurrency=1)
    assert "/care" in site.fetched


def test_the_other_spelling_of_a_page_that_was_read_goes_last(site, file):
    site.pages = {"/": page(("/index.html", "Espresso"), ("/a", "Stone")), "*": page(text=prose(0))}
    crawl(file, site.url, concurrency=1)
    assert site.fetched == ["/", "/a", "/index.html"]


@pytest.mark.parametrize(
    ("head", "link"),
    [
        ('<link rel="next" href="/story?page=2">', ("/story?page=2", "Go on")),
        ("", ("/story?page=2", "2")),
        ("", ("/story-2", "Weiter")),
    ],
)
def test_the_next_page_of_an_article_on_the_subject_comes_first(site, file, head, link):
    menu = [(f"/{word}", "Archive" if word == "river" else word) for word in WORDS]
    site.pages = {"/story": with_head(page(*menu, link, text=ON_THE_SUBJECT), head), "*": page(text=ANSWER)}
    crawl(file, f"{site.url}/story", max_pages=2)
    assert site.fetched == ["/story", link[0]]


def test_the_canonical_page_is_read_and_cited_ahead_of_a_copy_that_came_first(site, db):
    copy = with_head(
        page(*((f"/{word}", word) for word in WORDS), text=ANSWER), '<link rel="canonical" href="/a">'
    )
    site.pages = {"/": page(("/light/7", "Descaling")), "/light/7": copy, "/a": page(text=ANSWER)}
    result = crawl(db, site.url, max_pages=3, concurrency=1)
    assert site.fetched == ["/", "/light/7", "/a"]
    assert result.passages[0].url == f"{site.url}/a"


def test_an_old_revision_is_read_last_and_never_cited_first(site, file):
    old = "How do I descale an espresso machine? Descale the espresso machine for 90 minutes."
    links = [("/descale?oldid=3", "Descale espresso"), ("/care", "Care")]
    site.pages = {"/": page(*links), "/descale?oldid=3": page(text=old), "/care": page(text=ANSWER)}
    result = crawl(file, site.url, concurrency=1)
    assert site.fetched[1] == "/care"
    assert result.passages[0].url == f"{site.url}/care"


@pytest.mark.parametrize(("asked", "first"), [("", "v2"), (" in version 1.5", "v1.5")])
def test_the_newest_release_is_read_and_cited_first_unless_another_is_asked_for(site, file, asked, first):
    site.pages = {"/": page(("/docs/v1.5/", "Version 1.5"), ("/docs/v2/", "Version 2"))}
    for release in ("v1.5", "v2"):
        site.pages[f"/docs/{release}/"] = page(("care", "Descaling"), text=prose(release))
        site.pages[f"/docs/{release}/care"] = page(text=ANSWER)
    result = crawl(file, site.url, question=QUESTION.replace("?", f"{asked}?"), concurrency=1)
    assert site.fetched[1:3] == [f"/docs/{first}/", f"/docs/{first}/care"]
    assert result.passages[0].url == f"{site.url}/docs/{first}/care"


def test_nofollow_lowers_a_link(site, file):
    site.pages = {
        "/": page(("/a", "Stone"), ("/b", "Stone")).replace('"/a"', '"/a" rel="nofollow"'),
        "*": page(),
    }
    crawl(file, site.url, concurrency=1)
    assert site.fetched == ["/", "/b", "/a"]


def test_a_folder_is_no_translation_for_its_name_alone(site, file):
    links = [*((f"/{word}", word) for word in WORDS), ("/hr/descaling", "Descaling")]
    site.pages = {"/": with_head(page(*links), language="en"), "*": page()}
    crawl(file, site.url, max_pages=2)
    assert site.fetched[1] == "/hr/descaling"


@pytest.mark.parametrize("evidence", ["hreflang", "the page"])
def test_a_translation_sinks_with_its_whole_folder(site, file, evidence):
    links = [(f"/{folder}/{word}", word) for folder in ("fr", "help") for word in WORDS[:4]]
    head = '<link rel="alternate" hreflang="fr" href="/fr/river">' * (evidence == "hreflang")
    site.pages = {"/": with_head(page(*links), head, "en")}
    site.pages |= {
        path: with_head(page(text=prose(path)), "", "fr" if "fr" in path else "en") for path, _ in links
    }
    crawl(file, site.url, concurrency=1)
    assert all(path.startswith("/fr/") for path in site.fetched[-4 if head else -3 :])


def test_further_queries_are_kept_with_the_crawl_and_steer_it(site, db):
    site.pages = {"/": page(*((f"/{word}", word) for word in WORDS)), "*": page()}
    crawl(db, site.url, max_pages=1)
    steer(db, ["violin"])
    crawler.resume(db, max_pages=2)
    assert site.fetched == ["/", "/violin"]


def steer(db, queries):
    async def run():
        policy = FrontierPolicy(Ranker([QUESTION], Preferences(diversity=8), date(2026, 1, 1)), Scope())
        async with connect(db, "write") as database:
            await database.write(feedback.steer, policy, 0, queries, "test")

    asyncio.run(run())
