"""From the evidence about a link to the parts of its score."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib.resources import files

from policies.answers.names import names_in
from policies.answers.parts import parts_of
from policies.dates.evidence import Dated
from policies.ranking import relevance, score
from policies.ranking.candidate import MAX_SOURCES, Candidate, Mark, Tier, query_hash
from policies.ranking.freshness import freshness, wants_recent, within
from policies.ranking.link_types import LinkType, link_type
from policies.ranking.relevance import QuestionStats
from policies.ranking.score import EXPECTED_REVELATION
from policies.ranking.stats import VisitStats
from policies.text.query import MAX_TERMS, query_for
from policies.urls import paths, translations
from policies.urls.scope import HostList

NAMED_PRIOR = 1.0
_SEED_PRIOR, _BEST_UNNAMED_PRIOR = 0.3, 0.95
_RESTING_SHARE = 0.3  # of a search result's strength, while other queries need the budget more
_HALVING_VISITS = 4
_WANTED_LANGUAGE, _ENGLISH_TRANSLATION = 0.4, -0.7
_SUPERSEDED = -0.4
_HALF_DEPTH = 8
_DIVERSITY_DOUBLINGS = 6
_PAYING_VISIT_SHARE = 1 / 8


@dataclass(frozen=True)
class Preferences:
    """The user's say in the ranking."""

    diversity: int
    weights: Mapping[str, float] = field(default_factory=dict)
    gated: Sequence[str] | None = None  # None for the bundled list
    recent: bool = False
    since: date | None = None
    until: date | None = None


class Ranker:
    """Computes the parts of links' and hosts' scores, by the statistics last given to `update`."""

    def __init__(self, questions: Sequence[str], preferences: Preferences, today: date) -> None:
        self.preferences = preferences
        self.recent = preferences.recent or any(wants_recent(question, today) for question in questions)
        dates_matter = self.recent or bool(preferences.since or preferences.until)
        self.weights = score.weights(preferences.weights, recent=dates_matter)
        self._today = today
        self._gated = HostList(bundled_gated_hosts() if preferences.gated is None else preferences.gated)
        self._queries = [query_for(question) for question in questions]
        self._has_parts = len(questions) > 1 or len(parts_of(questions[0])) > 1
        self._names = [name for question in questions for name in names_in(question)]
        self._languages = {query.language for query in self._queries}
        self.mask = self._queries[0].mask_of_line if len(questions) == 1 else self._mask_of_all
        self.update([QuestionStats(question) for question in questions])

    def update(self, questions: Sequence[QuestionStats]) -> None:
        self.matchers = relevance.matchers(self._queries, questions)
        self._resting = set(map(query_hash, relevance.resting_queries(questions)))

    def count_link(self, questions: Sequence[QuestionStats], link: Candidate, path: str) -> None:
        """Add a newly found URL to each question's document frequencies."""
        name = relevance.name_of(link, path)
        for query, question in zip(self._queries, questions, strict=True):
            question.note_link(query.mask_of_line(name) | query.mask_of_line(link.context))

    def count_visit(
        self, questions: Sequence[QuestionStats], link: Candidate, path: str, gains: Sequence[float]
    ) -> None:
        """Count a page that was read. `gains` has the score of each question's best new passage."""
        for query, question, gain in zip(self._queries, questions, gains, strict=True):
            question.note_page(gain)
            question.note_try(query.mask(relevance.name_of(link, path)), gain)

    def relevances(self, link: Candidate, path: str) -> list[float]:
        """Return for each question, from 0 to 1, how well the link's words match it."""
        name = relevance.name_of(link, path)
        return [matcher.relevance(name, link.context) for matcher in self.matchers]

    def host_prior(self, link: Candidate, path: str) -> float:
        """Return 0 to 1: what the first link followed to a host says for the rest of it."""
        if link.tier >= Tier.SEED:
            return _SEED_PRIOR
        promise = max(self.relevances(link, path)) + max(self._similarity(link), 0.0) / 2
        return min(promise, _BEST_UNNAMED_PRIOR)

    def names_host(self, link: Candidate, origin: str) -> bool:
        """Tell whether a seed links here to the site of something that a question asks about."""
        if link.depth > 1:
            return False
        if link.marks & Mark.EXTERNAL:  # one question is more likely meant for the seed's own site
            return self._has_parts and any(name.is_in(origin) for name in self._names)
        # The seed is a portal, whose labels name sites. They show names that a question's capitals cannot.
        opening = link.label.partition(" ")[0]
        is_plain_name = (opening.islower() or opening == link.label) and bool(self.mask(opening))
        return is_plain_name or any(name.is_in(f"{origin} {link.label}") for name in self._names)

    def link_parts(
        self, link: Candidate, path: str, host: VisitStats, group: VisitStats, languages: Sequence[str] = ()
    ) -> dict[str, float]:
        """Return the parts that belong to a link. `languages` are those that its host publishes in."""
        kind, marks = link_type(link, path), link.marks
        language = self._language(link, path, languages)
        has_hub_value = kind is not LinkType.NEXT_PAGE and not marks & Mark.EXTERNAL and language >= 0
        expected = EXPECTED_REVELATION.get(link.kind, EXPECTED_REVELATION.get(kind, 0.0))
        parts = {
            "requested": link.tier,
            "hub": group.expected_revelation(expected) if has_hub_value else 0.0,
            "failures": -group.loss_rate,
            "depth": 1 / (1 + link.depth / _HALF_DEPTH) - 1,
            "freshness": self._freshness(link, path) if link.date or self.recent else 0.0,
            "language": language,
            "retries": -float(link.attempts > 1),
        }
        if link.kind:  # its reader has rated it, in `referred`
            return parts | {"search": link.referred, "hub": parts["hub"] * min(2 * link.referred, 1.0)}
        usual_gain, is_copy = host.expected_gain(), kind is LinkType.VIEW or marks & Mark.COPY
        return parts | {
            "relevance": max(self.relevances(link, path)),
            "similarity": self._similarity(link),
            "reranker": link.reranker or 0.0,
            "search": link.searched * (_RESTING_SHARE if link.searched_for in self._resting else 1.0),
            "referrer": link.referred,
            "continuation": link.continues,
            "pagination": link.listed,
            "share": link.share,
            "frequency": max(link.sources - 1, 0) / (MAX_SOURCES - 1),
            "cluster": group.popularity,
            "novelty": 0.0 if group.visits else group.popularity,
            "learned": group.expected_gain(usual_gain) - usual_gain,
            "version": -1.0 if is_copy else _SUPERSEDED * bool(marks & Mark.SUPERSEDED),
            "housekeeping": -float(kind is LinkType.HOUSEKEEPING and not self.mask(link.label)),
            "nofollow": -float(bool(marks & Mark.NOFOLLOW)),
            "external": -float(bool(marks & Mark.EXTERNAL)),
            "format": -float(paths.looks_like_asset(path)),
        }

    def host_parts(self, origin: str, host: VisitStats, *, is_home: bool = False) -> dict[str, float]:
        """Return the parts that all links of a host share.

        A host loses ground with each doubling of its fruitless visits, so that others get a turn. The
        hosts of names take turns, and those of seeds if several things are asked: the least explored gain.
        """
        fruitless = max(host.visits - 2 * host.gain, host.visits * _PAYING_VISIT_SHARE)
        doublings = math.log2(1 + fruitless / self.preferences.diversity)
        is_wanted = host.prior >= NAMED_PRIOR or (is_home and self._has_parts)
        walled = min(1.0, 2 * host.walls / (host.visits + 1))
        return {
            "host_relevance": host.prior,
            "unexplored": 1 / (1 + host.visits / _HALVING_VISITS) if is_wanted else 0.0,
            "host_popularity": host.popularity,
            "host_learned": host.expected_gain() - host.loss_rate,
            "diversity": -min(1.0, doublings / _DIVERSITY_DOUBLINGS),
            "blocklist": -max(float(f"{origin}/" in self._gated), walled),
        }

    def _mask_of_all(self, text: str) -> int:
        return sum(query.mask_of_line(text) << MAX_TERMS * i for i, query in enumerate(self._queries))

    def _similarity(self, link: Candidate) -> float:
        return 0.0 if link.similarity is None else self.matchers[link.question].similarity(link.similarity)

    def _language(self, link: Candidate, path: str, published: Sequence[str]) -> float:
        """Favour a question's language. Another loses only if the host also has that one, or English."""
        code = translations.code_in(path)
        language = link.language or (code if code in published else "")
        if language in self._languages:
            return _WANTED_LANGUAGE
        has_better = language and ("en" in published or not self._languages.isdisjoint(published))
        if language == "en":  # it is often the most complete edition
            return _ENGLISH_TRANSLATION if link.marks & Mark.TRANSLATION else 0.0
        return -1.0 if has_better else 0.0

    def _freshness(self, link: Candidate, path: str) -> float:
        if link.kind in ("sitemap", "feed"):  # they date the other links
            return 1.0
        if not link.date:
            return paths.currency(relevance.name_of(link, path)) / 2
        dated = Dated(link.date, link.date_source, "medium")
        if within(dated, self.preferences.since, self.preferences.until) is False:
            return -1.0
        return freshness(dated, self._today) if self.recent or not self.preferences.until else 0.5


def bundled_gated_hosts() -> list[str]:
    """Return the hosts that are known to ask for a login or a payment."""
    lines = (files("policies.ranking") / "gated-hosts.txt").read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]
