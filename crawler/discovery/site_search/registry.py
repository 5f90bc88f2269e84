"""Asking a site what it has. Each probe costs a fetch, so none is made on a guess."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from crawler.discovery.base import IndexRequest, IndexResult, same_site, web_url
from crawler.discovery.keywords import queries_for
from crawler.discovery.payloads import listing_text
from crawler.discovery.site_search import listings
from crawler.discovery.site_search.endpoints import (
    MEDIAWIKI,
    WORDPRESS,
    Endpoint,
    mediawiki_stem,
    wordpress_stem,
)
from crawler.discovery.site_search.mkdocs import read_mkdocs
from crawler.discovery.site_search.sphinx import read_sphinx
from crawler.page import HeadLink, Page

# Kinds whose one URL gives other leads for another question.
ASKS_QUESTION = frozenset({"sphinx", "sphinx-dirhtml", "mkdocs"})

MAX_SITEMAPS_FROM_ROBOTS = 5

# An index knows every page's words; a listing knows titles at best.
_INDEX_PRIORITY = 0.95
_ENDPOINT_PRIORITY = 0.85
_LLMS_TXT_PRIORITY = 0.6
_SITEMAP_PRIORITY = 0.4
_FEED_PRIORITY = 0.25

_LISTING_ENDINGS = ("/llms.txt", ".xml", ".xml.gz", "/sitemap.txt")
_SITEMAP_NAME = re.compile(r"/(?:wp-)?sitemap[\w-]{0,40}\.(?:xml|xml\.gz|txt)$")
_WIKI_SITEMAP = "/rest.php/site/v1/sitemap/"  # Wikipedia's: millions of pages, and only for search engines
_FEED_TYPES = frozenset({"application/rss+xml", "application/atom+xml", "application/rdf+xml"})
_NO_ARTICLES_FEED = re.compile(r"comments?(?![a-z])|feed=atom$|feedrecentchanges|/commits/", re.I)
_SPHINX_SCRIPTS = ("/_static/documentation_options.js", "/_static/doctools.js")
_MKDOCS_ASSET = re.compile(
    r"/(?:assets/(?:stylesheets|javascripts)/|css/(?:theme|base)\.css|search/main\.js)"
)


def probes_for(page: Page, questions: Sequence[str]) -> list[IndexRequest]:
    """The probes that a page gives evidence for. The frontier drops those that it has already."""
    probes = [*_indexes(page), *_endpoints(page, questions), *_listings(page)]
    return [*(probe for probe in probes if same_site(probe.url, page.url)), *_feed(page)]


def probes_from_robots(sitemap_urls: Iterable[str], site: str) -> list[IndexRequest]:
    """The first few sitemaps that the robots.txt of `site` names. Some name hundreds."""
    named = (url for text in sitemap_urls if "://" in text and (url := web_url(text, site)))
    first = [url for url in dict.fromkeys(named) if _WIKI_SITEMAP not in url][:MAX_SITEMAPS_FROM_ROBOTS]
    return [
        IndexRequest(url, "sitemap", _SITEMAP_PRIORITY / (1 + rank / 2), site)
        for rank, url in enumerate(first)
    ]


def read_probe(
    kind: str, url: str, body: bytes, headers: Mapping[str, str], questions: Sequence[str], site: str = ""
) -> IndexResult:
    """What the reply to a probe names. It blocks, and raises `PageError` if the reply is broken."""
    content_type = headers.get("content-type", "")
    match kind:
        case "sphinx" | "sphinx-dirhtml":
            return read_sphinx(url, body, questions, dirhtml=kind == "sphinx-dirhtml")
        case "mkdocs":
            return read_mkdocs(url, body, questions)
        case "mediawiki":
            return MEDIAWIKI.read(url, body, questions)
        case "wordpress":
            return WORDPRESS.read(url, body, questions)
        case "sitemap":
            return listings.read_sitemap(url, listing_text(body, content_type), questions, site)
        case "feed":
            return listings.read_feed(url, listing_text(body, content_type))
        case "llms.txt":
            return listings.read_llms_txt(url, listing_text(body, content_type))
    raise ValueError(f"no probe is of the kind {kind!r}")


def _indexes(page: Page) -> Iterator[IndexRequest]:
    if found := _sphinx_root(page.head_links):
        yield IndexRequest(found[0] + "/searchindex.js", found[1], _INDEX_PRIORITY)
    elif root := _mkdocs_root(page):
        yield IndexRequest(root + "/search/search_index.json", "mkdocs", _INDEX_PRIORITY)


def _sphinx_root(head_links: Sequence[HeadLink]) -> tuple[str, str] | None:
    """Where a Sphinx build begins, and its kind. Links come first: a Reader's page has no scripts."""
    for rel, url, _ in head_links:
        if rel in ("index", "search"):
            root, _, name = url.removesuffix("/").rpartition("/")
            if name.removesuffix(".html") == "genindex" or (
                name in ("search", "search.html")
                and any(f"{root}/_static/" in link.url for link in head_links)
            ):
                return (
                    (root, "sphinx-dirhtml" if url.endswith("/") else "sphinx")
                    if root.count("/") > 1
                    else None
                )
    for rel, url, _ in head_links:
        if rel == "script" and url.partition("?")[0].endswith(_SPHINX_SCRIPTS):
            root = url.partition("?")[0].rpartition("/_static/")[0]
            return (root, "sphinx") if root.count("/") > 1 else None
    return None


def _mkdocs_root(page: Page) -> str | None:
    """The Material theme names its generator; the built-in themes show only the search plugin's script."""
    named = page.generator.lower().startswith("mkdocs")
    for link in page.head_links:
        if named or link.url.endswith("/search/main.js"):
            asset = _MKDOCS_ASSET.search(link.url, len("https://"))
            if asset and page.url.startswith(root := link.url[: asset.start()]):
                return root
    # Jina Reader passes on neither stylesheets nor scripts. The icon lies under the root, as the page does.
    for link in page.head_links:
        if named and "icon" in link.rel.split() and same_site(link.url, page.url):
            root = link.url
            while root.count("/") > 2 and not page.url.startswith(root + "/"):
                root = root.rpartition("/")[0]
            return root
    return None


def _endpoints(page: Page, questions: Sequence[str]) -> Iterator[IndexRequest]:
    """A generator's name is not enough: a static copy of a wiki keeps that, and loses these links."""
    for rel, url, _ in page.head_links:
        if url.endswith("api.php?action=rsd") and rel.lower() == "edituri":
            yield from _searches(MEDIAWIKI, mediawiki_stem(url), questions)
        elif rel == "https://api.w.org/":
            yield from _searches(WORDPRESS, wordpress_stem(url), questions)


def _searches(endpoint: Endpoint, stem: str, questions: Sequence[str]) -> Iterator[IndexRequest]:
    for question in questions:
        if queries := queries_for(question):
            yield IndexRequest(endpoint.request(stem, queries[0]), endpoint.kind, _ENDPOINT_PRIORITY)


def _listings(page: Page) -> Iterator[IndexRequest]:
    declared = {link.url for link in page.head_links if link.rel == "sitemap" and ".htm" not in link.url}
    linked = [
        link.url
        for links in (page.head_links, page.links)
        for link in links
        if link.url.endswith(_LISTING_ENDINGS)
    ]
    for url in dict.fromkeys([*sorted(declared), *linked]):
        if url.endswith("/llms.txt"):
            yield IndexRequest(url, "llms.txt", _LLMS_TXT_PRIORITY)
        elif url in declared or _SITEMAP_NAME.search(url):
            yield IndexRequest(url, "sitemap", _SITEMAP_PRIORITY)


def _feed(page: Page) -> Iterator[IndexRequest]:
    """Only the first: the rest are the same in another format, or narrower."""
    for rel, url, media_type in page.head_links:
        if media_type in _FEED_TYPES and rel == "alternate" and not _NO_ARTICLES_FEED.search(url):
            comments_of_a_post = page.published and url == page.url + "feed/" and page.url.count("/") > 3
            if not comments_of_a_post:
                yield IndexRequest(url, "feed", _FEED_PRIORITY)
                return
