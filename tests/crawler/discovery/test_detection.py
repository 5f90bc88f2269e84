import json
from urllib.request import ProxyHandler, build_opener

import pytest

from crawler.discovery.site_search import read_index, requests_for
from crawler.discovery.site_search.base import IndexReply
from crawler.discovery.site_search.sitemap import MAX_FROM_ROBOTS, named_in_robots
from crawler.extract.html.page import read_html
from tests.standins.search import application

SITE = "https://example.org"
RSS = '<link rel="alternate" type="application/rss+xml" href="{}">'.format
WORDPRESS = '<link rel="https://api.w.org/" href="{}">'.format


def requests(markup, questions=("Sea otters?",), url=f"{SITE}/docs/guide/page.html"):
    return requests_for(read_html(f"<html><head>{markup}</head><body><p>Some text.</p>", url), questions)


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
        '<a href="https://example.net/llms.txt">theirs</a>',
        RSS("/?feed=comments-rss2") + RSS("/w/index.php?title=Special:RecentChanges&amp;feed=atom"),
    ],
)
def test_no_request_is_made_on_a_guess(markup):
    assert requests(markup) == []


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
