"""Asking the reranker about the few links that are about to be fetched."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from crawler.models import Models
from policies.errors import BudgetError, OutageError
from policies.ranking import Ranker, describe
from storage.frontier import Frontier
from storage.rows import StoredLink

SHORTLIST = 16
FORMATIVE_PAGES = 60  # while each choice matters, claims wait for the reranker
_PAGES_BETWEEN_LATER_ROUNDS = 24


class Judge:
    def __init__(self, questions: Sequence[str], ranker: Ranker, models: Models, frontier: Frontier) -> None:
        self._questions, self._ranker, self._models, self._frontier = questions, ranker, models, frontier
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
        links = await self._frontier.unjudged(SHORTLIST)
        by_question: dict[int, list[StoredLink]] = defaultdict(list)
        for stored in links:
            by_question[self._ranker.best_question(stored.link, stored.path)].append(stored)
        scores: dict[int, float | None] = dict.fromkeys(stored.id for stored in links)
        try:
            for asked, group in by_question.items():
                texts = [describe(stored.link, stored.path) for stored in group]
                found = await self._models.rerank(self._questions[asked], texts)
                scores.update(zip((stored.id for stored in group), found, strict=True))
        except (BudgetError, OutageError):  # the links go on unjudged; visits will meet the same trouble
            self._next_round = self._pages + _PAGES_BETWEEN_LATER_ROUNDS
        if scores:
            await self._frontier.record_judgements(scores)
