"""From the evidence about a link to the parts of its score."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib.resources import files

from policies.dates.evidence import Dated
from policies.ranking import score
from policies.ranking.candidate import MAX_SOURCES, Candidate, Tier
from policies.ranking.freshness import freshness, wants_recent, within
from policies.ranking.score import VisitStats
from policies.text.credentials import redact
from policies.text.query import MAX_TERMS, query_for, term_numbers
from policies.urls import paths
from policies.urls.scope import HostList

_CONTEXT_SHARE = 0.5
_HALF_RELEVANT = 9.0  # the summed term weights that make a relevance of one half
_TIRING_TRIES = 3.0
_SEED_PROMISE = 0.25
_ANSWERED_SHARE = 0.5
_DESCRIPTION_CHARS = 200


@dataclass(frozen=True)
class Preferences:
    """The user's say in the ranking."""

    diversity: int
    weights: Mapping[str, float] = field(default_factory=dict)
    gated: Sequence[str] | None = None  # None for the bundled list
    recent: bool = False
    since: date | None = None
    until: date | None = None


@dataclass(slots=True)
class QuestionStats:
    """One question, and what the crawl has learnt about it."""

    text: str
    links: int = 0
    links_with_term: list[int] = field(default_factory=lambda: [0] * MAX_TERMS)
    tries_with_term: list[float] = field(default_factory=lambda: [0] * MAX_TERMS)
    best_score: float = 0.0
    pages_since_answer: int | None = None


class Spread:
    """The cosines seen so far for one question. Each embedder has a scale of its own, and this finds it."""

    def __init__(self) -> None:
        self._count, self._sum, self._squares = 0, 0.0, 0.0

    def standings(self, cosines: Sequence[float]) -> list[float]:
        """-1 to 1: how far each lies from the mean, with four standard deviations as 1."""
        self._count += len(cosines)
        self._sum += sum(cosines)
        self._squares += sum(cosine * cosine for cosine in cosines)
        mean = self._sum / self._count
        deviation = math.sqrt(max(self._squares / self._count - mean * mean, 0.0)) + 0.01
        return [max(-1.0, min(1.0, (cosine - mean) / deviation / 4)) for cosine in cosines]


class Ranker:
    """Scores links for a set of questions. Term weights follow the inquiries given to `update`."""

    def __init__(self, questions: Sequence[str], preferences: Preferences, today: date) -> None:
        self.preferences = preferences
        self.recent = preferences.recent or any(wants_recent(question, today) for question in questions)
        dates_matter = self.recent or bool(preferences.since or preferences.until)
        self.weights = score.weights(preferences.weights, recent=dates_matter)
        self._today = today
        self._gated = HostList(bundled_gated_hosts() if preferences.gated is None else preferences.gated)
        self._queries = [query_for(question) for question in questions]
        self._languages = {query.language for query in self._queries}
        self.mask = self._queries[0].mask if len(questions) == 1 else self._mask_of_all
        self.update([QuestionStats(question) for question in questions])

    def update(self, inquiries: Sequence[QuestionStats]) -> None:
        """Weigh terms by their rarity among links, and favour the questions still without an answer."""
        some_open = any(inquiry.pages_since_answer is None for inquiry in inquiries)
        self._shares = [
            _ANSWERED_SHARE if some_open and inquiry.pages_since_answer is not None else 1.0
            for inquiry in inquiries
        ]
        self._rarities = [
            [
                math.log((inquiry.links + 20) / (count + 1)) / (1 + tries / _TIRING_TRIES)
                for _, count, tries in zip(
                    query.terms, inquiry.links_with_term, inquiry.tries_with_term, strict=False
                )
            ]
            for inquiry, query in zip(inquiries, self._queries, strict=True)
        ]

    def count(self, link: Candidate, path: str, inquiries: Sequence[QuestionStats]) -> None:
        """Add a newly found URL to the inquiries' term counts."""
        description = f"{link.label} {paths.words(path)} {link.context}"
        for inquiry, query in zip(inquiries, self._queries, strict=True):
            inquiry.links += 1
            for term in term_numbers(query.mask(description)):
                inquiry.links_with_term[term] += 1

    def tire(
        self, link: Candidate, path: str, gains: Sequence[float], inquiries: Sequence[QuestionStats]
    ) -> None:
        """A term that has led to pages with little in them counts for less, so that the others get a turn."""
        name = f"{link.label} {paths.words(path)}"
        for inquiry, query, gain in zip(inquiries, self._queries, gains, strict=True):
            for term in term_numbers(query.mask(name)):
                inquiry.tries_with_term[term] = round(inquiry.tries_with_term[term] + 1 - gain, 2)

    def relevances(self, link: Candidate, path: str) -> list[float]:
        """For each question, 0 to 1: the rarity of its terms in the link's label, path and context."""
        name = f"{link.label} {paths.words(path)}"
        found = []
        for query, rarity, share in zip(self._queries, self._rarities, self._shares, strict=True):
            in_name = query.mask(name)
            nearby = query.mask(link.context) & ~in_name
            weight = 0.0
            if in_name or nearby:
                weight = sum(rarity[term] for term in term_numbers(in_name))
                weight += _CONTEXT_SHARE * sum(rarity[term] for term in term_numbers(nearby))
            found.append(share * weight / (weight + _HALF_RELEVANT))
        return found

    def promise(self, link: Candidate, path: str) -> float:
        """What the first link followed to a host says for the rest of it."""
        if link.tier >= Tier.SEED:
            return _SEED_PROMISE
        return min(1.0, max(self.relevances(link, path)) + max(_opinion(link.similarity), 0.0) / 2)

    def best_question(self, link: Candidate, path: str) -> int:
        """The question that a link serves best; of equals, the one asked last."""
        return max((relevance, i) for i, relevance in enumerate(self.relevances(link, path)))[1]

    def link_parts(
        self, link: Candidate, path: str, host: VisitStats, tallies: list[VisitStats]
    ) -> dict[str, float]:
        """`tallies` are those of the clusters that the path lies in, top level first."""
        cluster, learned = score.path_parts(host, tallies)
        language = paths.language(path if "=" in path else paths.folder(path))
        return {
            "requested": link.tier,
            "relevance": 0.0 if link.kind else max(self.relevances(link, path)),
            "similarity": _opinion(link.similarity),
            "reranker": _opinion(link.reranker),
            "search": link.referred if link.kind else link.searched,
            "referrer": 0.0 if link.kind else link.referred,
            "hub": float(paths.is_hub(link.label)),
            "share": link.share,
            "frequency": max(link.sources - 1, 0) / (MAX_SOURCES - 1),
            "cluster": cluster,
            "learned": learned,
            "depth": 1 / (1 + link.depth / 8) - 1,
            "freshness": self._freshness(link, path) if link.date or self.recent else 0.0,
            "language": self._language(language) if language else 0.0,
            "format": -float(not link.kind and paths.looks_like_asset(path)),
            "retries": -float(link.attempts > 1),
        }

    def host_parts(self, origin: str, tally: VisitStats) -> dict[str, float]:
        return score.host_parts(
            tally, gated=f"{origin}/" in self._gated, diversity=self.preferences.diversity
        )

    def _mask_of_all(self, text: str) -> int:
        return sum(query.mask(text) << MAX_TERMS * i for i, query in enumerate(self._queries))

    def _language(self, language: str) -> float:
        """Sites are most complete in English, so only other translations lose."""
        if language == "en":
            return 0.0
        return 0.3 if language in self._languages else -1.0

    def _freshness(self, link: Candidate, path: str) -> float:
        if link.kind == "sitemap" or link.kind == "feed":  # they date the other links
            return 1.0
        if not link.date:
            return paths.currency(f"{link.label} {paths.words(path)}") / 2
        dated = Dated(link.date, link.date_source, "medium")
        if within(dated, self.preferences.since, self.preferences.until) is False:
            return -1.0
        return freshness(dated, self._today) if self.recent or not self.preferences.until else 0.5


def describe(link: Candidate, path: str) -> str:
    """What the reranker is shown of a link."""
    parts = (redact(link.label), paths.words(redact(path)), redact(link.context))
    return " - ".join(filter(None, parts))[:_DESCRIPTION_CHARS]


def bundled_gated_hosts() -> list[str]:
    lines = (files("policies.ranking") / "gated-hosts.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def _opinion(score: float | None) -> float:
    return 0.0 if score is None else score
