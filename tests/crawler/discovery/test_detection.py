import json
from urllib.request import ProxyHandler, build_opener

import pytest

from crawler.discovery.base import Hit
from crawler.discovery.site_search import IndexFinder, read_index
from crawler.discovery.site_search.base import PAGE, IndexReply
from crawler.discovery.site_search.sitemap import MAX_FROM_ROBOTS, named_in_robots
from crawler.extract.html.page import read_html
from tests.standins.search import application

SITE = "https://example.org"
RSS = '<link rel="alternate" type="application/rss+xml" href="{}">'.format
GENERATOR = '<meta name="generator" content="{}"><link rel="stylesheet" href="../css/a.css">'.format
FORM = '<form action="{}"><input name="{}">{}</form>'.format
WORDPRESS = '<link rel="https://api.w.org/" href="{}">'.format


def requests(markup, questions=("Sea otters?",), url=f"{SITE}/docs/guide/page.html", finder=None):
    page = read_html(f"<html><head>{markup}</head><body><p>Some text.</p>", url)
    return (finder or IndexFinder(questions)).on_page(page)


@pytest.mark.parametrize(
    ("markup", "kind", "path"),
    [
        ('<script src="../_static/documentation_options.js?v=1"></script>', "sphinx", "/docs/searchindex.js"),
        ('<link rel="index" href="../genindex.html">', "sphinx", "/docs/searchindex.js"),
        ('<link rel="index" href="/genindex/">', "sphinx-dirhtml", "/searchindex.js"),
        (
            '<link rel="search" href="/search.html"><link rel=icon href="/_static/a">',
            "sphinx",
            "/searchindex.js",
        ),
        ('<script src="../search/main.js"></script>', "mkdocs", "/docs/search/search_index.json"),
        (
            '<meta name=generator content=mkdocs-1.6><link rel=stylesheet href="../assets/stylesheets/a">',
            "mkdocs",
            "/docs/search/search_index.json",
        ),
        (WORDPRESS("/wp-json/"), "wordpress", "/wp-json/wp/v2/search?per_page=20&search=sea%20otters"),
        (
            WORDPRESS("/?rest_route=/"),
            "wordpress",
            "/?rest_route=/wp/v2/search&per_page=20&search=sea%20otters",
        ),
        (GENERATOR("zensical-0.1"), "json", "/docs/search.json"),
        ('<script src="/assets/js/lunr/lunr-store.js"></script>', "json", "/assets/js/lunr/lunr-store.js"),
        ('<link rel="preload" as="fetch" href="/en/index.json">', "json", "/en/index.json"),
        ('<script>cfg = {"indexURI": "\\/de\\/index.json"}</script>', "json", "/de/index.json"),
        ("<script>Search({json: '../search.json?v=2'})</script>", "json", "/docs/search.json"),
        (GENERATOR("Hugo 0.120.0"), "json", "/docs/index.json"),
        (
            GENERATOR("Jekyll v4") + '<script src="../just-the-docs.js"></script>',
            "json",
            "/docs/assets/js/search-data.json",
        ),
        ('<a href="/en/search/">Find</a>', PAGE, "/en/search/"),
        ("<script>window.$docsify = {basePath: '/md/', homepage: 'start.md'}</script>", PAGE, "/md/start.md"),
        (
            FORM("/find?old=1", "q", '<input type="hidden" name="in" value="a b">'),
            "form",
            "/find?in=a+b&q=sea%20otters",
        ),
        (
            FORM("/suche/", "wort", "") + FORM("/suche/forum/7/", "wort", ""),
            "form",
            "/suche/?wort=sea%20otters",
        ),
        ('<link rel="search" type="application/opensearchdescription+xml" href="/os">', "opensearch", "/os"),
        ('<link rel="sitemap" href="/map">', "sitemap", "/map"),
        ('<a href="/sitemap_index.xml.gz">Map</a>', "sitemap", "/sitemap_index.xml.gz"),
        ('<a href="/llms.txt">For models</a>', "llms.txt", "/llms.txt"),
        ('<link rel="alternate" href="/llms.txt">', "llms.txt", "/llms.txt"),
        (RSS("/comments/feed/") + RSS("/feed/") + RSS("/feed/atom/"), "feed", "/feed/"),
    ],
)
def test_evidence_gives_one_request(markup, kind, path):
    assert [(request.kind, request.url) for request in requests(markup)] == [(kind, SITE + path)]


@pytest.mark.parametrize(
    "markup",
    [
        "",
        '<meta name="generator" content="MediaWiki 1.21.2">',
        '<meta name="generator" content="WordPress 6.5"><link rel="EditURI" href="/xmlrpc.php?rsd">',
        '<link rel="EditURI" href="https://example.net/w/api.php?action=rsd">',
        '<link rel="search" href="/search.html"><link rel="index" href="/index.html">',
        '<link rel="index" href="http://genindex/"><script src="http://_static/doctools.js"></script>',
        '<link rel="stylesheet" href="/assets/stylesheets/a.css">',
        '<link rel="sitemap" href="/sitemap.html"><a href="/pom.xml">a</a>',
        '<link rel=alternate type=application/json href="index.json"><link rel=manifest href="/site.json">',
        '<script>load("/research.json", "/locales/en.json")</script><a href="/docs/api/search/">search()</a>',
        '<form><input name="query"></form>',
        '<form method="post" action="/search"><input name="q"></form>',
        FORM("/subscribe", "q", "") + FORM("/go", "postcode", "") + FORM("/research", "name", ""),
        FORM("/search", "q", '<input type="hidden" name="do" value="save">'),
        FORM("https://example.net/search", "q", ""),
        '<a href="https://example.net/llms.txt">theirs</a>',
        RSS("/?feed=comments-rss2") + RSS("/w/index.php?title=Special:RecentChanges&amp;feed=atom"),
    ],
)
def test_no_request_is_made_without_evidence(markup):
    assert requests(markup) == []


def test_an_index_replaces_the_form_but_an_api_keeps_it_as_a_backup():
    form = FORM("/", "s", "")
    assert [it.kind for it in requests(form + '<link rel="index" href="/genindex.html">')] == ["sphinx"]
    api, backup = requests(form + WORDPRESS("/wp-json/"))
    assert (api.kind, backup.kind) == ("wordpress", "form")
    assert backup.priority < api.priority / 2


def test_a_form_or_feed_that_differs_on_every_page_is_requested_only_a_few_times():
    finder = IndexFinder(["Sea otters?"])
    pages = (
        FORM("/", "q", f'<input type="hidden" name="from" value="{n}">') + RSS(f"/tag/{n}.xml")
        for n in range(40)
    )
    assert len({request.url for markup in pages for request in requests(markup, finder=finder)}) == 5


def test_nothing_is_guessed_once_a_host_has_shown_its_search():
    finder, listed = IndexFinder(["Sea otters?"]), [Hit(f"{SITE}/a/"), Hit(f"{SITE}/search/")]
    sitemap = IndexReply("sitemap", f"{SITE}/sitemap.xml", b"")
    assert [request.url for request in finder.after(sitemap, listed)] == [f"{SITE}/search/"]
    requests(FORM("/", "q", ""), finder=finder)
    assert requests(GENERATOR("Hugo"), finder=finder) == finder.after(sitemap, listed) == []


def test_the_feed_of_one_posts_comments_is_left():
    markup = '<meta property="article:published_time" content="2024-03-05">' + RSS("feed/")
    assert requests(markup, url=f"{SITE}/a-post/") == []


def test_only_the_first_sitemaps_of_robots_txt_are_requested():
    useless = ["ftp://a/b", "nonsense", f"{SITE}/w/rest.php/site/v1/sitemap/0"]
    found = named_in_robots([*useless, *(f"{SITE}/{n // 2}.xml" for n in range(99))], SITE)
    assert [request.url for request in found] == [f"{SITE}/{n}.xml" for n in range(MAX_FROM_ROBOTS)]


def test_a_wiki_is_searched_for_each_question_with_fewer_words_if_need_be(served):
    wiki = served(application([("", "Sea otter", "Otters crack shells."), ("", "Kelp", "A weed.")]))
    questions = ["Do wet otters eat shells?", "What is kelp?"]
    queue = requests('<link rel="EditURI" href="/w/api.php?action=rsd">', questions, wiki + "/wiki/Main")
    found = {}
    for request in queue:
        with build_opener(ProxyHandler({})).open(request.url) as reply:
            result = read_index(IndexReply(request.kind, request.url, reply.read()), questions)
        queue.extend(result.requests)
        found |= {hit.question: hit.url for hit in result.hits}
    assert found == {questions[0]: f"{wiki}/wiki/Sea_otter", questions[1]: f"{wiki}/wiki/Kelp"}
    assert len(queue) == 3


def test_wordpress_results_are_hits_and_loosening_ends():
    questions = ["Sea otters?"]
    (request,) = requests(WORDPRESS("/wp-json/"), questions)
    hits = [{"url": "https://example.net/"}, {"url": f"{SITE}/otters/", "title": "Otters &#8211; a guide"}]
    (hit,) = read_index(IndexReply(request.kind, request.url, json.dumps(hits).encode()), questions).hits
    assert (hit.url, hit.title, hit.question) == (f"{SITE}/otters/", "Otters – a guide", questions[0])
    (looser,) = read_index(IndexReply(request.kind, request.url, b"[]"), questions).requests
    assert looser.url.endswith("&search=otters")
    assert not read_index(IndexReply(looser.kind, looser.url, b"[]"), questions).requests
