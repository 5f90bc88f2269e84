"""Paid tokens and rate limits, shared by all workers of a crawl."""

import asyncio

from sqlalchemy import func, select

from policies.errors import BudgetError
from storage.db.database import Database, Transaction
from storage.db.statements import Statement, later, now, param, params, upserting
from storage.schema import calls, crawl, services, workers

_RECHECK_SECONDS = 0.2
_LONGEST_CALL_SECONDS = 90.0  # by then a request has timed out, even if its worker died without saying so
_NO_LIMIT = 2**62

_the_service = services.update().where(services.c.name == param("service"))
_OPEN = upserting(services, "name")
_WAIT = Statement(
    select(services.c.ready_at - now()).where(services.c.name == param("service")).with_for_update()
)
_DEFER = Statement(_the_service.values(ready_at=later(services.c.ready_at, now() + param("seconds"))))
_COUNT = Statement(_the_service.values(tokens=services.c.tokens + param("tokens_used")))

_of_service = calls.c.service == param("service")
_EXPIRE_CALLS = Statement(calls.delete().where(_of_service, calls.c.ends_by < now()))
_COUNT_CALLS = Statement(select(func.count()).where(_of_service))
_BEGIN_CALL = Statement(
    calls.insert().values(**params("service", "worker"), ends_by=now() + _LONGEST_CALL_SECONDS).inline()
)
_my_first_call = select(func.min(calls.c.id)).where(_of_service, calls.c.worker == param("worker"))
_END_CALL = Statement(calls.delete().where(calls.c.id == _my_first_call.scalar_subquery()))

# A worker that was taken for dead starts again from 0, and may then settle what it had reserved before.
_held = later(workers.c.reserved_tokens + param("change"), param("zero"))
_HOLD = Statement(workers.update().where(workers.c.name == param("worker")).values(reserved_tokens=_held))
_reserved = select(func.coalesce(func.sum(workers.c.reserved_tokens), 0)).scalar_subquery()
_BALANCE = Statement(select(crawl.c.tokens, _reserved))
_SPEND = Statement(
    crawl.update()
    .values(tokens=crawl.c.tokens + param("change"))
    .where(crawl.c.tokens + param("change") <= param("most"))
    .returning(crawl.c.tokens)
)


class SharedQuota:
    """A `crawler.services.quota.Quota` in the database, which holds for all workers together."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.max_tokens = 0

    async def reserve(
        self, service: str, tokens: int, gap_seconds: float, concurrent: int | None = None
    ) -> None:
        if not self._database.backend.shared:
            concurrent = None  # a lone worker's client keeps count itself
        while wait := await self._database.write(self._reserve, service, tokens, gap_seconds, concurrent):  # noqa: ASYNC110
            await asyncio.sleep(wait)

    async def settle(self, service: str, reserved: int, used: int) -> None:
        await self._database.write(self._settle, service, reserved, used)

    async def pause(self, service: str, seconds: float) -> None:
        await self._database.write(Transaction.run, _DEFER, service=service, seconds=seconds)

    async def _reserve(
        self, tx: Transaction, service: str, tokens: int, gap_seconds: float, concurrent: int | None
    ) -> float:
        """Reserve and return 0, or return how many seconds to wait before asking again."""
        await tx.run(_OPEN, name=service)
        (wait_seconds,) = await tx.one(_WAIT, service=service)
        if wait_seconds > 0:
            return float(wait_seconds)
        if concurrent and await _calls_under_way(tx, service) >= concurrent:
            return _RECHECK_SECONDS
        if not await self._set_aside(tx, tokens):
            return _RECHECK_SECONDS
        if concurrent:
            await tx.run(_BEGIN_CALL, service=service, worker=tx.worker)
        await tx.run(_DEFER, service=service, seconds=gap_seconds)
        return 0

    async def _set_aside(self, tx: Transaction, tokens: int) -> bool:
        """False if too few are left now, but requests under way may yet leave enough."""
        await _hold(tx, tokens)
        if await tx.run(_SPEND, change=tokens, most=self.max_tokens):
            return True
        await _hold(tx, -tokens)
        spent, reserved = await tx.one(_BALANCE)
        if (left := self.max_tokens - spent + reserved) >= tokens:
            return False
        raise BudgetError(
            f"{max(left, 0):,} of {self.max_tokens:,} tokens are left, "
            f"and the next request may cost {tokens:,}"
        )

    async def _settle(self, tx: Transaction, service: str, reserved: int, used: int) -> None:
        await tx.run(_COUNT, service=service, tokens_used=used)
        if tx.shared:
            await tx.run(_END_CALL, service=service, worker=tx.worker)
        await _hold(tx, -reserved)
        await tx.run(_SPEND, change=used - reserved, most=_NO_LIMIT)


async def _calls_under_way(tx: Transaction, service: str) -> int:
    await tx.run(_EXPIRE_CALLS, service=service)
    return int((await tx.one(_COUNT_CALLS, service=service))[0])


async def _hold(tx: Transaction, change: int) -> None:
    await tx.run(_HOLD, worker=tx.worker, change=change, zero=0)
