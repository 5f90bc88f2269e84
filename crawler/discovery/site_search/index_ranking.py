"""Ranking the pages of a site's search index, which tells whether a page has a word but not how often.

A long page has most words by chance: a changelog matches every question. So a match counts by how
unlikely it is in a page of that size, and a page's score is the log-odds that it holds the answer.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from crawler.discovery.base import Hit
from crawler.discovery.payloads import label
from policies.text.query import Query, language_of, query_for, term_numbers

USUAL_HITS = 30
MAX_HITS = 300

# Fitted to questions with known answers; `python -m bench.site_index` checks them.
_ODDS_OF_SAME_WORD = 1.5  # that the page with the answer uses a given word of the question
_SIZE_EXPONENT = 1.3  # above 1, since long pages also range over more subjects
_TEXT_WEIGHT = 0.75
_HEADING_WEIGHT = 0.55
_NAME_WEIGHT = 0.35
_PATH_WEIGHT = 0.2
_FOLDER_WEIGHT = 0.3
_SITE_SCORE_WEIGHT = 0.15
_UNKNOWN_TERM_WEIGHT = -2.0
_MAX_UNKNOWN_TERMS = 3

_STRENGTH_EXPONENT = 0.2  # a chance of 50% is a strength of 0.87, 3% is 0.5, and 0.1% is 0.25
_STRENGTH_OF_AN_EQUAL = 0.5  # a broad question has many answers, so a good page is never worthless
_GOOD_SHARE_OF_BEST = 0.4
_TITLES_SAMPLED = 200
_SNIPPET_PARTS = 4
_FITTING_ROUNDS = 12


@dataclass(slots=True)
class Entry:
    """What an index says of one page, in masks of the question's `Query`."""

    url: str
    title: str
    size: int  # in distinct words
    text_mask: int
    path_mask: int
    headings: Mapping[str, int] = field(default_factory=dict)
    names: Mapping[str, int] = field(default_factory=dict)  # of functions, options, glossary terms


class _Rarity:
    """How rare each term is among a set of pages."""

    def __init__(self, masks: Sequence[int]) -> None:
        self.pages_with: Counter[int] = Counter()
        for mask, count in Counter(masks).items():
            self.pages_with.update(dict.fromkeys(term_numbers(mask), count))
        self._pages = len(masks)

    def __call__(self, mask: int) -> float:
        return sum(math.log((self._pages + 1) / (self.pages_with[term] + 0.5)) for term in term_numbers(mask))

    def best(self, masks: Iterable[int]) -> float:
        return max(map(self, set(masks)), default=0.0)


def rank(question: str, entries: Sequence[Entry]) -> list[Hit]:
    """Return the best pages, and for a broad question every page that comes near the best."""
    query = query_for(question)
    masks = [_every_term(query, entry) for entry in entries]
    if not any(masks):
        return []
    rarity, path_rarity = _Rarity(masks), _Rarity([entry.path_mask for entry in entries])
    scores = [
        _TEXT_WEIGHT * surprise
        + _HEADING_WEIGHT * rarity.best([query.mask(entry.title), *entry.headings.values()])
        + _NAME_WEIGHT * rarity.best(entry.names.values())
        + _PATH_WEIGHT * path_rarity(entry.path_mask)
        for entry, surprise in zip(entries, _surprises(entries, masks, rarity), strict=True)
    ]
    scores = _with_neighbours(scores, entries)
    strengths = _strengths(scores, _unknown_terms(query, entries, rarity))
    order = sorted(range(len(entries)), key=scores.__getitem__, reverse=True)[:MAX_HITS]
    good = _GOOD_SHARE_OF_BEST * scores[order[0]]
    return [
        Hit(entries[i].url, entries[i].title, _snippet(entries[i], rarity), None, strengths[i], question)
        for place, i in enumerate(order)
        if masks[i] and (place < USUAL_HITS or scores[i] >= good)
    ]


def _every_term(query: Query, entry: Entry) -> int:
    mask = entry.text_mask | entry.path_mask | query.mask(entry.title)
    for part in (*entry.headings.values(), *entry.names.values()):
        mask |= part
    return mask


def _surprises(entries: Sequence[Entry], masks: Sequence[int], rarity: _Rarity) -> list[float]:
    """Return for each page how much likelier its matches are if it is about the question than by chance."""
    bulks = [float(f"{(entry.size + 1) ** _SIZE_EXPONENT:.2g}") for entry in entries]  # rounded, to be few
    pages_by_bulk = Counter(bulks)
    rates = {term: _rate(count, pages_by_bulk) for term, count in rarity.pages_with.items()}
    return [
        sum(math.log1p(_ODDS_OF_SAME_WORD * (1 + 1 / (rates[term] * bulk))) for term in term_numbers(mask))
        for mask, bulk in zip(masks, bulks, strict=True)
    ]


def _rate(pages_with_term: int, pages_by_bulk: Counter[float]) -> float:
    """Return the odds of a term per unit of bulk, such that chance alone would put it in as many pages."""
    pages = pages_by_bulk.total()
    wanted_odds = pages_with_term / (pages - pages_with_term + 0.5)
    rate = pages_with_term / sum(bulk * count for bulk, count in pages_by_bulk.items())
    for _ in range(_FITTING_ROUNDS):
        without = sum(count / (1 + rate * bulk) for bulk, count in pages_by_bulk.items())
        rate *= wanted_odds * without / (pages - without)
    return rate


def _with_neighbours(scores: Sequence[float], entries: Sequence[Entry]) -> list[float]:
    """Raise each score a little by how well the other pages of its folder, on the same subject, match."""
    folders = [entry.url.removesuffix("/").rpartition("/")[0] for entry in entries]
    sizes = Counter(folders)
    totals: dict[str, float] = defaultdict(float)
    for folder, score in zip(folders, scores, strict=True):
        totals[folder] += score
    return [
        score + _FOLDER_WEIGHT * totals[folder] / (sizes[folder] + 2)
        for folder, score in zip(folders, scores, strict=True)
    ]


def _unknown_terms(query: Query, entries: Sequence[Entry], rarity: _Rarity) -> int:
    """Count the words that a site in the question's language lacks, which suggest the wrong site."""
    if language_of(" ".join(entry.title for entry in entries[:_TITLES_SAMPLED])) != query.language:
        return 0
    return min(len(query.terms) - len(rarity.pages_with), _MAX_UNKNOWN_TERMS)


def _strengths(scores: Sequence[float], unknown_terms: int) -> list[float]:
    """Turn scores into strengths, from the chance that the site holds the answer and each page's share."""
    best = max(scores)
    log_total = best + math.log(sum(math.exp(score - best) for score in scores))
    site_log_odds = (
        _SITE_SCORE_WEIGHT * (log_total - math.log(len(scores))) + _UNKNOWN_TERM_WEIGHT * unknown_terms
    )
    site = math.pow(1 + math.exp(-site_log_odds), -_STRENGTH_EXPONENT)
    return [
        site * max(math.exp(_STRENGTH_EXPONENT * (score - log_total)), _STRENGTH_OF_AN_EQUAL * score / best)
        for score in scores
    ]


def _snippet(entry: Entry, rarity: _Rarity) -> str:
    parts = {**entry.headings, **entry.names}
    best = sorted((part for part in parts if part != entry.title), key=lambda part: -rarity(parts[part]))
    return label("; ".join(best[:_SNIPPET_PARTS]))
