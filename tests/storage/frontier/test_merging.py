"""Workers on PostgreSQL merge links at the same time, unless those are for the same host."""

import asyncio

from storage import stats
from storage.frontier import rows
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
            return await team[0].database.read(rows.load_question_stats)

    (question,) = asyncio.run(run())
    query = "SELECT sum(links), sum(visits), (SELECT count(*) FROM urls WHERE stage = 2) FROM hosts"
    assert tuple(postgres.execute(postgres_db, query)[0]) == (question.links,) * 3
    assert question.links > len(hosts)
