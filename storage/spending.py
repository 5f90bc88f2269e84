"""Paid tokens and rate limits, shared by all workers of a crawl."""

import asyncio

from sqlalchemy import func, select

from policies.errors import BudgetError
from storage.database import Database, Transaction
from storage.schema import crawl, services, workers
from storage.statements import Statement, later, now, param, upserting

_RECHECK_SECONDS = 0.2

_the_service = services.c.name == param("service")
_OPEN = upserting(services, "name")
_WAIT = Statement(select(services.c.ready_at - now()).where(_the_service).with_for_update())
_DEFER = Statement(
    services.update()
    .where(_the_service)
    .values(ready_at=later(services.c.ready_at, now() + param("seconds")))
)
_COUNT = Statement(
    services.update().where(_the_service).values(tokens=services.c.tokens + param("tokens_used"))
)
_HOLD = Statement(
    workers.update()
    .where(workers.c.name == param("worker"))
    .values(reserved_tokens=workers.c.reserved_tokens + param("change"))
)
_reserved = select(func.coalesce(func.sum(workers.c.reserved_tokens), 0)).scalar_subquery()
_BALANCE = Statement(select(crawl.c.tokens, _reserved))
_SPEND = Statement(
    crawl.update()
    .values(tokens=crawl.c.tokens + param("change"))
    .where(crawl.c.tokens + param("change") <= param("most"))
    .returning(crawl.c.tokens)
)
_NO_LIMIT = 2**62


class SharedAccount:
    """A crawl's `crawler.account.Account`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.max_tokens = 0

    async def reserve(self, service: str, tokens: int, gap_seconds: float) -> None:
        while wait_seconds := await self._database.write(self._reserve, service, tokens, gap_seconds):  # noqa: ASYNC110
            await asyncio.sleep(wait_seconds)

    async def settle(self, service: str, reserved: int, used: int) -> None:
        await self._database.write(self._settle, service, reserved, used)

    async def pause(self, service: str, seconds: float) -> None:
        await self._database.write(Transaction.run, _DEFER, service=service, seconds=seconds)

    async def _reserve(self, tx: Transaction, service: str, tokens: int, gap_seconds: float) -> float:
        """Reserve and return 0, or return how long to wait before asking again."""
        await tx.run(_OPEN, name=service)
        (wait_seconds,) = await tx.one(_WAIT, service=service)
        if wait_seconds > 0:
            return float(wait_seconds)
        await tx.run(_HOLD, worker=tx.worker, change=0)  # rows are locked in the order that `workers` uses
        if not await tx.run(_SPEND, change=tokens, most=self.max_tokens):
            spent, reserved = await tx.one(_BALANCE)
            if spent - reserved + tokens <= self.max_tokens:  # requests under way may leave enough
                return _RECHECK_SECONDS
            raise BudgetError(
                f"{max(self.max_tokens - spent + reserved, 0):,} of {self.max_tokens:,} tokens are left, "
                f"and the next request may cost {tokens:,}"
            )
        await tx.run(_HOLD, worker=tx.worker, change=tokens)
        await tx.run(_DEFER, service=service, seconds=gap_seconds)
        return 0

    async def _settle(self, tx: Transaction, service: str, reserved: int, used: int) -> None:
        await tx.run(_COUNT, service=service, tokens_used=used)
        await tx.run(_HOLD, worker=tx.worker, change=-reserved)
        await tx.run(_SPEND, change=used - reserved, most=_NO_LIMIT)
