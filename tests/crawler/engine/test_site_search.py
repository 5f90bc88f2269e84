"""Crawls that reach a page with no link to it, through the site's own search or index."""

import json

import crawler
from tests.crawler.engine.sites import QUESTION, QUICK, crawl, fact, page, redirect, reply, sources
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


def test_a_search_that_redirects_to_its_one_result_has_that_page_read(file, site):
    site.pages = {"/": page("Welcome.") + FORM, ASKED: redirect("/hidden")} | HIDDEN
    assert sources(crawl(file, site)) == ["/hidden"]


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
    assert sources(crawl(file, site, render="never")) == ["/README.md", "/guide/otters.md"]


def test_tavily_starts_a_crawl_without_a_key(file, site, served, monkeypatch):
    monkeypatch.delenv("TAVILY_API_KEY", raising=False)
    site.pages = HIDDEN
    url = served(application([(site.url + "/hidden", "Sea otters", "They keep warm.")]))
    assert sources(crawler.crawl(QUESTION, db=file, search=["tavily"], search_url=url, **QUICK)) == [
        "/hidden"
    ]


def test_a_stalled_crawl_searches_the_site_again_with_other_words(file, site):
    dull = {f"/{n}": page(f"Otters, note {n}: " + fact(n, "The harbour is busy")) for n in range(30)}
    listing = "".join(f'<p><a href="{path}">Sea otters keep warm</a></p>' for path in dull)
    site.pages = HIDDEN | dull | {"/": page("Welcome.") + FORM, "*": RESULTS}
    site.pages[ASKED] = f"<main><h1>Results</h1>{listing}</main>"
    crawl(file, site, max_pages=30)
    assert any(path.startswith("/find") and path != ASKED for path in site.fetched[:15])
    assert "/hidden" in site.fetched


def test_an_engine_is_asked_for_the_name_that_no_passage_mentions_and_only_once(file, site, served):
    site.pages = {"/a": page(fact("a")), "/b": page(fact("b", "Sea otters in Kamchatka keep warm"))}
    found = [(site.url + "/a", "Sea otters keep warm in Kamchatka"), (site.url + "/b", "Kamchatka")]
    log, question = [], "How do sea otters keep warm in Kamchatka?"
    options = {"search": ["searxng"], "search_url": served(application(found, log=log))} | QUICK
    for _ in range(2):
        assert sources(crawler.crawl(question, db=file, **options)) == ["/a", "/b"]
    queries = [asked.query for asked in log]
    assert queries[:2] == [question, "Kamchatka"]
    assert queries.count("Kamchatka") == 1


def test_each_part_of_a_question_is_searched_for_apart(file, site):
    site.pages = {"/": page("Welcome.") + FORM, "*": RESULTS}
    question = "How do sea otters keep warm, and where does giant kelp grow?"
    crawler.crawl(question, [site.url], db=file, max_pages=5, **QUICK)
    assert {ASKED, "/find?q=giant%20kelp%20grow"} <= set(site.fetched)
