"""The indexed claim against a slow recount."""

import asyncio
import random
from datetime import date

import pytest
from sqlalchemy import select

from policies.politeness.delays import FAR_BELOW, Politeness
from policies.ranking import score
from policies.ranking.candidate import Candidate, Tier
from policies.ranking.features import Preferences, Ranker
from policies.reasons import Code, Reason
from policies.stopping import Budget
from policies.urls.scope import Scope
from storage import state
from storage.db.database import connect
from storage.db.statements import Statement
from storage.frontier import leasing, rows
from storage.frontier.batch import FrontierBatch, FrontierPolicy
from storage.frontier.outcomes import NewPassage, Outcome, PageFacts
from storage.frontier.parts import PartLayout
from storage.frontier.queue import Frontier
from storage.schema import Stage, hosts, urls

QUESTION = "alpha beta gamma"
WORDS = ["alpha", "beta", "gamma", "delta", "index", "2019", "fr"]
PACE = Politeness(delay=0, concurrency=1, host_concurrency=1)
QUEUED = Statement(select(urls.c.id, urls.c.host_id, urls.c.parts).where(urls.c.stage == 0))
HOST_IDS = Statement(select(hosts.c.id))


async def recount(tx, ranker):
    """The score of every queued URL, from its stored parts and its host's statistics."""
    known = await rows.load_hosts(tx, [host_id for (host_id,) in await tx.run(HOST_IDS)])
    bonus = {it.id: score.total(ranker.host_parts(it.origin, it.stats), ranker.weights) for it in known}
    return {
        url_id: score.total(PartLayout(score.LINK_PARTS).unpack(parts), ranker.weights) + bonus[host_id]
        for url_id, host_id, parts in await tx.run(QUEUED)
    }


async def score_afresh(tx, policy):
    """The score that every queued URL would get now, from its evidence and today's statistics."""
    batch, ranker = FrontierBatch(tx, policy), policy.ranker
    await batch.review(await rows.load_links(tx, [url_id for url_id, *_ in await tx.run(QUEUED)]))
    await batch.load_group_stats()
    return {
        it.stored.id: score.total(
            ranker.link_parts(it.link, it.path, it.host.stats, batch.stats(it.group_key))
            | ranker.host_parts(it.host.origin, it.host.stats),
            ranker.weights,
        )
        for it in batch.entries.values()
    }


def visited(claim, chance):
    if claim.for_robots:
        return Outcome(claim, Stage.QUEUED, robots=("", 0))
    if chance.random() < 0.2:
        return Outcome(claim, Stage.FAILED, Reason(Code.OTHER, "a wall"), wall=True)
    links = [
        Candidate(
            f"http://host{chance.randrange(4)}.example/"
            + "/".join(chance.sample(WORDS, chance.randint(1, 3))),
            " ".join(chance.sample(WORDS, 2)),
            depth=claim.link.depth + 1,
        )
        for _ in range(chance.randint(3, 15))
    ]
    passages = [NewPassage(0, 0, 1, claim.link.url, "", None, chance.random())] * (chance.random() < 0.4)
    facts = PageFacts(claim.link.url, "", claim.link.url, claim.url_id, 1, "", None, None, None, None)
    return Outcome(claim, Stage.READ, page=facts, passages=passages, links=links)


@pytest.mark.parametrize("seed", range(3))
def test_a_claim_is_the_best_url_of_a_full_recount(db, seed):
    chance = random.Random(seed)
    rules = FrontierPolicy(Ranker([QUESTION], Preferences(diversity=3), date(2026, 1, 1)), Scope())
    seeds = [Candidate(f"http://host{n}.example/", tier=Tier.SEED.value) for n in range(2)]

    async def run():
        async with connect(db, "create") as database:
            await database.write(state.save_state, [QUESTION], {})
            await database.write(state.add_links, rules, seeds)
            await database.write(leasing.join, PACE)
            frontier = Frontier(database, rules, Budget(1000, 0, 0), PACE)
            for _ in range(80):
                scores = await database.read(recount, rules.ranker)
                fresh = await database.read(score_afresh, rules)
                [claim] = (await frontier.claim(room=1)).claims
                assert scores[claim.url_id] == max(scores.values())
                assert (
                    fresh[claim.url_id] > max(fresh.values()) - FAR_BELOW * score.SCALE
                )  # none far out of date
                await frontier.commit([visited(claim, chance)])

    asyncio.run(run())
