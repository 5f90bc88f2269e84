"""RSS and Atom feeds. Many hold whole articles, so a feed is searched like an index."""

import re
from collections.abc import Iterator, Sequence

from crawler.discovery.base import web_url
from crawler.discovery.payloads import (
    evidence,
    has_root,
    label,
    listing_text,
    without_markup,
    xml_records,
)
from crawler.discovery.site_search import full_text
from crawler.discovery.site_search.base import IndexReply, IndexRequest, IndexResult, Source
from crawler.discovery.site_search.full_text import Document
from crawler.page import FEED_TYPES, Page
from policies import urls
from policies.errors import Fault, PageError

KINDS, SOURCE = ["feed"], Source.FULL_TEXT

_PRIORITY = 0.25
_TEXT_FIELDS = ("summary", "description", "content", "encoded")  # the last is RSS's content:encoded
_NO_ARTICLES = re.compile(r"comments?(?![a-z])|feed=atom$|feedrecentchanges|/commits/", re.I)


def detect(page: Page, questions: Sequence[str]) -> Iterator[IndexRequest]:
    """Take a page's first feed of articles, on any host. The rest are in another format, or narrower."""
    for rel, url, media_type, *_ in page.head_links:
        if media_type in FEED_TYPES and rel == "alternate" and not _NO_ARTICLES.search(url):
            comments_of_a_post = page.published and url == page.url + "feed/" and page.url.count("/") > 3
            if not comments_of_a_post:
                yield IndexRequest(url, "feed", _PRIORITY, site=urls.key(page.url).origin + "/")
                return


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    return IndexResult(
        full_text.search(list(_entries(listing_text(reply.body, reply.content_type), reply.url)), questions)
    )


def _entries(text: str, feed_url: str) -> Iterator[Document]:
    """Yield a feed's entries. They may lie on other sites, as links may."""
    if not has_root(text, "rss|feed|RDF"):
        raise PageError(Fault.UNFIT, "not a sitemap, nor an RSS or Atom feed")
    for _, fields in xml_records(text, "item", "entry"):
        permalink = guid if (guid := fields.get("guid", "")).startswith("http") else None
        if url := web_url(fields.get("href") or fields.get("link") or permalink, feed_url):
            published = fields.get("published") or fields.get("pubDate") or fields.get("date")
            date = evidence(published, "feed", "published") or evidence(
                fields.get("updated"), "feed", "modified"
            )
            body = max((fields.get(name, "") for name in _TEXT_FIELDS), key=len)
            yield Document(url, label(without_markup(fields.get("title"))), without_markup(body), date)
