"""MediaWiki's search API."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote, urlencode

from crawler.discovery.base import MAX_HITS, Hit, own_url
from crawler.discovery.payloads import (
    evidence,
    json_value,
    label,
    objects_in,
    without_markup,
)
from crawler.discovery.site_search import endpoint
from crawler.discovery.site_search.base import IndexReply, IndexRequest, IndexResult, Source
from crawler.page import Page
from policies.errors import Fault, PageError

KINDS, SOURCE = ["mediawiki"], Source.ENDPOINT

_FIELDS = {
    "action": "query",
    "format": "json",
    "meta": "siteinfo",  # results carry no URL, and this says where the wiki keeps its pages
    "list": "search",
    "srwhat": "text",  # or the built-in search looks at titles alone
    "srlimit": MAX_HITS,
    "srsearch": "",
}


def detect(page: Page, questions: Sequence[str]) -> Iterator[IndexRequest]:
    """Go by the link to the API. A static copy of a wiki loses that, and keeps its generator's name."""
    for rel, url, *_ in page.head_links:
        if rel == "edituri" and url.endswith("api.php?action=rsd"):
            yield from endpoint.requests("mediawiki", stem(url), questions)


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    return endpoint.result(reply, hits_in(json_value(reply.body), reply.url), questions)


def stem(api_url: str) -> str:
    """Return the URL of a search, without its query."""
    return f"{api_url.partition('?')[0]}?{urlencode(_FIELDS)}"


def hits_in(reply: object, api_url: str) -> list[Hit]:
    """Return the pages in a search's JSON, or raise `PageError`."""
    match reply:
        case {"query": {"search": list(results), "general": {"articlepath": str(pattern)}}}:
            pass
        case {"query": {"search": list(results)}}:
            pattern = "index.php?title=$1"
        case {"error": {"info": said}}:
            raise PageError(Fault.UNFIT, f"the wiki refused the search: {label(said)}")
        case _:
            raise PageError(Fault.UNFIT, "not the reply of a MediaWiki search")
    hits = []
    for result in objects_in(results)[:MAX_HITS]:
        title = label(result.get("title"))
        name = quote(title.replace(" ", "_"), safe="/:(),!*;@$")  # as the wiki's own links spell it
        if title and (url := own_url(pattern.replace("$1", name, 1), api_url)):
            edited = evidence(result.get("timestamp"), "wiki", "modified")
            hits.append(Hit(url, title, label(without_markup(result.get("snippet"))), edited))
    return hits
