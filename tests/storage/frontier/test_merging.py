"""Workers on PostgreSQL merge links at the same time, unless those are for the same host."""

import asyncio
from dataclasses import replace

from storage import stats
from storage.frontier import question_stats
from tests import postgres
from tests.storage.frontier.peers import peers, read

A, B = "http://a.test", "http://b.test"


def test_only_the_links_to_a_locked_host_wait(postgres_db):
    locked, done = asyncio.Event(), asyncio.Event()

    async def hold(tx):
        assert await tx.try_locks([B]) == {B}
        locked.set()
        await done.wait()

    async def run():
        async with peers(postgres_db, 2, [f"{A}/"]) as (worker, other):
            (claim,) = await worker.claim(1)
            holding = asyncio.create_task(other.database.write(hold))
            await locked.wait()
            await worker.commit([read(claim, links=[f"{A}/1", f"{A}/2", f"{B}/1"])])
            meanwhile = await worker.database.read(stats.count_urls)
            done.set()
            await holding
            await other.commit([])
            return meanwhile["queued"], (await worker.database.read(stats.count_urls))["queued"]

    assert asyncio.run(run()) == (2, 3)


def test_no_count_is_lost_when_all_merge_at_once(postgres_db):
    hosts = [f"http://host{number}.test" for number in range(6)]

    async def work(peer):
        while (claims := await peer.claim(2)) or not peer.offer.stop:
            links = [
                [f"{host}/{each.url_id % 20}" for host in hosts[each.url_id % 3 :: 3]] for each in claims
            ]
            await peer.commit([read(each, links=found) for each, found in zip(claims, links, strict=True)])

    async def run():
        async with peers(postgres_db, 4, [f"{host}/" for host in hosts]) as team:
            await asyncio.gather(*map(work, team))
            return await team[0].database.read(question_stats.load)

    (question,) = asyncio.run(run())
    query = "SELECT sum(links), sum(visits), (SELECT count(*) FROM urls WHERE stage = 2) FROM hosts"
    assert tuple(postgres.execute(postgres_db, query)[0]) == (question.links,) * 3
    assert question.links > len(hosts)


def test_what_two_workers_learn_of_a_question_adds_up(postgres_db):
    def changed(before, **fields):
        return [replace(before[0], **fields)]

    async def run():
        async with peers(postgres_db, 1) as (worker,):
            read, write = worker.database.read, worker.database.write
            before = changed(await read(question_stats.load), pages_since_answer=1, queries={"plan": ["a"]})
            await write(question_stats.save, before)
            one = changed(before, links=2, cosines=[1, 0.5, 1e-07], pages_since_answer=3, best_score=0.9)
            two = changed(
                before, links=3, cosines=[2, 1, 0.5], pages_since_answer=2, queries={"parts": ["’b"]}
            )
            for after in (one, two):
                await write(question_stats.add, before, after)
            (both,) = await read(question_stats.load)
            await write(question_stats.add, before, changed(before, pages_since_answer=0))
            return both, (await read(question_stats.load))[0]

    both, renewed = asyncio.run(run())
    assert (both.links, both.cosines, both.best_score) == (5, [3, 1.5, 0.5000001], 0.9)
    assert both.queries == {"plan": ["a"], "parts": ["’b"]}
    assert (both.pages_since_answer, renewed.pages_since_answer) == (4, 0)
