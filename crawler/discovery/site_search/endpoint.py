"""What the search endpoints of sites share: a request for each question, loosened if it finds nothing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import parse_qs, quote, urlsplit

from crawler.discovery.base import Hit
from crawler.discovery.keywords import by_rank, queries_for
from crawler.discovery.site_search.base import IndexRequest, IndexResult

_PRIORITY = 0.85
_LOOSENED_PRIORITY = 0.6


class Endpoint(NamedTuple):
    """A kind of search endpoint. Its URLs are a stem and then the query, so one can be made from another."""

    kind: str
    parameter: str

    def url(self, stem: str, query: str) -> str:
        return f"{stem}&{self.parameter}={quote(query, safe='')}"

    def requests(self, stem: str, questions: Sequence[str]) -> Iterator[IndexRequest]:
        """Yield a request with the fullest query of each question."""
        for question in questions:
            if queries := queries_for(question):
                yield IndexRequest(self.url(stem, queries[0]), self.kind, _PRIORITY)

    def result(self, url: str, hits: Sequence[Hit], questions: Sequence[str]) -> IndexResult:
        """Rank the hits for the question that `url` asks. If there are none, ask again with fewer words."""
        asked = parse_qs(urlsplit(url).query).get(self.parameter, [""])[-1]
        question = next((question for question in questions if asked in queries_for(question)), None)
        if question is None:  # a redirect has rewritten the query
            return IndexResult(hits)
        queries = queries_for(question)
        loosenings = queries.index(asked)
        if hits or asked == queries[-1]:
            return IndexResult(by_rank(hits, question, loosenings))
        looser = self.url(url.rpartition(f"&{self.parameter}=")[0], queries[loosenings + 1])
        return IndexResult(requests=[IndexRequest(looser, self.kind, _LOOSENED_PRIORITY)])
