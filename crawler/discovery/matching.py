"""Ranking the pages of a site's search index, which tells whether a page has a word but not how often.

A long page has most words by chance: a changelog matches every question. So a match counts by how
unlikely it is in a page of that size, and the sum is the log-odds that this is the page asked about.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from crawler.discovery.leads import Lead
from crawler.discovery.payloads import label
from policies.lexical import query_for

MIN_LEADS = 30
MAX_LEADS = 300

USE = 0.6
PRIOR = 0.3
TITLE = 0.3
HEAD = 0.3
TEMP = 2.0


@dataclass(slots=True)
class Match:
    """What an index says of one page. Masks are those of the question's `Query`."""

    url: str
    title: str
    size: int  # in distinct words
    mask: int
    headings: dict[str, int] = field(default_factory=dict)  # section titles and object names, with masks


def rank(question: str, pages: Sequence[Match]) -> list[Lead]:
    query = query_for(question)
    scores = [0.0] * len(pages)
    for bit in _bits((1 << len(query.terms)) - 1):
        having = [i for i, page in enumerate(pages) if page.mask & bit]
        for i in having:
            scores[i] += math.log(len(pages) / len(having)) / (0.6 + 0.4 * pages[i].size / 500)
    order = sorted(range(len(pages)), key=scores.__getitem__, reverse=True)[:MIN_LEADS]
    return [
        Lead(pages[i].url, pages[i].title, label("; ".join(pages[i].headings)), None, 0.9 * 0.9**n, question)
        for n, i in enumerate(order)
        if scores[i]
    ]


def _bits(mask: int) -> Iterator[int]:
    while mask:
        yield (bit := mask & -mask)
        mask ^= bit
