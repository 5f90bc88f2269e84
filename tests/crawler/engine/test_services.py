"""What a whole crawl tells sites and outside services, and what it takes from them."""

import pytest
from aiohttp import web

import crawler
from crawler.config.options import DEFAULTS
from crawler.config.secrets import Secrets
from crawler.engine.providers import choose
from tests.loopback import Site
from tests.standins.search import application

QUESTION = "How do otters crack shells?"
ANSWER = "Otters crack shells with a stone that they keep under an arm."
QUICK = {"models": "none", "delay": 0}


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ({}, "research crawler; env@example.org)"),
        ({"contact": "me@example.org"}, "research crawler; me@example.org)"),
        ({"user_agent": "Otter/2"}, "Otter/2 (env@example.org)"),
    ],
)
def test_sites_and_engines_are_told_the_contact(site, served, tmp_path, monkeypatch, options, sent):
    monkeypatch.setenv("FORAGE_CONTACT", "env@example.org")
    site.pages["/"], log = f"<p>{ANSWER}", []
    engine = served(application([(site.url + "/", "Otters", ANSWER)], log=log))
    crawler.crawl(QUESTION, db=tmp_path / "c.db", search=["searxng"], search_url=engine, **QUICK, **options)
    assert all(request.headers["User-Agent"].endswith(sent) for request in (log[0], site.log[-1]))


def test_a_wikis_search_dates_the_last_edit(served, tmp_path):
    wiki = served(application([("", "Enhydra lutris", ANSWER, "2024-05-06T07:08:09Z")]))
    result = crawler.crawl(QUESTION, db=tmp_path / "c.db", search=["wikipedia"], search_url=wiki, **QUICK)
    with crawler.open_crawl(result.db) as crawl:
        [passage] = crawl.passages()
        assert (passage.published, passage.modified) == (None, "2024-05-06")


def test_a_seed_on_wikipedia_turns_its_search_on():
    def engines(seed, **options):
        return choose(
            DEFAULTS | options, {}, None, Secrets({}, {}), private=False, must_search=False, seeds=[seed]
        ).engines

    assert engines("https://de.wikipedia.org/wiki/Otter") == ["wikipedia"]
    assert not engines("https://de.wikipedia.org/wiki/Otter", site_index=False)
    assert not engines("https://de.wikipedia.org.example.org/")


def test_a_sitemap_on_another_host_lists_the_site_that_names_it(site, tmp_path):
    with Site() as store, Site() as stranger:

        async def robots(request):
            return web.Response(text=f"Sitemap: {store.url}/index.xml")

        site.pages |= {"/robots.txt": robots, "/": "<p>Welcome", "/otters": f"<p>{ANSWER}"}
        store.pages["/index.xml"] = (
            f"<sitemapindex><sitemap><loc>{store.url}/1.xml</loc></sitemap></sitemapindex>"
        )
        store.pages["/1.xml"] = f"{site.url}/otters\n{stranger.url}/otters"
        crawler.crawl(QUESTION, [site.url + "/"], db=tmp_path / "c.db", **QUICK)
        assert "/otters" in site.fetched
        assert stranger.log == []
