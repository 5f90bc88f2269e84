"""Asking the models about queued links: the embedder about all that could lead, a reranker about a few."""

import asyncio
import heapq
import math
from collections import defaultdict
from collections.abc import Sequence

from cachetools import LRUCache

from crawler.models import Models
from policies.errors import BudgetError, OutageError
from policies.ranking import relevance
from policies.ranking.features import Ranker
from policies.ranking.relevance import QuestionStats
from policies.ranking.score import SCALE
from storage.frontier.rows import StoredLink
from storage.frontier.shortlist import Shortlist

_FORMATIVE_PAGES = 60  # while each choice matters, claims wait for the models
_PAGES_BETWEEN_LATER_ROUNDS = 24
# A run may embed so many links, and so many more for each page. One costs about a millisecond.
_FIRST_ALLOWANCE, _FORMATIVE_ALLOWANCE, _LATER_ALLOWANCE = 1400, 32, 4
_ROUND_SHARE = 2 / 3
_MAX_SHORTLIST = 4096
_RERANKED = 16


class LinkScorer:
    """Gives queued links their `similarity` and `reranker` parts, within an allowance of work."""

    def __init__(
        self, questions: Sequence[str], ranker: Ranker, models: Models, shortlist: Shortlist
    ) -> None:
        self._questions, self._ranker, self._models, self._shortlist = questions, ranker, models, shortlist
        self._pages = 0
        self._allowance = _FIRST_ALLOWANCE
        self._embedded: LRUCache[str, None] = LRUCache(_MAX_SHORTLIST)  # the models still have their vectors
        self._next_round = 0
        self._round: asyncio.Task[None] | None = None

    async def consider(self, new_pages: int) -> None:
        """Score links if that is due. Later in a run it is done seldom, and in the background."""
        self._pages += new_pages
        is_formative = self._pages < _FORMATIVE_PAGES
        self._allowance += new_pages * (_FORMATIVE_ALLOWANCE if is_formative else _LATER_ALLOWANCE)
        if self._round and self._round.done():
            finished, self._round = self._round, None
            finished.result()
        if self._pages < self._next_round or self._round:
            return
        if is_formative:
            self._next_round = self._pages + 1
            await self._score()
        else:
            self._next_round = self._pages + _PAGES_BETWEEN_LATER_ROUNDS
            self._round = asyncio.create_task(self._score())

    async def close(self) -> None:
        if self._round:
            self._round.cancel()
            await asyncio.gather(self._round, return_exceptions=True)

    async def _score(self) -> None:
        weights = self._ranker.weights
        try:
            if weights["similarity"] and not self._models.is_custom:
                await self._embed()
            if weights["reranker"] and self._models.has_reranker:
                await self._rerank()
        except (BudgetError, OutageError):  # the links go on without; visits will meet the same trouble
            self._next_round = self._pages + _PAGES_BETWEEN_LATER_ROUNDS

    async def _embed(self) -> None:
        links, questions = await self._shortlist.for_embedder(min(8 * self._allowance + 1, _MAX_SHORTLIST))
        if not links:
            return
        cosines: dict[int, Sequence[float]] = {}
        try:
            texts = await self._affordable(links, questions)
            columns = [await self._cosines(question, list(texts.values())) for question in questions]
            cosines = dict(zip(texts, zip(*columns, strict=True), strict=True))
        finally:
            await self._shortlist.record_cosines(cosines)

    async def _affordable(self, links: list[StoredLink], questions: list[QuestionStats]) -> dict[int, str]:
        """Return the descriptions, by id, of as many links as the allowance pays for, and charge it.

        A round leaves part of the allowance for the next. If that is too little for all the links, the
        table of token vectors chooses among them.
        """
        texts = {each.id: relevance.describe(each.link, each.path) for each in links}
        merits = {
            texts[it.id]: it.score / SCALE for it in reversed(links) if texts[it.id] not in self._embedded
        }
        room = math.ceil(self._allowance * _ROUND_SHARE)
        if len(merits) > room:
            found = [await self._models.token_similarity(it.text, list(merits)) for it in questions]
            for text, *similarities in zip(merits, *filter(None, found), strict=True):
                merits[text] += max(similarities, default=0.0)
        chosen = heapq.nlargest(room, merits, key=merits.__getitem__)
        self._allowance -= len(chosen)
        left_out = merits.keys() - chosen
        self._embedded.update(dict.fromkeys(chosen))
        return {url_id: text for url_id, text in texts.items() if text not in left_out}

    async def _cosines(self, question: QuestionStats, texts: list[str]) -> list[float]:
        shares = question.steering_queries
        by_query = [await self._models.similarity(query, texts) for query in shares]
        of_question = await self._models.similarity(question.text, texts)
        return relevance.best_cosines(by_query, shares.values(), of_question)

    async def _rerank(self) -> None:
        """Score each of the best links against the question that its words match best."""
        by_question: dict[str, list[StoredLink]] = defaultdict(list)
        for each in await self._shortlist.for_reranker(_RERANKED):
            relevances = self._ranker.relevances(each.link, each.path)
            _, _, question = max(zip(relevances, range(len(relevances)), self._questions, strict=True))
            by_question[question].append(each)
        scores: dict[int, float] = {}
        try:
            for question, links in by_question.items():
                found = await self._models.rerank(
                    question, [relevance.describe(it.link, it.path) for it in links]
                )
                scores.update(zip((each.id for each in links), found, strict=True))
        finally:
            if by_question:
                await self._shortlist.record_reranker(scores)
