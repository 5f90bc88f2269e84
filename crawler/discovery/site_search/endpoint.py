"""What the search endpoints of sites share: a request for each question, loosened if it finds nothing.

An endpoint's URL is a stem and then the query, so a request for any query can be made from an earlier one.
"""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote, unquote_plus

from crawler.discovery.base import Hit
from crawler.discovery.keywords import by_rank, queries_for
from crawler.discovery.site_search.base import IndexReply, IndexRequest, IndexResult
from policies.text.query import query_for

_PRIORITY = 0.85
_LOOSENED_PRIORITY = 0.6
_QUERY = re.compile(r"(?<=[=/])[^=/]*/?$")


def url(stem: str, query: str) -> str:
    return stem + quote(query, safe="")


def stem_of(request_url: str) -> str:
    return _QUERY.sub("", request_url, count=1)


def query_in(request_url: str) -> str:
    return unquote_plus(request_url.removeprefix(stem_of(request_url)).rstrip("/"))


def requests(kind: str, stem: str, questions: Sequence[str]) -> Iterator[IndexRequest]:
    """Yield a request with the fullest query of each question."""
    for question in questions:
        if queries := queries_for(question):
            yield IndexRequest(url(stem, queries[0]), kind, _PRIORITY)


def result(reply: IndexReply, hits: Sequence[Hit], questions: Sequence[str]) -> IndexResult:
    """Rank the hits for the question that was asked. If there are none, ask again with fewer words."""
    asked = query_in(reply.url)
    question = next((question for question in questions if asked in queries_for(question)), None)
    if question is None:  # it was a further search, or a redirect has rewritten the query
        nearest = max(questions, key=lambda question: query_for(question).mask(reply.url).bit_count())
        return IndexResult(by_rank(hits, nearest, loosenings=1))
    queries = queries_for(question)
    loosenings = queries.index(asked)
    if hits or asked == queries[-1]:
        return IndexResult(by_rank(hits, question, loosenings))
    looser = url(stem_of(reply.url), queries[loosenings + 1])
    return IndexResult(requests=[IndexRequest(looser, reply.kind, _LOOSENED_PRIORITY)])
