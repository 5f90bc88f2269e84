"""Noticing that a crawl has stalled, and searching again for what is still missing."""

from collections.abc import Sequence
from itertools import zip_longest

from crawler.discovery.keywords import further_queries
from crawler.engine.seeding import Searcher
from storage.corpus import results
from storage.db.database import Database
from storage.frontier.queue import Committed

_FIRST_WAIT_PAGES = 8


class StallWatch:
    """Searches again after a run of pages with no better passage. Each wait is twice the one before."""

    def __init__(self, database: Database, questions: Sequence[str], searcher: Searcher) -> None:
        self._database, self._questions, self._searcher = database, list(questions), searcher
        self._best_scores = [0.0] * len(questions)
        self._wait_pages, self._stalled_pages = _FIRST_WAIT_PAGES, 0

    async def note(self, committed: Sequence[Committed]) -> None:
        """Count the pages of a commit, and search if they complete a stall."""
        for each in committed:
            self._stalled_pages += each.outcome.charged and not each.outcome.claim.for_robots
            for passage in each.novelty.passages:
                if passage.score > self._best_scores[passage.question_id]:
                    self._best_scores[passage.question_id], self._stalled_pages = passage.score, 0
        if self._stalled_pages >= self._wait_pages:
            self._wait_pages, self._stalled_pages = 2 * self._wait_pages, 0
            await self.search()

    async def search(self) -> bool:
        """Try the open questions' further queries in turn, until some URL is new. Tell whether one was."""
        if not await self._searcher.has_any():
            return False
        verdicts = await self._database.read(results.verdicts, self._questions)
        queries = [further_queries(it.question, it.missing) for it in verdicts if it.verdict != "answered"]
        for turn in zip_longest(*queries):
            if await self._searcher.again([query for query in turn if query]):
                return True
        return False
