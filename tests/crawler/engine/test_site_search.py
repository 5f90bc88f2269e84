"""Crawls that reach a page with no link to it, through the site's own search or index."""

import json

import crawler
from tests.crawler.engine.sites import QUESTION, QUICK, crawl, fact, page, reply, sources
from tests.standins.search import application

FORM = '<form action="/find"><input name="q"></form>'
ASKED = "/find?q=sea%20otters%20keep%20warm"
RESULTS = '<main><h1>Results</h1><p><a href="/hidden">Sea otters</a></p></main>'
INDEX = json.dumps([{"url": "/hidden", "title": "Fur", "content": fact("hidden")}])
HIDDEN = {"/hidden": page(fact("hidden"))}


def test_the_search_form_is_submitted_and_no_other(file, site):
    others = '<form action="/subscribe"><input name="q"></form><form action="/go"><input name="zip"></form>'
    site.pages = {"/": page("Welcome.") + others + FORM, ASKED: RESULTS} | HIDDEN
    assert sources(crawl(file, site)) == ["/hidden"]
    assert site.fetched == ["/", ASKED, "/hidden"]


def test_robots_txt_holds_for_a_search_form(file, site):
    site.pages = {"/": page("Welcome.") + FORM, "/robots.txt": reply(body="User-agent: *\nDisallow: /find")}
    crawl(file, site)
    assert site.fetched == ["/"]


def test_a_form_with_a_nonce_is_not_submitted(file, site):
    site.pages = {
        "/": FORM.replace("</form>", '<input type="hidden" name="_wpnonce" value="1a2b3c4d5e"></form>')
    }
    site.pages["/"] += page("Welcome.")
    crawl(file, site)
    assert site.fetched == ["/"]


def test_a_sitemap_leads_to_the_search_page_and_that_to_the_index(file, site):
    site.pages = HIDDEN | {
        "/": page("Welcome.", "/sitemap.xml"),
        "/sitemap.xml": "<urlset><url><loc>/search/</loc></url></urlset>",
        "/search/": page("Type a word.", head='<link rel="preload" href="index.json">'),
        "/search/index.json": INDEX,
    }
    assert sources(crawl(file, site)) == ["/hidden"]


def test_a_wrong_guess_costs_one_fetch(file, site):
    hugo = '<meta name="generator" content="Hugo 0.120.0">'
    site.pages = {"/": page("Welcome.", "/a", head=hugo), "/a": page(fact("a"), head=hugo)}
    result = crawl(file, site)
    assert (sources(result), result.status.obstacle) == (["/a"], None)
    assert sorted(site.fetched) == ["/", "/a", "/index.json"]


def test_docsify_is_read_without_a_browser(file, site):
    site.pages = {
        "/": '<div id="app"></div><script>window.$docsify = {loadSidebar: true}</script>',
        "/_sidebar.md": "- [Otters](/guide/otters)",
        "/README.md": reply(body=f"# Home\n\n{fact('home')}", content_type="text/markdown"),
        "/guide/otters.md": reply(body=f"# Otters\n\n{fact('otters')}", content_type="text/markdown"),
    }
    assert sources(crawl(file, site)) == ["/README.md", "/guide/otters.md"]


def test_tavily_starts_a_crawl_without_a_key(file, site, served, monkeypatch):
    monkeypatch.delenv("TAVILY_API_KEY", raising=False)
    site.pages = HIDDEN
    url = served(application([(site.url + "/hidden", "Sea otters", "They keep warm.")]))
    assert sources(crawler.crawl(QUESTION, db=file, search=["tavily"], search_url=url, **QUICK)) == [
        "/hidden"
    ]
