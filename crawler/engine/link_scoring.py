"""Asking the models about the best queued links: the embedder about many, the reranker about a few."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from crawler.models import Models
from policies.errors import BudgetError, OutageError
from policies.ranking.features import Ranker, Spread, describe
from storage.frontier.rows import StoredLink
from storage.frontier.shortlist import ModelScore, Shortlist

EMBEDDED = 128
RERANKED = 16
FORMATIVE_PAGES = 60  # while each choice matters, claims wait for the models
_PAGES_BETWEEN_LATER_ROUNDS = 24


class LinkScorer:
    def __init__(
        self, questions: Sequence[str], ranker: Ranker, models: Models, shortlist: Shortlist
    ) -> None:
        self._questions, self._ranker, self._models, self._shortlist = questions, ranker, models, shortlist
        self._spreads: dict[int, Spread] = defaultdict(Spread)
        self._pages = 0
        self._next_round = 0
        self._round: asyncio.Task[None] | None = None

    async def consider(self, new_pages: int) -> None:
        """Judge the shortlist if that is due. Later in a run it is done seldom, and in the background."""
        self._pages += new_pages
        if self._round and self._round.done():
            finished, self._round = self._round, None
            finished.result()
        if self._pages < self._next_round or self._round:
            return
        if self._pages < FORMATIVE_PAGES:
            self._next_round = self._pages + 1
            await self._judge()
        else:
            self._next_round = self._pages + _PAGES_BETWEEN_LATER_ROUNDS
            self._round = asyncio.create_task(self._judge())

    async def close(self) -> None:
        if self._round:
            self._round.cancel()
            await asyncio.gather(self._round, return_exceptions=True)

    async def _judge(self) -> None:
        weights = self._ranker.weights
        try:
            if weights["similarity"] and not self._models.is_custom:
                await self._ask("similarity", EMBEDDED)
            if weights["reranker"]:
                await self._ask("reranker", RERANKED)
        except (BudgetError, OutageError):  # the links go on without; visits will meet the same trouble
            self._next_round = self._pages + _PAGES_BETWEEN_LATER_ROUNDS

    async def _ask(self, opinion: ModelScore, limit: int) -> None:
        """Each link is held against the question that its words serve best."""
        links = await self._shortlist.lacking(opinion, limit)
        by_question: dict[int, list[StoredLink]] = defaultdict(list)
        for stored in links:
            by_question[self._ranker.best_question(stored.link, stored.path)].append(stored)
        scores: dict[int, float | None] = dict.fromkeys(stored.id for stored in links)
        try:
            for asked, group in by_question.items():
                found = await self._score(opinion, asked, [describe(each.link, each.path) for each in group])
                scores.update(zip((each.id for each in group), found, strict=True))
        finally:
            if scores:
                await self._shortlist.record(opinion, scores)

    async def _score(self, opinion: ModelScore, asked: int, texts: list[str]) -> list[float]:
        if opinion == "reranker":
            return await self._models.rerank(self._questions[asked], texts)
        return self._spreads[asked].standings(await self._models.similarity(self._questions[asked], texts))
