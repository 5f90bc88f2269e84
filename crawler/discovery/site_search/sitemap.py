"""Sitemaps, in every form that the protocol allows: XML, an index, a feed, or one URL a line."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from crawler.discovery.base import Hit, own_url, web_url
from crawler.discovery.payloads import (
    MAX_ENTRIES,
    evidence,
    has_root,
    listing_text,
    xml_records,
)
from crawler.discovery.site_search import feed
from crawler.discovery.site_search.base import IndexReply, IndexRequest, IndexResult, Source
from crawler.page import Page
from policies.errors import Fault, PageError
from policies.text.query import query_for

KINDS, SOURCE = ["sitemap"], Source.LISTING
MAX_FROM_ROBOTS = 5
MAX_CHILDREN = 20

_PRIORITY = 0.4
_MATCHING_CHILD_PRIORITY, _LESSER_PRIORITY = 0.6, 0.15
_CHILD_DECAY = 0.85
_ENDINGS = (".xml", ".xml.gz", "/sitemap.txt")  # far quicker to test on every link than the name
_NAME = re.compile(r"/(?:wp-)?sitemap[\w-]{0,40}\.(?:xml|xml\.gz|txt)$")
_WIKIPEDIAS = "/rest.php/site/v1/sitemap/"  # millions of pages, and served only to search engines
_NO_ARTICLES = re.compile(
    r"(?<![a-z])(?:tag|categor(?:y|ie)|author|user|attachment|image|video|taxonomie)s?(?![a-z])"
)


def detect(page: Page, questions: Sequence[str]) -> list[IndexRequest]:
    """Take those that a page declares, and links with a sitemap's usual name."""
    declared = [link.url for link in page.head_links if link.rel == "sitemap" and ".htm" not in link.url]
    linked = (link.url for links in (page.head_links, page.links) for link in links)
    named = [url for url in linked if url.endswith(_ENDINGS) and _NAME.search(url)]
    return [IndexRequest(url, "sitemap", _PRIORITY) for url in dict.fromkeys(declared + named)]


def named_in_robots(sitemap_urls: Sequence[str], site: str) -> list[IndexRequest]:
    """Return requests for the first few sitemaps that the robots.txt of `site` names. Some name hundreds."""
    named = (url for text in sitemap_urls if "://" in text and (url := web_url(text, site)))
    first = [url for url in dict.fromkeys(named) if _WIKIPEDIAS not in url][:MAX_FROM_ROBOTS]
    return [
        IndexRequest(url, "sitemap", _PRIORITY / (1 + place / 2), site) for place, url in enumerate(first)
    ]


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    """Keep the pages of the sitemap's own site, and of the site whose robots.txt names it."""
    text = listing_text(reply.body, reply.content_type)
    own = partial(own_url, base=reply.url, site=reply.site)
    if not text.startswith("<"):
        return IndexResult([Hit(url) for line in _listed_urls(text) if (url := own(line))])
    if not has_root(text, "urlset|sitemapindex"):
        return IndexResult([hit for hit in feed.read(reply, questions).hits if own(hit.url)])
    found: dict[str, list[Hit]] = {"url": [], "sitemap": []}
    for name, fields in xml_records(text, *found):
        if url := own(fields.get("loc")):
            found[name].append(Hit(url, date=evidence(fields.get("lastmod"), "sitemap", "modified")))
    return IndexResult(found["url"], list(_child_requests(found["sitemap"], questions, reply.site)))


def _listed_urls(text: str) -> list[str]:
    lines = (line.strip() for line in io.StringIO(text, newline=None))
    if listed := list(islice((it for it in lines if it.startswith(("http://", "https://"))), MAX_ENTRIES)):
        return listed
    raise PageError(Fault.UNFIT, "not a sitemap")


def _child_requests(children: list[Hit], questions: Sequence[str], site: str) -> Iterator[IndexRequest]:
    """Yield the best few: those named for the question, then those of articles, the newest first."""

    def merit(child: Hit) -> tuple[int, bool, str]:
        path = child.url.split("/", 3)[3].lower()
        matches = sum(query_for(question).mask(path).bit_count() for question in questions)
        return matches, not _NO_ARTICLES.search(path), child.date.value if child.date else ""

    for place, child in enumerate(sorted(children, key=merit, reverse=True)[:MAX_CHILDREN]):
        matches, has_articles, _ = merit(child)
        priority = _MATCHING_CHILD_PRIORITY if matches else _PRIORITY if has_articles else _LESSER_PRIORITY
        yield IndexRequest(child.url, "sitemap", priority * _CHILD_DECAY**place, site)
