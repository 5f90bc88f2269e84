"""Scores the chunks of a page in stages: a cheap match for all of them, then models for the promising few."""

import asyncio
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from crawler.models import Models
from policies.passages import weights
from policies.passages.chunking import Chunking
from policies.passages.features import Array, Coverage, Features, texts_to_match, word_matches
from policies.passages.outline import Outline
from policies.passages.scores import log_odds
from policies.passages.selection import RIVALS_LAG
from policies.text.query import query_for

INLINE_CHARS = 100_000  # cutting up or matching more would hold up the event loop for several milliseconds

# How far a chunk's first estimate may fall short, in log-odds, for the embedder to read it all the same.
# Words miss more than the token table does.
_SLACK: Mapping[weights.Evidence, float] = {"token_table": 0.5, "words": 1.0}
_FOREIGN_SLACK = 0.9  # more, since across languages the first estimate is much less sure
_GLANCES_SLACK, _SURPRISE = 0.6, 0.7
_RERANKERS_SLACK = 1.0

_SHORTLISTED = 4  # times the number that the embedder may read
_LONG_SHOTS = 3
_LINK_LIST_SCORE = 0.4  # at most: on the subject, but never a likely answer
_RERANKED = 8
_SCORED_BY_USER = 512
_SAMPLED_FIRST, _SAMPLED_AT_MOST = 16, 256  # of a page in another language, when there is no token table
_SAMPLES_SLACK = 2.0


class Effort(NamedTuple):
    """How closely a page is read. That depends only on how near its chunks come to these two scores."""

    most_read: int  # chunks that the embedder may read,
    least: float = 0.0  # if they come near this
    long_shot: float = 0.0  # a very few are read if they come near only this


async def score_chunks(
    query: str, outline: Outline, models: Models | None, effort: Effort, chunking: Chunking = "auto"
) -> Array:
    """Return a score from 0 to 1 for each chunk of a page."""
    arguments = query, outline, models, effort
    is_short = len(outline.text) <= INLINE_CHARS
    cascade = _Cascade(*arguments) if is_short else await asyncio.to_thread(_Cascade, *arguments)
    if models is None:
        odds = cascade.estimate()
    elif models.is_custom:
        return await cascade.ask_scorer(models)
    else:
        odds = await cascade.read(models, models.chunking if chunking == "auto" else chunking)
    scores: Array = 0.5 + 0.5 * np.tanh(odds / 2)
    for index in np.flatnonzero(scores > _LINK_LIST_SCORE).tolist():
        if outline.is_link_list(index):  # it may repeat the whole question, yet only points at the answer
            scores[index] = _LINK_LIST_SCORE
    return scores


class _Cascade:
    """One page on its way through the stages. It starts with the token table, or words if there is none."""

    def __init__(self, query: str, outline: Outline, models: Models | None, effort: Effort) -> None:
        self._query, self._outline, self._most_read = query, outline, effort.most_read
        self._least = log_odds(effort.least) if effort.least else -math.inf
        self._long_shot = log_odds(effort.long_shot) if effort.long_shot else -math.inf
        table, texts = models and models.token_table, texts_to_match(outline)
        self._evidence: weights.Evidence = "token_table" if table else "words"
        matches = table.matches(query, texts) if table else word_matches(query_for(query), texts)
        self._coverage = Coverage(query, outline, matches)
        self._features = self._coverage.features() | (self._coverage.language_features() if models else {})
        self._estimates = weights.odds(self._evidence, self._features)

    def estimate(self) -> Array:
        """Return each chunk's log-odds without a model."""
        return self._with_flaws(self._shortlist(self._least))

    async def read(self, models: Models, chunking: Chunking) -> Array:
        """Return each chunk's log-odds, once the models have read the promising ones."""
        if self._evidence == "words" and self._features["foreign"]:
            read, odds = await self._survey(models, chunking)
        elif read := sorted(self._promising()):
            odds = await self._embed(models, read, chunking)
            if len(read) <= _LONG_SHOTS and self._is_underrated(read, odds):
                read = sorted(_best(self._estimates, -math.inf, self._most_read))
                odds = await self._embed(models, read, chunking)
        else:
            return np.minimum(self._estimates, self._least - 1)  # no model has vouched for any
        if models.has_reranker:
            odds = await self._rerank(models, read, odds)
        return _merged(self._estimates, read, odds)

    def _promising(self) -> list[int]:
        """Return the chunks that the embedder should read: more of them the nearer the page is to the bar."""
        slack = _SLACK[self._evidence] + _FOREIGN_SLACK * bool(self._features["foreign"])
        has_bar = self._least > -math.inf
        is_blind = self._evidence == "words" and not np.any(self._features["chunk_and_headings"])
        if has_bar and is_blind and len(self._estimates) > _LONG_SHOTS:
            return []
        worth_a_glance = self._long_shot - slack
        estimates = self._with_flaws(self._shortlist(worth_a_glance))
        if estimates.max() < self._least - slack:
            return _best(estimates, worth_a_glance, _LONG_SHOTS)
        if has_bar and self._evidence == "token_table":  # it orders a page well enough to leave out the rest
            return _best(estimates, max(self._least, estimates.max() - RIVALS_LAG) - slack, self._most_read)
        return _best(estimates, -math.inf, self._most_read)

    def _is_underrated(self, read: list[int], odds: Array) -> bool:
        """Whether a glance found the page near the bar and far better than its estimate, which misleads."""
        return bool(odds.max() >= max(self._least - _GLANCES_SLACK, self._estimates[read].max() + _SURPRISE))

    async def _embed(self, models: Models, indices: list[int], chunking: Chunking) -> Array:
        """Return the log-odds of these chunks, which are in page order, once the embedder has read them."""
        features = self._features_of(indices)
        if self._evidence == "token_table":
            late = await models.late_matches(self._query, list(map(self._outline.for_models, indices)))
            features |= self._coverage.late_features(*map(np.array, zip(*late, strict=True)))
            if chunking != "naive":
                features["cosine"] = await self._chunked_late(models, indices, chunking)
            return weights.odds("late_interaction", features) + self._priors(indices)
        if chunking == "naive":
            cosines = np.array(await models.similarity(self._query, self._in_context(indices)))
        else:
            cosines = await self._chunked_late(models, indices, chunking)
        if not models.calibrated:  # the cosines then only order the page, whose best chunk keeps its estimate
            odds = weights.odds("cosine", features | {"cosine": cosines})
            return odds + float(weights.odds("words", features).max() - odds.max())
        features |= self._coverage.cosine_features(cosines)
        return weights.odds("cosine", features) + self._priors(indices)

    async def _chunked_late(self, models: Models, indices: list[int], chunking: Chunking) -> Array:
        """Return the cosines of chunks that are read together.

        Those do not compare across pages, so they are shifted until the best is what it would be alone.
        """
        bodies = [self._outline.bodies[index] for index in indices]
        cosines = np.array(await models.similarity(self._query, bodies, chunking))
        best = max(zip(cosines, self._estimates[indices], indices, strict=True))[2]
        [alone] = await models.similarity(self._query, self._in_context([best]))
        shifted: Array = cosines - cosines.max() + alone
        return shifted

    async def _survey(self, models: Models, chunking: Chunking) -> tuple[list[int], Array]:
        """Read a page where words are no guide: a sample, and then much more if that is on the subject."""
        chunks = len(self._estimates)
        for count in (_SAMPLED_FIRST, _SAMPLED_AT_MOST):
            spread = range(0, chunks, math.ceil(chunks / count))
            read = sorted({*spread, *_best(self._estimates, -math.inf, self._most_read // 2)})
            odds = await self._embed(models, read, chunking)
            if len(read) == chunks or (models.calibrated and odds.max() < self._least - _SAMPLES_SLACK):
                break
        return read, odds

    async def _rerank(self, models: Models, indices: list[int], odds: Array) -> Array:
        least = self._least - _RERANKERS_SLACK if models.calibrated else -math.inf
        if not (best := _best(odds, least, _RERANKED)):
            return odds
        scores = await models.rerank(self._query, self._in_context([indices[at] for at in best]))
        features: Features = {"before": odds[best], "reranker": np.array(list(map(log_odds, scores)))}
        return _merged(odds, best, weights.odds("reranker", features))

    async def ask_scorer(self, models: Models) -> Array:
        """Return a user's scores as they are. They may value what words do not, so they see many chunks."""
        shown = sorted(_best(self._estimates, -math.inf, _SCORED_BY_USER))
        scores = np.zeros(len(self._estimates))
        scores[shown] = await models.rerank(self._query, [self._outline.bodies[index] for index in shown])
        return scores

    def _shortlist(self, least: float) -> list[int]:
        return _best(self._estimates, least, _SHORTLISTED * self._most_read)

    def _with_flaws(self, indices: list[int]) -> Array:
        """Return the estimates, lowered for these chunks by what counts against them."""
        if indices:
            odds = weights.odds(self._evidence, self._features_of(indices)) + self._priors(indices)
            self._estimates = _merged(self._estimates, indices, odds)
        return self._estimates

    def _features_of(self, indices: list[int]) -> Features:
        known = {name: it if isinstance(it, float) else it[indices] for name, it in self._features.items()}
        return known | self._coverage.flaws(indices)

    def _priors(self, indices: Sequence[int]) -> Array:
        priors = [self._outline.prior(index) for index in indices]
        return np.log(np.maximum(priors, 1e-3))

    def _in_context(self, indices: Sequence[int]) -> list[str]:
        return [" ".join(self._outline.for_models(index)).lstrip() for index in indices]


def _best(odds: Array, least: float, count: int) -> list[int]:
    """Return the indices of up to `count` values that reach `least`, highest first."""
    indices = np.flatnonzero(odds >= least)
    best: list[int] = indices[np.argsort(-odds[indices], kind="stable")[:count]].tolist()
    return best


def _merged(before: Array, indices: list[int], after: Array) -> Array:
    """Return a stage's log-odds for the chunks that it saw. The others keep their order, below those."""
    merged: Array = np.minimum(before + min(0.0, float(np.mean(after - before[indices]))), after.min())
    merged[indices] = after
    return merged
