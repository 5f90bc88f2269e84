"""Picks the passages of one page: words first, then embeddings, then the reranker, each on fewer chunks."""

import asyncio
from collections.abc import Iterable, Sequence

from crawler.config.settings import Picking
from crawler.models import Models
from policies.passages.chunking import CHUNK_CHARS, Chunking, in_context
from policies.passages.fusion import ANSWER_COSINE, NEAR_COSINE, Fusion, log_odds
from policies.passages.matching import Matches, match
from policies.passages.selection import Passage, assemble
from policies.text.query import language_of, query_for

_INLINE_CHARS = 50_000  # matching more would hold up the event loop for several milliseconds
_LEAST_CHUNK_CHARS = 80
_SMALL_PAGE_CHARS = 3000  # cheap enough for models to read even if it shares no word with the question

# How many chunks each model reads.
_EMBEDDED_FIRST, _EMBEDDED_USUALLY, _EMBEDDED_AT_MOST = 12, 32, 96
_EMBEDDED_LATE, _EMBEDDED_LATE_IF_PROMISING = 24, 80
_RERANKED_BESIDE_COSINES = 2
_RERANKED = 10
_RERANKED_ACROSS_LANGUAGES = 20  # the reranker knows more languages than the embedder
_SKIMMED = 3
_SKIMMED_IF_PROMISING = 6
_SCORED_BY_USER = 512
_EMBEDDED_BYTES = 90_000  # where words are no guide; a second or so of one core

_CLEAR_COSINE = ANSWER_COSINE + 0.02
_STRONG_WORD_ODDS = 0.4
_WITHIN_RERANKERS_REACH = 2 / 3  # of the least score that is kept


async def pick_passages(
    question: str,
    text: str,
    picking: Picking,
    models: Models | None,
    *,
    title: str = "",
    link_texts: Iterable[str] = (),
    thorough: bool = True,
) -> list[Passage]:
    """The passages of `text` that bear on the question, best first.

    `link_texts` are those of the page's links, by which a table of contents is known.
    Unless `thorough`, models see only a few chunks, and only if the question's words are in them.
    """
    query = query_for(question)
    foreign = models is not None and language_of(text) != query.language
    least_odds = log_odds(picking.min_score * _share_asked_of_words(models, thorough or foreign))
    arguments = query, text, title, least_odds, max(_LEAST_CHUNK_CHARS, min(CHUNK_CHARS, picking.page_chars))
    matches = match(*arguments) if len(text) <= _INLINE_CHARS else await asyncio.to_thread(match, *arguments)
    if not matches.chunks or max(matches.odds) < least_odds:
        return []

    cascade = _Cascade(question, text, title, picking, matches, foreign)
    if models and models.is_custom:
        await cascade.ask_scorer(models)
    elif models:
        if picking.min_score and not (foreign or matches.shares_a_word or len(text) <= _SMALL_PAGE_CHARS):
            return []
        await (cascade.read(models) if thorough else cascade.skim(models))
    return cascade.passages(link_texts)


def _share_asked_of_words(models: Models | None, look_anyway: bool) -> float:
    """The share of the least score that a page must reach on words alone, or be dropped unseen."""
    if models is None:
        return 1.0
    return 0.0 if look_anyway or models.is_custom else 0.8


class _Cascade:
    """One page on its way through the models."""

    def __init__(
        self, question: str, text: str, title: str, picking: Picking, matches: Matches, foreign: bool
    ) -> None:
        self._question, self._text, self._title, self._picking = question, text, title, picking
        self._foreign = foreign  # the page is not in the question's language
        self._best_word_odds = max(matches.odds)
        self._fusion = Fusion(matches, len(text), foreign=foreign)

    def passages(self, link_texts: Iterable[str]) -> list[Passage]:
        picking = self._picking
        return assemble(self._text, self._fusion, picking.page_chars, picking.min_score, link_texts)

    async def read(self, models: Models) -> None:
        fusion = self._fusion
        if self._cosines_score(models) or len(fusion.chunks) > _RERANKED:  # else the reranker reads them all
            self._add_cosines(models, await self._survey(models))
        if not fusion.has_cosines:
            await self._rerank(models, fusion.best(_RERANKED))
        elif max(fusion.scores()) >= self._picking.min_score * _WITHIN_RERANKERS_REACH:
            count = _RERANKED_ACROSS_LANGUAGES if self._foreign else _RERANKED_BESIDE_COSINES
            await self._rerank(models, fusion.best(count))

    async def skim(self, models: Models) -> None:
        promising = self._best_word_odds > _STRONG_WORD_ODDS
        best = self._fusion.best(_SKIMMED_IF_PROMISING if promising else _SKIMMED)
        if self._cosines_score(models):  # at half the reranker's cost
            self._add_cosines(models, await self._cosines(models, best))
        if not self._fusion.has_cosines:
            await self._rerank(models, best)

    async def ask_scorer(self, models: Models) -> None:
        """A user's scorer may value what words do not, so it sees as many chunks as is sensible."""
        shown = sorted(self._fusion.best(_SCORED_BY_USER))
        scores = await models.rerank(self._question, self._bodies(shown))
        self._fusion.overrule(dict(zip(shown, scores, strict=True)))

    async def _survey(self, models: Models) -> dict[int, float]:
        if self._foreign:
            return await self._survey_everywhere(models)
        if not self._cosines_score(models):
            promising = self._best_word_odds > _STRONG_WORD_ODDS
            count = _EMBEDDED_LATE_IF_PROMISING if promising else _EMBEDDED_LATE
            return await self._cosines(models, self._fusion.best(count))
        # Down the order that words give, for as long as an answer seems near but not yet found.
        cosines = await self._cosines(models, self._fusion.best(_EMBEDDED_FIRST))
        if max(cosines.values()) < _CLEAR_COSINE:
            cosines = await self._cosines(models, self._fusion.best(_EMBEDDED_USUALLY))
        if NEAR_COSINE <= max(cosines.values()) <= ANSWER_COSINE:
            cosines = await self._cosines(models, self._fusion.best(_EMBEDDED_AT_MOST))
        return cosines

    async def _survey_everywhere(self, models: Models) -> dict[int, float]:
        """Words are no guide, so embed the whole page or, if it is huge, a sample and its best parts."""
        fusion = self._fusion
        some = self._in_context(fusion.best(_RERANKED))
        affordable = _EMBEDDED_BYTES * len(some) // len("".join(some).encode(errors="replace"))
        if len(fusion.chunks) <= affordable:
            return await self._cosines(models, range(len(fusion.chunks)))
        sampled = await self._cosines(models, fusion.sample(affordable * 2 // 3))
        return sampled | await self._cosines(models, fusion.near_best(sampled, affordable // 3))

    async def _cosines(self, models: Models, indices: Iterable[int]) -> dict[int, float]:
        in_order = sorted(indices)
        chunking = self._chunking(models)
        texts = self._in_context(in_order) if chunking == "naive" else self._bodies(in_order)
        return dict(zip(in_order, await models.similarity(self._question, texts, chunking), strict=True))

    def _add_cosines(self, models: Models, cosines: dict[int, float]) -> None:
        if self._cosines_score(models):  # asked again, since the embedder may have failed to load
            self._fusion.add_cosines(cosines, query_for(self._question).language)
        else:
            self._fusion.add_relative_cosines(cosines)

    def _cosines_score(self, models: Models) -> bool:
        return models.calibrated and self._chunking(models) == "naive"

    def _chunking(self, models: Models) -> Chunking:
        return models.chunking if self._picking.chunking == "auto" else self._picking.chunking

    async def _rerank(self, models: Models, indices: Sequence[int]) -> None:
        scores = await models.rerank(self._question, self._in_context(indices))
        self._fusion.add_reranked(dict(zip(indices, scores, strict=True)))

    def _bodies(self, indices: Sequence[int]) -> list[str]:
        chunks = self._fusion.chunks
        return [self._text[chunks[index].start : chunks[index].end] for index in indices]

    def _in_context(self, indices: Sequence[int]) -> list[str]:
        return [in_context(self._text, self._fusion.chunks[index], self._title) for index in indices]
