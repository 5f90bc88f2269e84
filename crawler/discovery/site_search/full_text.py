"""Searching an index that holds the text of a site's pages, with BM25 and the best snippet of each page."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

from crawler.discovery.base import Hit
from crawler.discovery.payloads import label
from policies.dates.evidence import Evidence
from policies.text.query import query_for

MAX_MATCHES = 30

_K1, _B = 1.2, 0.75  # BM25's usual constants
_SNIPPET_CHARS = 220
_LEAD_IN_CHARS = 30
_MAX_PLACES = 2000  # of the question's words in one page, which bounds the search for its best snippet


class Document(NamedTuple):
    """What an index holds of one page."""

    url: str
    title: str
    text: str
    date: Evidence | None = None


class _Match(NamedTuple):
    score: float
    coverage: float  # the share of the question's weight that the page has
    snippet_start: int


def search(documents: Sequence[Document], questions: Sequence[str]) -> list[Hit]:
    """Return the best matches for each question, and then every other page with the opening of its text.

    Words cannot find a paraphrase or a translation. The frontier still can, from those titles and openings.
    """
    hits = [hit for question in questions for hit in _best_matches(documents, question)]
    matched = {hit.url for hit in hits}
    return hits + [_hit(document, 0) for document in documents if document.url not in matched]


def _best_matches(documents: Sequence[Document], question: str) -> Iterator[Hit]:
    matches = _matches(documents, question)
    best = sorted(matches, key=lambda document: matches[document].score, reverse=True)[:MAX_MATCHES]
    for document in best:
        score, coverage, start = matches[document]
        # The best page of a small feed may be a poor one, so strength needs coverage as well as rank.
        strength = (score / matches[best[0]].score) ** 2 * math.sqrt(coverage)
        yield _hit(document, start)._replace(strength=strength, question=question)


def _matches(documents: Sequence[Document], question: str) -> dict[Document, _Match]:
    """Score each page with a word of the question: BM25, plus the IDF in its title and its best snippet."""
    query = query_for(question)
    terms = [1 << bit for bit in range(len(query.terms))]
    places = [query.hits(document.text)[:_MAX_PLACES] for document in documents]
    titles = [query.mask(document.title) for document in documents]
    counts = [
        Counter(term for mask in (title, *(mask for _, mask in found)) for term in terms if mask & term)
        for title, found in zip(titles, places, strict=True)
    ]
    pages_with = Counter(term for count in counts for term in count)
    idf = {term: math.log((len(documents) + 1) / (pages_with[term] + 0.5)) for term in terms}
    weight = cache(lambda mask: sum(idf[term] for term in terms if mask & term))
    usual_chars = fmean([len(document.text) + 1 for document in documents] or [1])

    matches = {}
    for document, title, found, count in zip(documents, titles, places, counts, strict=True):
        if count:
            saturation = _K1 * (1 - _B + _B * len(document.text) / usual_chars)
            bm25 = sum(idf[term] * times * (_K1 + 1) / (times + saturation) for term, times in count.items())
            in_snippet, start = _best_snippet(found, weight)
            coverage = weight(sum(count)) / weight(sum(terms))
            matches[document] = _Match(bm25 + in_snippet + weight(title), coverage, start)
    return matches


def _best_snippet(places: Sequence[tuple[int, int]], weight: Callable[[int], float]) -> tuple[float, int]:
    """Return the weight and the start of the snippet whose distinct terms weigh most."""
    best = (0.0, 0)
    for first, (start, mask) in enumerate(places):
        last = first + 1
        while last < len(places) and places[last][0] < start + _SNIPPET_CHARS - _LEAD_IN_CHARS:
            mask |= places[last][1]
            last += 1
        if weight(mask) > best[0]:
            best = weight(mask), max(0, start - _LEAD_IN_CHARS)
    return best


def _hit(document: Document, start: int) -> Hit:
    return Hit(
        document.url, document.title, label(document.text[start : start + _SNIPPET_CHARS]), document.date
    )
