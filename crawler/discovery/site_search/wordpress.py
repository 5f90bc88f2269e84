"""WordPress's search API."""

from collections.abc import Iterator, Sequence

from crawler.discovery.base import MAX_HITS, Hit, own_url
from crawler.discovery.payloads import (
    json_value,
    label,
    objects_in,
    without_markup,
)
from crawler.discovery.site_search import endpoint
from crawler.discovery.site_search.base import IndexReply, IndexRequest, IndexResult, Source
from crawler.page import Page
from policies.errors import Fault, PageError

KINDS, SOURCE = ["wordpress"], Source.ENDPOINT


def detect(page: Page, questions: Sequence[str]) -> Iterator[IndexRequest]:
    """Go by the link to the API's root: `/wp-json/`, or `/?rest_route=/` on a site without pretty links."""
    for rel, root, *_ in page.head_links:
        if rel == "https://api.w.org/":
            stem = f"{root.rstrip('/')}/wp/v2/search{'&' if '?' in root else '?'}per_page={MAX_HITS}&search="
            yield from endpoint.requests("wordpress", stem, questions)


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    if not isinstance(results := json_value(reply.body), list):
        raise PageError(Fault.UNFIT, "not the reply of a WordPress search")
    hits = [
        Hit(url, label(without_markup(result.get("title"))))
        for result in objects_in(results)[:MAX_HITS]
        if (url := own_url(result.get("url"), reply.url))
    ]
    return endpoint.result(reply, hits, questions)
