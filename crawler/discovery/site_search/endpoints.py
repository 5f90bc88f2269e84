"""The search endpoints of MediaWiki and WordPress: what to ask, and how to read the reply."""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from crawler.discovery.base import Hit, IndexRequest, IndexResult, own_url
from crawler.discovery.keywords import by_rank, queries_for
from crawler.discovery.payloads import evidence, json_value, label, objects_in, without_markup
from policies.errors import Fault, PageError

MAX_RESULTS = 20

_LOOSENED_PRIORITY = 0.6


class Endpoint(NamedTuple):
    """A kind of search endpoint. Its requests end in the query, so that one can be made from another."""

    kind: str
    parameter: str
    results: Callable[[str, object], list[Hit]]

    def request(self, stem: str, query: str) -> str:
        return f"{stem}&{self.parameter}={quote(query, safe='')}"

    def read(self, url: str, body: bytes, questions: Sequence[str]) -> IndexResult:
        """The results for the question that `url` asks; if there are none, a probe with fewer words."""
        results = self.results(url, json_value(body))[:MAX_RESULTS]
        asked = parse_qs(urlsplit(url).query).get(self.parameter, [""])[-1]
        question = next((question for question in questions if asked in queries_for(question)), None)
        if question is None:  # a redirect has rewritten the query
            return IndexResult(results)
        queries = queries_for(question)
        loosenings = queries.index(asked)
        if results or asked == queries[-1]:
            return IndexResult(by_rank(results, question, loosenings))
        looser = self.request(url.rpartition(f"&{self.parameter}=")[0], queries[loosenings + 1])
        return IndexResult(probes=[IndexRequest(looser, self.kind, _LOOSENED_PRIORITY)])


def mediawiki_stem(api_url: str) -> str:
    """Results carry no URL, so `siteinfo` is asked in the same request where the wiki keeps its pages."""
    fields = {
        "action": "query",
        "format": "json",
        "meta": "siteinfo",
        "list": "search",
        "srwhat": "text",  # or the built-in search looks at titles alone
        "srlimit": MAX_RESULTS,
    }
    return f"{api_url.partition('?')[0]}?{urlencode(fields)}"


def wordpress_stem(api_root: str) -> str:
    """The root is `/wp-json/`, or `/?rest_route=/` on a site without pretty links."""
    return f"{api_root.rstrip('/')}/wp/v2/search{'&' if '?' in api_root else '?'}per_page={MAX_RESULTS}"


def mediawiki_leads(url: str, reply: object) -> list[Hit]:
    match reply:
        case {"query": {"search": list(hits), "general": {"articlepath": str(pattern)}}}:
            pass
        case {"query": {"search": list(hits)}}:
            pattern = "index.php?title=$1"
        case {"error": {"info": said}}:
            raise PageError(Fault.UNFIT, f"the wiki refused the search: {label(said)}")
        case _:
            raise PageError(Fault.UNFIT, "not the reply of a MediaWiki search")
    leads = []
    for hit in objects_in(hits):
        title = label(hit.get("title"))
        name = quote(title.replace(" ", "_"), safe="/:(),!*;@$")  # as the wiki's own links spell it
        if title and (found := own_url(pattern.replace("$1", name, 1), url)):
            edited = evidence(hit.get("timestamp"), "wiki", "modified")
            leads.append(Hit(found, title, label(without_markup(hit.get("snippet"))), edited))
    return leads


def _wordpress_leads(url: str, hits: object) -> list[Hit]:
    if not isinstance(hits, list):
        raise PageError(Fault.UNFIT, "not the reply of a WordPress search")
    return [
        Hit(found, label(without_markup(hit.get("title"))))
        for hit in objects_in(hits)
        if (found := own_url(hit.get("url"), url))
    ]


MEDIAWIKI = Endpoint("mediawiki", "srsearch", mediawiki_leads)
WORDPRESS = Endpoint("wordpress", "search", _wordpress_leads)
