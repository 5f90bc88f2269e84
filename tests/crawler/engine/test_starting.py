"""Search engines, and what a site says that it has."""

import gzip

import pytest
from aiohttp import web

import crawler
from tests.crawler.engine.sites import QUESTION, Notices, crawl, fact, hub, page, records, reply, sources
from tests.standins import models, search

GAP = "What do walruses eat?"


def sitemap(*urls, index=False):
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{inner}><loc>{url}</loc></{inner}>" for url in urls)
    return f'<{outer} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{outer}>'.encode()


def with_sitemaps(site, children, rules=""):
    index = sitemap(*(site.url + path for path in children), index=True)
    site.pages |= children | {
        "/": page("Welcome."),
        "/robots.txt": reply(body=f"User-agent: *\n{rules}\nSitemap: {site.url}/index.xml"),
        "/index.xml": reply(body=index, content_type="application/xml"),
    }


@pytest.fixture
def engine(served, site):
    site.pages = {"/found": page(fact("found")), "/walrus": page(fact("walrus", "Walruses eat clams"))}
    documents = [(site.url + "/found", "Otters", fact("found")), (site.url + "/walrus", "Walruses eat", "")]
    return served(search.application(documents))


@pytest.mark.parametrize("name", ["jina", "searxng", "wikipedia"])
def test_a_crawl_without_seeds_starts_from_a_search(file, engine, name, monkeypatch):
    monkeypatch.setenv("JINA_API_KEY", "key")
    result = crawl(file, search=[name], search_url=engine, reader="direct")
    assert [it.text.endswith(fact("found")) for it in result.passages] == [True]
    assert result.status.tokens == (search.JINA_TOKENS if name == "jina" else 0)


def test_engines_add_up_and_are_asked_once_for_each_question(db, site, engine, monkeypatch):
    monkeypatch.setenv("JINA_API_KEY", "key")
    both = {"search": ["searxng", "jina"], "search_url": [engine, engine], "reader": "direct"}
    crawl(db, **both)
    assert site.fetched == ["/found"]
    with crawler.open_crawl(db) as stored:
        assert {part.name: part.value for part in stored.explain(site.url + "/found").parts}["frequency"] > 0
    result = crawl(db, also=[GAP], **both)
    assert {it.question: it.url for it in result.passages}[GAP] == site.url + "/walrus"
    assert result.status.tokens == 2 * search.JINA_TOKENS


def test_a_search_that_finds_nothing_says_what_to_try(file, served):
    with pytest.raises(crawler.RunError, match="Try fewer or other words"):
        crawl(file, search=["searxng"], search_url=served(search.application([])))


def test_the_paid_route_finds_the_same_answers_and_counts_every_token(
    file, site, reader, served, monkeypatch
):
    monkeypatch.setenv("JINA_API_KEY", models.KEY)
    site.pages = hub(2) | {
        "/p0": page("Sea otters keep warm with the densest fur of any animal, which traps air.")
    }
    service = models.application()
    result = crawl(file, site, models="jina", models_url=served(service), reader_url=reader.url)
    assert result.passages[0].url == site.url + "/p0"
    assert result.status.tokens == reader.tokens + service[models.LEDGER].tokens.total()


def test_sitemaps_are_told_by_their_bytes_and_a_broken_one_is_reported(file, site, route):
    listed = [sitemap(f"{site.url}/p{number}") for number in range(3)]
    site.pages = hub(3)
    children = {
        "/a.xml.gz": reply(body=gzip.compress(listed[0])),
        "/b.xml.gz": reply(body=gzip.compress(gzip.compress(listed[1])), Content_Encoding="gzip"),
        "/c.xml.gz": reply(body=listed[2]),
        "/d.xml.gz": reply(body=b"\x1f\x8b broken"),
        "/e.xml": reply(body=listed[0]),
    }
    with_sitemaps(site, children, "Disallow: /e.xml")
    result = crawl(file, site, **route)
    assert sources(result) == ["/p0", "/p1", "/p2"]
    assert [records(file, site)[path].state for path in ("/d.xml.gz", "/e.xml")] == ["failed", "skipped"]
    assert result.status.pages == 9


def test_no_site_index_asks_for_none(file, site):
    with_sitemaps(site, {})
    site.pages["/"] = page("", "/p0", head='<link rel="alternate" type="application/rss+xml" href="/feed">')
    crawl(file, site, site_index=False)
    assert site.fetched == ["/", "/p0"]


def test_a_feed_leads_to_its_articles_with_their_dates(file, site):
    item = f"<item><link>{site.url}/p0</link><pubDate>Tue, 04 Jun 2024 10:00:00 GMT</pubDate></item>"
    site.pages = hub(1) | {
        "/": page("", head='<link rel="alternate" type="application/rss+xml" href="/feed">'),
        "/feed": reply(body=f"<rss><channel>{item}</channel></rss>"),
    }
    assert [(it.published, it.published_source) for it in crawl(file, site).passages] == [
        ("2024-06-04", "feed")
    ]


def test_sitemaps_get_only_a_share_of_the_budget_until_it_is_raised(db, site):
    site.pages = {"*": page("Nothing here.")}
    children = {
        f"/s{n}.xml": reply(body=sitemap(*(f"{site.url}/page-{n}-{m}" for m in range(9)))) for n in range(12)
    }
    with_sitemaps(site, children)
    crawl(db, site, max_pages=10)
    assert sum(path.endswith(".xml") for path in site.fetched) == 2
    crawler.resume(db, max_pages=200)
    assert set(children) <= set(site.fetched)


def test_a_gap_question_rereads_promising_pages_and_gets_its_own_passages(db, site):
    site.pages = hub(6, "/walruses") | {"/walruses": page(fact("walrus", "Walruses eat clams"))}
    before = {it.id for it in crawl(db, site, max_pages=8).passages}
    result = crawler.resume(db, also=[GAP], max_pages=12, on_event=(notices := Notices()))
    assert notices.mention("Queued 2 promising pages")
    assert [it.url for it in result.passages if it.question == GAP] == [site.url + "/walruses"]
    assert {it.id for it in result.passages if it.question == QUESTION} == before


def test_a_site_search_is_asked_a_question_added_later(file, site):
    async def site_search(request):
        path = "/hidden" if "walrus" in request.query.get("search", "") else "/p0"
        return web.json_response([{"url": site.url + path, "title": "A post"}])

    site.pages = hub(6) | {"*": site_search, "/hidden": page(fact("walrus", "Walruses eat clams"))}
    site.pages["/"] = page("", "/p1", "/p2", head='<link rel="https://api.w.org/" href="/wp-json/">')
    spent = crawl(file, site).status.pages
    assert "/hidden" in sources(crawler.resume(file, also=[GAP], max_pages=spent + 6))
