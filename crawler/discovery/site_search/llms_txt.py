"""llms.txt, a list of pages in lines of the form `- [title](url): notes`."""

import re
from collections.abc import Sequence
from itertools import islice

from crawler.discovery.base import Hit, web_url
from crawler.discovery.payloads import MAX_ENTRIES, label, listing_text
from crawler.discovery.site_search.base import IndexReply, IndexRequest, IndexResult, Source
from crawler.page import Page
from policies.errors import Fault, PageError

KINDS, SOURCE = ["llms.txt"], Source.LISTING

_PRIORITY = 0.6
_ENTRY = re.compile(
    r"""^[ \t]*+(?:(?:[-*+]|\d{1,9}[.)])[ \t]++)?[*_]{0,3}     # a bullet or a number, and emphasis
    \[[*_]{0,3}([^\]\n]*?)[*_]{0,3}\]                           # the title
    \(<?((?:[^\s()<>]|\([^\s()]*+\))++)>?(?:[ ]++"[^"\n]*+")?\)  # the URL, and any tooltip
    [*_ \t:-]*+(.*)                                             # the notes
    """,
    re.M | re.X,
)


def detect(page: Page, questions: Sequence[str]) -> list[IndexRequest]:
    linked = {
        link.url
        for links in (page.head_links, page.links)
        for link in links
        if link.url.endswith("/llms.txt")
    }
    return [IndexRequest(url, "llms.txt", _PRIORITY) for url in sorted(linked)]


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    entries = islice(_ENTRY.finditer(listing_text(reply.body, reply.content_type)), MAX_ENTRIES)
    hits = [Hit(url, label(it[1]), label(it[3])) for it in entries if (url := web_url(it[2], reply.url))]
    if not hits:
        raise PageError(Fault.UNFIT, "not an llms.txt: it lists no page")
    return IndexResult(hits)
