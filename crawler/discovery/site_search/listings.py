"""Lists of a site's pages that know nothing of the question: sitemaps, feeds and llms.txt."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from crawler.discovery.base import Hit, IndexRequest, IndexResult, own_url, web_url
from crawler.discovery.payloads import evidence, label, without_markup, xml_records
from policies.errors import Fault, PageError
from policies.text.query import query_for

MAX_ENTRIES = 50_000  # the sitemap protocol's own limit
MAX_CHILD_SITEMAPS = 20

_CHILD_PRIORITY = 0.4
_MATCHING_CHILD_PRIORITY = 0.6
_CHILD_DECAY = 0.85
_NO_ARTICLES = re.compile(
    r"(?<![a-z])(?:tag|categor(?:y|ie)|author|user|attachment|image|video|taxonomie)s?(?![a-z])"
)
_SITEMAP_ROOT = re.compile(r"<(?:\w+:)?(?:urlset|sitemapindex)\b")
_FEED_ROOT = re.compile(r"<(?:\w+:)?(?:rss|feed|RDF)\b")
_ROOT_WITHIN_CHARS = 4000
_LLMS_ENTRY = re.compile(
    r"""^[ \t]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?[*_]{0,3}     # a bullet or a number, and emphasis
    \[[*_]{0,3}([^\]\n]*?)[*_]{0,3}\]                           # the title
    \(<?((?:[^\s()<>]|\([^\s()]*+\))++)>?(?:[ ]++"[^"\n]*+")?\)  # the URL, and any tooltip
    [*_ \t:-]*+(.*)                                             # the notes
    """,
    re.M | re.X,
)


def read_sitemap(url: str, text: str, questions: Sequence[str], site: str = "") -> IndexResult:
    """A sitemap in any form that the protocol allows: XML, an index, a feed, or one URL a line.

    It may list its own site's pages, and those of the `site` whose robots.txt names it.
    """
    if not text.startswith("<"):
        return _read_url_list(url, text, site)
    if not _SITEMAP_ROOT.search(text, 0, _ROOT_WITHIN_CHARS):
        if not _FEED_ROOT.search(text, 0, _ROOT_WITHIN_CHARS):
            raise PageError(Fault.UNFIT, "not a sitemap")
        return IndexResult([lead for lead in read_feed(url, text).leads if own_url(lead.url, url, site)])
    pages: list[Hit] = []
    children: list[Hit] = []
    for name, fields in islice(xml_records(text, frozenset({"url", "sitemap"})), MAX_ENTRIES):
        if found := own_url(fields.get("loc"), url, site):
            lead = Hit(found, date=evidence(fields.get("lastmod"), "sitemap", "modified"))
            (pages if name == "url" else children).append(lead)
    return IndexResult(pages, list(_child_probes(children, questions, site)))


def read_feed(url: str, text: str) -> IndexResult:
    """RSS or Atom. Entries may lie on other sites, as links may: many feeds are hosted elsewhere."""
    if not _FEED_ROOT.search(text, 0, _ROOT_WITHIN_CHARS):
        raise PageError(Fault.UNFIT, "not an RSS or Atom feed")
    leads = []
    for _, fields in islice(xml_records(text, frozenset({"item", "entry"})), MAX_ENTRIES):
        permalink = guid if (guid := fields.get("guid", "")).startswith("http") else None
        if found := web_url(fields.get("href") or fields.get("link") or permalink, url):
            published = fields.get("published") or fields.get("pubDate") or fields.get("date")
            date = evidence(published, "feed", "published") or evidence(
                fields.get("updated"), "feed", "modified"
            )
            summary = fields.get("summary") or fields.get("description") or fields.get("content")
            leads.append(
                Hit(found, label(without_markup(fields.get("title"))), label(without_markup(summary)), date)
            )
    return IndexResult(leads)


def read_llms_txt(url: str, text: str) -> IndexResult:
    """The `- [title](url): notes` lines of an llms.txt."""
    entries = islice(_LLMS_ENTRY.finditer(text), MAX_ENTRIES)
    leads = [
        Hit(found, label(entry[1]), label(entry[3])) for entry in entries if (found := web_url(entry[2], url))
    ]
    if not leads:
        raise PageError(Fault.UNFIT, "not an llms.txt: it lists no page")
    return IndexResult(leads)


def _read_url_list(url: str, text: str, site: str) -> IndexResult:
    lines = (line.strip() for line in io.StringIO(text, newline=None))
    listed = list(islice((line for line in lines if line.startswith(("http://", "https://"))), MAX_ENTRIES))
    if not listed:
        raise PageError(Fault.UNFIT, "not a sitemap")
    return IndexResult([Hit(found) for line in listed if (found := own_url(line, url, site))])


def _child_probes(children: list[Hit], questions: Sequence[str], site: str) -> Iterator[IndexRequest]:
    """Each costs a fetch, so: those named for the question, then those of articles, the newest first."""

    def promise(child: Hit) -> tuple[int, bool, str]:
        path = child.url.split("/", 3)[3].lower()
        matches = sum(query_for(question).mask(path).bit_count() for question in questions)
        return matches, not _NO_ARTICLES.search(path), child.date.value if child.date else ""

    for rank, child in enumerate(sorted(children, key=promise, reverse=True)[:MAX_CHILD_SITEMAPS]):
        priority = _MATCHING_CHILD_PRIORITY if promise(child)[0] else _CHILD_PRIORITY
        yield IndexRequest(child.url, "sitemap", priority * _CHILD_DECAY**rank, site)
