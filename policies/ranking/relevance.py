"""How well a link's description matches the questions, by its words and by its meaning."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse

from policies import stopping
from policies.answers.parts import parts_of
from policies.ranking import link_types
from policies.ranking.candidate import Candidate, Mark
from policies.text.credentials import redact
from policies.text.query import MAX_TERMS, Query, query_for, term_numbers
from policies.urls import paths

MAX_QUERIES = 8  # that one source may add to a question
OPEN_PARTS = "parts"  # the source whose queries are what is left of the question

_CONTEXT_SHARE = 0.5
_HALF_RELEVANT = 9.0  # the summed inverse document frequencies that make a relevance of one half
_PRIOR_LINKS = 20
_HALVING_TRIES = 3.0  # fruitless pages after which a term that led to them counts half
_ANSWERED_SHARE = 0.5
_FULL_DEVIATIONS = 4.0  # above the mean cosine, for a similarity of 1
_MIN_DEVIATION = 0.01
_SHOWN_LABEL_CHARS, _SHOWN_PATH_CHARS, _SHOWN_CHARS = 100, 80, 160
_TELLING_LABEL_BYTES = 30


@dataclass(slots=True)
class QuestionStats:
    """One question, and what the crawl has learnt about it."""

    text: str
    links: int = 0
    links_with_term: list[int] = field(default_factory=lambda: [0] * MAX_TERMS)
    tries_with_term: list[float] = field(default_factory=lambda: [0] * MAX_TERMS)
    best_score: float = 0.0
    pages_since_answer: int | None = None  # None until its verdict is "answered"
    cosines: list[float] = field(default_factory=lambda: [0, 0, 0])  # their number, sum and sum of squares
    queries: dict[str, list[str]] = field(default_factory=dict)  # further ones, by who gave them

    @property
    def steering_queries(self) -> dict[str, float]:
        """What links are matched with, and how much each counts.

        A part that seems answered counts less while another is open. It is not dropped, since the passage
        may be a near miss, and a link that matches it closely is then worth a fetch.
        """
        parts = [part.query for part in parts_of(self.text)]
        wanted = self.queries.get(OPEN_PARTS) or parts
        further = (text for texts in self.queries.values() for text in texts)
        return dict.fromkeys(parts, _ANSWERED_SHARE) | dict.fromkeys([*wanted, *further], 1.0)

    def note_link(self, terms: int) -> None:
        """Count a new URL, whose description has the terms in this mask."""
        self.links += 1
        for term in term_numbers(terms):
            self.links_with_term[term] += 1

    def note_try(self, terms: int, gain: float) -> None:
        """Let the terms that led to a page decay by how little it gave, so that the others get a turn."""
        for term in term_numbers(terms):
            self.tries_with_term[term] = round(self.tries_with_term[term] + 1 - gain, 2)

    def note_page(self, best_score: float) -> None:
        """Count a page that was read, whose best new passage had this score."""
        if self.pages_since_answer is not None:
            adds = stopping.adds_to_answer(best_score, self.best_score)
            self.pages_since_answer = 0 if adds else self.pages_since_answer + 1
        self.best_score = max(self.best_score, best_score)

    def note_cosines(self, cosines: Sequence[float]) -> None:
        """Add links' cosines to the statistics. Links with one description, such as "node", count once."""
        count, total, squares = self.cosines
        cosines = list(set(cosines))
        self.cosines = [count + len(cosines), total + sum(cosines), squares + sum(x * x for x in cosines)]


class Matcher:
    """Matches links with one question and its further queries, by the statistics of one moment."""

    def __init__(self, query: Query, stats: QuestionStats, share: float) -> None:
        self._share = share
        counts = zip(query.terms, stats.links_with_term, stats.tries_with_term, strict=False)
        known = {
            term: _idf(count, stats.links) / (1 + tries / _HALVING_TRIES) for term, count, tries in counts
        }
        unknown = _idf(stats.links // 100, stats.links)
        self._weighted: list[tuple[Query, list[float], float]] = []
        for text, own_share in stats.steering_queries.items():
            each = query if text == stats.text else query_for(text)
            self._weighted.append((each, [known.get(term) or unknown for term in each.terms], own_share))
        count, total, squares = stats.cosines
        self._mean = total / count if count else 0.0
        variance = max(squares / count - self._mean**2, 0.0) if count else 1.0
        self._scale = _FULL_DEVIATIONS * (math.sqrt(variance) + _MIN_DEVIATION)

    def relevance(self, name: str, context: str) -> float:
        """Return 0 to 1: how many of a query's terms a link has, and how rare they are among links."""
        matches = [share * _match(query, idfs, name, context) for query, idfs, share in self._weighted]
        return self._share * max(matches)

    def similarity(self, cosine: float) -> float:
        """Return -1 to 1: how far a cosine lies above the usual link's. Each embedder has its own scale."""
        standing = max(-1.0, min(1.0, (cosine - self._mean) / self._scale))
        return min(standing, self._share * standing)


def matchers(queries: Sequence[Query], questions: Sequence[QuestionStats]) -> list[Matcher]:
    """Return a matcher for each question. Those with an answer count less while another has none."""
    is_open = [question.pages_since_answer is None for question in questions]
    return [
        Matcher(query, question, 1.0 if unanswered or not any(is_open) else _ANSWERED_SHARE)
        for query, question, unanswered in zip(queries, questions, is_open, strict=False)
    ]


def resting_queries(questions: Sequence[QuestionStats]) -> list[str]:
    """Return the queries of the parts and questions that seem answered, while others are not."""
    shares = {
        query: share if question.pages_since_answer is None else _ANSWERED_SHARE
        for question in questions
        for query, share in question.steering_queries.items()
    }
    greatest = max(shares.values(), default=0.0)
    return [query for query, share in shares.items() if share < greatest]


def best_cosines(
    by_query: Sequence[Sequence[float]], shares: Iterable[float], of_question: Sequence[float]
) -> list[float]:
    """Return each text's best cosine over several queries, on the scale of its cosines with the question."""
    scale, *means = (sum(cosines) / max(len(cosines), 1) for cosines in (of_question, *by_query))
    leads = [
        [min(cosine - mean, share * (cosine - mean)) for cosine in cosines]
        for cosines, mean, share in zip(by_query, means, shares, strict=True)
    ]
    return [scale + max(each) for each in zip(*leads, strict=True)]


def with_cosines(link: Candidate, cosines: Sequence[float], matchers: Sequence[Matcher]) -> Candidate:
    """Return a link with the one of its cosines, one for each question, that stands out most."""
    best = max(range(len(cosines)), key=lambda i: matchers[i].similarity(cosines[i]))
    return link._replace(similarity=cosines[best], question=best, marks=link.marks & ~Mark.STALE)


def name_of(link: Candidate, path: str) -> str:
    return f"{link.label} {paths.words(path)}"


def describe(link: Candidate, path: str) -> str:
    """Return what the models are shown of a link. Its context is added only if its label says little."""
    label = redact(link_types.subject(link.label))[:_SHOWN_LABEL_CHARS]
    context = redact(link.context) if len(label.encode()) < _TELLING_LABEL_BYTES else ""
    words = " ".join(filterfalse(str.isdigit, paths.words(redact(path)).split()))[-_SHOWN_PATH_CHARS:]
    return " - ".join(filter(None, (label, words, context)))[:_SHOWN_CHARS]


def _idf(links_with_term: int, links: int) -> float:
    return math.log((links + _PRIOR_LINKS) / (links_with_term + 1))


def _match(query: Query, idfs: list[float], name: str, context: str) -> float:
    """Return the mean of two measures: the weight of the matched terms, and their share of the query's."""
    in_name = query.mask_of_line(name)
    nearby = query.mask_of_line(context) & ~in_name
    if not (in_name or nearby):
        return 0.0
    weight = sum(idfs[term] for term in term_numbers(in_name))
    weight += _CONTEXT_SHARE * sum(idfs[term] for term in term_numbers(nearby))
    return (weight / (weight + _HALF_RELEVANT) + weight / sum(idfs)) / 2
