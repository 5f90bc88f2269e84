import asyncio
import time

from policies.errors import BudgetError
from storage import stats
from storage.quota import SharedQuota
from tests.storage.frontier.peers import peers


def call_together(db, calls_each, *, max_tokens=10**6, gap_seconds=0, concurrent=None):
    """Three workers with two callers each. Gives calls, most at once, tokens and seconds."""
    made, under_way = [], []

    async def call(peer):
        quota = SharedQuota(peer.database)
        quota.max_tokens = max_tokens
        for _ in range(calls_each):
            try:
                await quota.reserve("rerank", 100, gap_seconds, concurrent)
            except BudgetError:
                return
            under_way.append(peer)
            made.append(len(under_way))
            await asyncio.sleep(0.05)
            under_way.remove(peer)
            await quota.settle("rerank", 100, 60)

    async def run():
        async with peers(db, 3) as team:
            began = time.monotonic()
            await asyncio.gather(*map(call, team * 2))
            seconds = time.monotonic() - began
            return len(made), max(made), (await team[0].database.read(stats.ledger))[1], seconds

    return asyncio.run(run())


def test_workers_together_spend_the_token_budget_and_no_more(postgres_db):
    calls, _, tokens, _ = call_together(postgres_db, 20, max_tokens=1000)
    assert (calls, tokens) == (16, 960)  # a seventeenth might have cost 100


def test_workers_together_keep_to_the_limit_on_concurrent_requests(postgres_db):
    calls, most_at_once, _, _ = call_together(postgres_db, 2, concurrent=2)
    assert calls == 12
    assert most_at_once <= 2


def test_workers_together_keep_to_the_rate(postgres_db):
    calls, _, _, seconds = call_together(postgres_db, 1, gap_seconds=0.2)
    assert seconds >= (calls - 1) * 0.2 == 1.0
