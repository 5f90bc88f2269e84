"""Adds what models say of some chunks to what words say of all of them."""

import heapq
import math
from collections.abc import Mapping, Sequence
from statistics import fmean, pstdev

from policies.passages.chunking import Chunk
from policies.passages.matching import Matches

MIN_SCORE = 0.3  # from here a passage is on the question's subject
ANSWER_SCORE = 0.75  # from here it probably answers

# Cosines of the default embedder: under 0.6 is unrelated.
NEAR_COSINE = 0.68
ANSWER_COSINE = 0.8
# Outside the languages that it knows well, any two texts look more alike.
_EMBEDDERS_LANGUAGES = frozenset({"de", "en", "es", "fr", "it", "ja", "ko", "nl", "pt", "zh"})
_COSINE_OF_A_SHARED_LANGUAGE = 0.09

# How far each kind of evidence counts in a score, among those that a chunk has.
_WORDS, _FOREIGN_WORDS, _COSINE, _RERANKER = 0.17, 0.017, 0.58, 0.25
_MODELS_DOUBT = 2.0  # the most that they take off: they can overlook an exact match amid other things
_ORDINARY_PAGE_CHARS = 8000

# How far each counts in a rank. Within one language, known cosines order a page better than the other two.
_RANK_OF_WORDS, _RANK_OF_WORDS_BESIDE_COSINES = 0.5, 0.2
_RANK_OF_RERANKER, _RANK_OF_RERANKER_BESIDE_COSINES = 2.5, 0.3
_RANK_OF_COSINE = 35
# How far apart ranks lie for one unit of log-odds, by the evidence that leads.
_SPREAD_OF_WORDS, _SPREAD_OF_COSINES, _SPREAD_OF_RERANKER = 0.6, 1.0, 3.0

_RIVAL_RANKS = 5.5  # how far behind the best a chunk still competes with it,
_RIVAL_ODDS = -1.5  # given this much evidence of its own


class Fusion:
    """The evidence about one page. `ranks` order its chunks; a `score` is comparable across pages."""

    def __init__(self, matches: Matches, page_length: int, *, foreign: bool = False) -> None:
        self.chunks: Sequence[Chunk] = matches.chunks
        self.ranks = [_RANK_OF_WORDS * rank for rank in matches.ranks]
        self.has_cosines = False  # on a known scale
        self.overruled: Mapping[int, float] = {}
        self._spread = _SPREAD_OF_WORDS
        self._word_ranks, self._word_odds = matches.ranks, matches.odds
        self._foreign = foreign
        self._model_odds: dict[int, list[tuple[float, float]]] = {}
        # The best of many chunks is partly luck.
        self._luck = min(0.4, 0.15 * math.log(max(1, page_length / _ORDINARY_PAGE_CHARS)))

    def best(self, count: int) -> list[int]:
        return heapq.nlargest(count, range(len(self.ranks)), key=self.ranks.__getitem__)

    def sample(self, count: int) -> set[int]:
        """The chunks that words favour, and others from all over the page, by preference under a heading."""
        step = math.ceil(len(self.chunks) / (count * 3 / 4))
        stretches = (range(start, len(self.chunks))[:step] for start in range(0, len(self.chunks), step))
        return {*self.best(count // 4), *(max(stretch, key=self._opens_section) for stretch in stretches)}

    def near_best(self, sampled: Mapping[int, float], count: int) -> list[int]:
        """The chunks that were passed over around the best of a sample."""
        reach = math.ceil(len(self.chunks) / len(sampled))
        best_first = sorted(sampled, key=sampled.__getitem__, reverse=True)
        around = dict.fromkeys(
            near for index in best_first for near in range(index - reach, index + 2 * reach)
        )
        return [index for index in around if 0 <= index < len(self.chunks) and index not in sampled][:count]

    def add_cosines(self, cosines: Mapping[int, float], language: str) -> None:
        """Cosines of the default embedder, whose scale we know, for a question in `language`."""
        self.has_cosines, self._spread = True, _SPREAD_OF_COSINES
        self.ranks = [_RANK_OF_WORDS_BESIDE_COSINES * rank for rank in self._word_ranks]
        self._raise(cosines, _RANK_OF_COSINE)
        excess = 0 if self._foreign or language in _EMBEDDERS_LANGUAGES else _COSINE_OF_A_SHARED_LANGUAGE
        for index, cosine in cosines.items():
            self._model_odds.setdefault(index, []).append((_COSINE, _odds_of_cosine(cosine - excess)))

    def add_relative_cosines(self, cosines: Mapping[int, float]) -> None:
        """Cosines on a scale unknown. Each counts as the mean of a window, and only within the page."""
        means = {
            index: fmean(
                [cosine, *(cosines[near] for near in range(index - 1, index + 2) if near in cosines)]
            )
            for index, cosine in cosines.items()
        }
        self._raise(means, 1 / (pstdev(means.values()) + 0.005))

    def add_reranked(self, scores: Mapping[int, float]) -> None:
        odds = {index: log_odds(score) for index, score in scores.items()}
        secondary = self.has_cosines and not self._foreign
        self._spread = _SPREAD_OF_COSINES if secondary else _SPREAD_OF_RERANKER
        self._raise(odds, _RANK_OF_RERANKER_BESIDE_COSINES if secondary else _RANK_OF_RERANKER, quantile=0)
        for index, value in odds.items():
            self._model_odds.setdefault(index, []).append((_RERANKER, _odds_of_reranker(value)))

    def overrule(self, scores: Mapping[int, float]) -> None:
        """Take these scores as they are. Words only break ties."""
        self.overruled = scores
        self.ranks = [
            4 * log_odds(scores.get(index, 0)) + rank / 100 for index, rank in enumerate(self.ranks)
        ]

    def scores(self) -> list[float]:
        """From 0 to 1 for each chunk."""
        if self.overruled:
            return [self.overruled.get(index, 0) for index in range(len(self.chunks))]
        odds = [self._odds(index) for index in range(len(self.chunks))]
        # Once a model has judged some chunks, words alone no longer vouch for the others.
        own = {
            index: _probability(odds[index] - self._luck) for index in self._model_odds or range(len(odds))
        }
        best, top = max(own.values()), max(self.ranks)
        return [
            max(own.get(index, 0.0), _by_company(best, top - rank, odds[index]))
            for index, rank in enumerate(self.ranks)
        ]

    def lags(self, leader: int) -> list[float]:
        """How far each chunk trails the leader, in log-odds of holding the answer."""
        return [max(0, self.ranks[leader] - rank) / self._spread for rank in self.ranks]

    def _odds(self, index: int) -> float:
        if index not in self._model_odds:
            return self._word_odds[index]
        evidence = [
            (_FOREIGN_WORDS if self._foreign else _WORDS, self._word_odds[index]),
            *self._model_odds[index],
        ]
        mean = sum(weight * odds for weight, odds in evidence) / sum(weight for weight, _ in evidence)
        return max(mean, self._word_odds[index] - _MODELS_DOUBT)

    def _opens_section(self, index: int) -> bool:
        return self.chunks[index].section.headings != self.chunks[index - 1].section.headings

    def _raise(self, values: Mapping[int, float], weight: float, quantile: float = 0.25) -> None:
        """A chunk that the model did not see is taken to be like the poorer ones that it did."""
        unseen = sorted(values.values())[int(quantile * len(values))]
        for index, value in values.items():
            self.ranks[index] += weight * (value - unseen)


# These two lines come from logistic regressions on pages that did and did not hold an answer.
def _odds_of_cosine(cosine: float) -> float:
    return 14 * (cosine - 0.715)


def _odds_of_reranker(its_odds: float) -> float:
    return 0.6 * its_odds + 0.15


def _by_company(best_score: float, ranks_behind: float, odds: float) -> float:
    """A close rival of a relevant chunk is on the subject too, and often it is the one with the answer."""
    if ranks_behind > _RIVAL_RANKS or odds < _RIVAL_ODDS:
        return 0.0
    return min(best_score, MIN_SCORE) + max(0, best_score - MIN_SCORE) * math.exp(-ranks_behind - 0.2)


def _probability(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))


def log_odds(score: float) -> float:
    """Finite even at 0 and 1, where it lies beyond any that evidence can reach."""
    bounded = min(max(score, 1e-4), 1 - 1e-4)
    return math.log(bounded / (1 - bounded))
