"""Workers without processes or HTTP: connections of their own to one frontier."""

from contextlib import AsyncExitStack, asynccontextmanager
from datetime import date

from crawler.config.settings import Settings
from policies.ranking.candidate import Candidate
from policies.ranking.features import Ranker
from storage import state
from storage.db.database import connect
from storage.frontier import leasing
from storage.frontier.batch import FrontierPolicy
from storage.frontier.outcomes import NewPassage, Outcome, PageFacts
from storage.frontier.queue import Frontier
from storage.schema import Stage

QUESTION = "lighthouse"


class Peer:
    def __init__(self, database, settings):
        self.database, self.politeness = database, settings.politeness
        ranker = Ranker([QUESTION], settings.preferences, date(2026, 1, 1))
        self.rules = FrontierPolicy(ranker, settings.scope)
        self.frontier = Frontier(database, self.rules, settings.budget, settings.politeness)
        self.held = set()

    async def claim(self, room):
        """Pages. Whatever robots.txt stands before them is found empty."""
        self.offer = await self.frontier.claim(room, held=self.held)
        self.held.update(each.url_id for each in self.offer.claims)
        if robots := [each for each in self.offer.claims if each.for_robots]:
            await self.commit([Outcome(each, Stage.QUEUED, robots=("", 0)) for each in robots])
            return [each for each in self.offer.claims if not each.for_robots] or await self.claim(room)
        return list(self.offer.claims)

    async def commit(self, outcomes):
        self.held.difference_update(each.claim.url_id for each in outcomes)
        return await self.frontier.commit(outcomes)

    async def beat(self):
        await self.database.write(leasing.beat, self.politeness)


@asynccontextmanager
async def peers(db, count, urls=(), **options):
    settings = Settings.of({"max_pages": 10_000, "delay": 0, "host_concurrency": 4} | options)
    async with AsyncExitStack() as stack:
        # Opened so, a file lets several connections in, which then can race as a server's do.
        modes = ["create", *["annotate"] * (count - 1)]
        team = [Peer(await stack.enter_async_context(connect(db, mode)), settings) for mode in modes]
        await team[0].database.write(state.save_state, [QUESTION], {})
        await team[0].database.write(state.add_links, team[0].rules, list(map(Candidate, urls)))
        for peer in team:
            await peer.database.write(leasing.join, settings.politeness)
        yield team


def read(claim, text="", links=()):
    facts = PageFacts(claim.link.url, "", "hash", claim.url_id, 1, "", None, None, None, None)
    passages = [NewPassage(0, 0, len(text), text, "", None, 0.9)] if text else []
    return Outcome(claim, Stage.READ, page=facts, passages=passages, links=list(map(Candidate, links)))
