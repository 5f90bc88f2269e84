import asyncio
import random
from collections import Counter

import asyncpg
import pytest

from storage import stats
from storage.db.backends import postgresql
from storage.db.statements import Statement
from storage.frontier import leasing
from storage.frontier.outcomes import Outcome
from storage.frontier.shortlist import Shortlist
from storage.schema import Stage, crawl
from tests import postgres
from tests.storage.frontier.peers import peers, read

URLS = [f"http://host{n % 5}.test/{n}" for n in range(300)]
SPEND_A_PAGE = Statement(crawl.update().values(pages=crawl.c.pages + 1))


async def sql(db, query):
    return await asyncio.to_thread(postgres.execute, db, query)


async def fall_silent(db, peer):
    await sql(db, f"UPDATE workers SET seen_at = seen_at - 31 WHERE name = '{peer.database.worker}'")


@pytest.mark.parametrize(("max_pages", "reason"), [(137, "max_pages"), (1000, "exhausted")])
def test_concurrent_claims_never_overlap_or_overspend(db, max_pages, reason):
    claimed, at_host, most_at_host = Counter(), Counter(), Counter()

    async def work(peer):
        while (claims := await peer.claim(5)) or not peer.offer.stop:
            claimed.update(each.link.url for each in claims)
            at_host.update(each.host_id for each in claims)
            most_at_host.update(at_host - most_at_host)
            await asyncio.sleep(0.005)
            at_host.subtract(each.host_id for each in claims)
            await peer.commit([read(each, links=links_of(each.link.url)) for each in claims])
        return peer.offer.stop

    def links_of(url):
        return [URLS[(URLS.index(url) + 1) % len(URLS)], *random.Random(url).sample(URLS, 10)]

    async def run():
        async with peers(db, 4, URLS[:5], max_pages=max_pages) as team:
            return await asyncio.gather(*map(work, team)), await team[0].database.read(stats.ledger)

    reasons, (spent, *_) = asyncio.run(run())
    assert set(reasons) == {reason}
    assert len(claimed) == claimed.total() == spent == min(max_pages, len(URLS))
    assert max(most_at_host.values()) <= 4


def test_a_worker_taken_for_dead_cannot_commit_and_knows_it(postgres_db):
    async def run():
        async with peers(postgres_db, 2, URLS[:1]) as (sleeper, other):
            (old,) = await sleeper.claim(1)
            assert sleeper.frontier.holds(old)
            await fall_silent(postgres_db, sleeper)
            await other.beat()
            await sleeper.beat()
            assert await sleeper.claim(1) == []  # while its old visit lasts
            assert not sleeper.frontier.holds(old)
            (new,) = await other.claim(1)
            assert await sleeper.commit([read(old, "stale")]) == []
            await other.commit([read(new, "fresh")])

    asyncio.run(run())
    assert [text for (text,) in postgres.execute(postgres_db, "SELECT text FROM passages")] == ["fresh"]
    assert postgres.execute(postgres_db, "SELECT pages FROM crawl")[0][0] == 1


def test_a_worker_whose_heart_has_stopped_is_lent_nothing(postgres_db):
    async def run():
        async with peers(postgres_db, 1, URLS[:1]) as (peer,):
            await fall_silent(postgres_db, peer)
            assert await peer.claim(1) == []
            await peer.beat()
            assert len(await peer.claim(1)) == 1

    asyncio.run(run())


def test_near_copies_saved_at_the_same_moment_count_once(postgres_db):
    def text(number, ending):
        chance = random.Random(number)
        return " ".join("".join(chance.choices("abcdefgh", k=6)) for _ in range(200)) + ending

    async def run():
        async with peers(postgres_db, 2, URLS) as team:
            for number in range(10):
                claims = [(await peer.claim(1))[0] for peer in team]
                pages = [[read(claim, text(number, " end" * n))] for n, claim in enumerate(claims)]
                committed = await asyncio.gather(
                    *(peer.commit(page) for peer, page in zip(team, pages, strict=True))
                )
                assert sum(len(each.novelty.passages) for (each,) in committed) == 1
            assert await team[0].database.read(stats.count_passages) == 10

    asyncio.run(run())


def hang_up_at_next_commit(monkeypatch, arrives):
    real_command = postgresql.PostgreSQL.command

    async def hang_up(backend, connection, command):
        if command != "COMMIT":
            return await real_command(backend, connection, command)
        monkeypatch.undo()
        if arrives:
            await real_command(backend, connection, command)
        connection.terminate()
        raise asyncpg.ConnectionDoesNotExistError("connection was closed in the middle of operation")

    monkeypatch.setattr(postgresql.PostgreSQL, "command", hang_up)


@pytest.mark.parametrize("arrives", [True, False])
def test_a_page_is_charged_and_saved_once_though_commits_go_unanswered(postgres_db, monkeypatch, arrives):
    async def run():
        async with peers(postgres_db, 1, URLS[:1]) as (peer,):
            (robots,) = (await peer.frontier.claim(1)).claims
            await peer.commit([Outcome(robots, Stage.QUEUED, robots=("", 0))])
            hang_up_at_next_commit(monkeypatch, arrives)
            (claim,) = await peer.claim(1)
            hang_up_at_next_commit(monkeypatch, arrives)
            await peer.commit([read(claim, "text")])

    asyncio.run(run())
    assert postgres.execute(postgres_db, "SELECT pages, (SELECT count(*) FROM passages) FROM crawl") == [
        (1, 1)
    ]


@pytest.mark.parametrize("arrives", [True, False])
def test_any_write_whose_commit_goes_unanswered_takes_effect_once(postgres_db, monkeypatch, arrives):
    async def run():
        async with peers(postgres_db, 1) as (peer,):
            hang_up_at_next_commit(monkeypatch, arrives)
            await peer.database.write(lambda tx: tx.run(SPEND_A_PAGE))
            return await peer.database.read(stats.ledger)

    assert asyncio.run(run())[0] == 1


@pytest.mark.parametrize("mid_statement", [False, True])
def test_the_locks_of_a_frozen_worker_end(postgres_db, monkeypatch, mid_statement):
    monkeypatch.setattr(postgresql, "_EVICT_FROZEN", postgresql._EVICT_FROZEN.replace("15s", "1s"))
    monkeypatch.setattr(
        postgresql.PostgreSQL, "begin_write", postgresql.PostgreSQL.begin_write.replace("15s", "1s")
    )
    frozen, thawed = asyncio.Event(), asyncio.Event()

    async def freeze(tx):
        await tx.run(SPEND_A_PAGE)
        if mid_statement:  # the server has a statement, and waits to be told to run it
            await tx._driver.prepare("SELECT 1")
        frozen.set()
        await thawed.wait()

    async def run():
        async with peers(postgres_db, 2) as (sleeper, other):
            waking = asyncio.create_task(sleeper.database.write(freeze))
            await frozen.wait()
            try:
                await asyncio.wait_for(other.beat(), leasing.LEASE_SECONDS)
            finally:
                thawed.set()
            await waking
            return await other.database.read(stats.ledger)

    assert asyncio.run(run())[0] == 1


@pytest.mark.parametrize("analyzed", [False, True])
def test_a_turn_does_not_read_the_queue_though_it_was_planned_when_that_was_short(postgres_db, analyzed):
    queued, turns = 60_000, 10
    columns = """
        SELECT quote_ident(column_name) FROM information_schema.columns
        WHERE table_name = 'urls' AND column_name != 'id'
    """
    rows_read = """
        SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)
            + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)
    """

    async def take_turns(peer, first):
        for turn in range(first, first + turns):
            await peer.beat()
            links = [f"http://host{n % 5}.test/{turn}/{n}" for n in range(20)]
            await peer.commit([read(each, each.link.url, links) for each in await peer.claim(1)])
            await Shortlist(peer.database, peer.rules).for_embedder(8)

    async def run():
        async with peers(postgres_db, 1, URLS[:5]) as (peer,):
            await take_turns(peer, 0)
            names = [name for (name,) in await sql(postgres_db, columns)]
            changed = {"key": "key || '/' || n", "score": "score - n % 1000"}
            values = ", ".join(changed.get(name, name) for name in names)
            model = "SELECT DISTINCT ON (host_id) * FROM urls WHERE stage = 0"
            await sql(
                postgres_db,
                f"INSERT INTO urls ({', '.join(names)}) SELECT {values} "
                f"FROM ({model}) AS model, generate_series(1, {queued // 5}) AS n",
            )
            if analyzed:
                await sql(postgres_db, "ANALYZE")
            await take_turns(peer, turns)
        others = (
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND pid != pg_backend_pid()"
        )
        while await sql(postgres_db, others):  # a connection reports its counts as it ends  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    asyncio.run(run())
    assert 0 < postgres.execute(postgres_db, rows_read)[0][0] < queued
