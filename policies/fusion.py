"""Adds what models say of some chunks to what words say of all of them."""

import heapq
import math
from collections.abc import Mapping, Sequence
from statistics import fmean, pstdev

from policies.chunking import Chunk
from policies.matching import Matches

# How far each kind of evidence counts in a score, among those that a chunk has.
_WORDS, _COSINE, _RERANKER = 0.17, 0.58, 0.25
_RANK_OF_WORDS = 0.53
_ORDINARY_PAGE_CHARS = 8000


class Fusion:
    """The evidence about one page. `ranks` order its chunks; a `score` is comparable across pages."""

    def __init__(self, matches: Matches, page_length: int, *, words_count: bool = True) -> None:
        self.chunks: Sequence[Chunk] = matches.chunks
        self.ranks = [_RANK_OF_WORDS * rank for rank in matches.ranks]
        self.has_cosines = False  # on a known scale
        self._overruled: Mapping[int, float] = {}
        self._word_odds = matches.odds
        self._word_weight = _WORDS if words_count else _WORDS / 10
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

    def add_cosines(self, cosines: Mapping[int, float]) -> None:
        """Cosines of the default embedder, whose scale we know: 0.55 is unrelated, and 0.8 answers."""
        self.has_cosines = True
        self._raise(cosines, 35)
        for index, cosine in cosines.items():
            self._model_odds.setdefault(index, []).append((_COSINE, 14 * (cosine - 0.715)))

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
        # Beside calibrated cosines, the reranker seldom orders a page any better.
        self._raise(odds, 0.3 if self.has_cosines else 1.5, quantile=0)
        for index, value in odds.items():
            self._model_odds.setdefault(index, []).append((_RERANKER, 0.6 * value + 0.15))

    def overrule(self, scores: Mapping[int, float]) -> None:
        """Take these scores as they are. Words only break ties."""
        self._overruled = scores
        self.ranks = [
            4 * log_odds(scores.get(index, 0)) + rank / 100 for index, rank in enumerate(self.ranks)
        ]

    def score(self, index: int) -> float:
        if self._overruled:
            return self._overruled.get(index, 0)
        odds = self._word_odds[index]
        if by_models := self._model_odds.get(index):
            evidence = [(self._word_weight, odds), *by_models]
            odds = sum(weight * value for weight, value in evidence) / sum(weight for weight, _ in evidence)
        return 1 / (1 + math.exp(self._luck - odds))

    def judged(self) -> Sequence[int]:
        """The chunks that may begin a passage: once a model has scored some, only those."""
        return list(self._overruled or self._model_odds) or range(len(self.chunks))

    def _opens_section(self, index: int) -> bool:
        return self.chunks[index].section.headings != self.chunks[index - 1].section.headings

    def _raise(self, values: Mapping[int, float], weight: float, quantile: float = 0.25) -> None:
        """A chunk that the model did not see is taken to be like the poorer ones that it did."""
        unseen = sorted(values.values())[int(quantile * len(values))]
        for index, value in values.items():
            self.ranks[index] += weight * (value - unseen)


def log_odds(score: float) -> float:
    """Finite even at 0 and 1, where it lies beyond any that evidence can reach."""
    bounded = min(max(score, 1e-4), 1 - 1e-4)
    return math.log(bounded / (1 - bounded))
