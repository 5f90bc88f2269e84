"""Who is at work, and taking back the leases of those who are not.

So that workers do not deadlock, every transaction locks rows in one order: services, workers,
leases, urls, hosts, statistics, questions, and last the crawl's own row.
"""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import case, select

from policies.politeness.delays import Politeness
from storage.db.backends import RetryTransaction
from storage.db.database import Transaction
from storage.db.statements import Statement, later, now, one_of, param, params
from storage.frontier import rows
from storage.records import StopReason
from storage.schema import Stage, crawl, hosts, leases, urls, workers

HEARTBEAT_SECONDS = 2.0
LEASE_SECONDS = 30.0  # how long a worker may be silent before its leases are taken back
_MARGIN_SECONDS = 5.0  # a worker stops trusting its leases this long before they can end

_me = workers.c.name == param("worker")
_JOIN = Statement(workers.insert().values(name=param("worker"), seen_at=now()).inline())
_BEAT = Statement(workers.update().where(_me).values(seen_at=now()).returning(workers.c.name))
_EVERYONE = Statement(select(workers.c.name, workers.c.seen_at < now() - LEASE_SECONDS))
_DISMISS = Statement(
    workers.delete().where(one_of(workers.c.name, param("names"))).returning(workers.c.reserved_tokens)
)
_ORPHANS = Statement(select(leases.c.url_id).where(leases.c.worker.not_in(select(workers.c.name))))
_MINE = Statement(select(leases.c.url_id).where(leases.c.worker == param("worker")))
SECONDS_LEFT = select(workers.c.seen_at + LEASE_SECONDS - now()).where(_me).scalar_subquery()  # of ours
_END_LEASES = Statement(
    leases.delete()
    .where(one_of(leases.c.url_id, param("ids")))
    .where((leases.c.worker == param("worker")) | leases.c.worker.not_in(select(workers.c.name)))
    .returning(leases.c.url_id, leases.c.host_id, leases.c.charged)
)
_REQUEUE = Statement(
    urls.update()
    .where(one_of(urls.c.id, param("ids")))
    .values(stage=Stage.QUEUED.value, crashes=urls.c.crashes + param("crashed"))
)
_REST = Statement(
    hosts.update()
    .where(one_of(hosts.c.id, param("ids")))
    .values(ready_at=later(hosts.c.ready_at, now() + later(hosts.c.crawl_delay, param("delay"))))
)
_refreshing = crawl.c.refresh_max_pages.is_not(None)
_CHARGE = Statement(
    crawl.update()
    .values(
        pages=crawl.c.pages + case((_refreshing, 0), else_=param("count")),
        refresh_pages=crawl.c.refresh_pages + case((_refreshing, param("count")), else_=0),
    )
    .returning(case((_refreshing, crawl.c.refresh_pages), else_=crawl.c.pages))
)
# Running time is the time during which any worker's heart beats, however many there are.
_elapsed = later(now() - crawl.c.ticked_at, param("zero"))
_TICK = Statement(
    crawl.update().values(
        seconds=crawl.c.seconds + case((_elapsed < LEASE_SECONDS, _elapsed), else_=0), ticked_at=now()
    )
)
_START_CLOCK = Statement(crawl.update().values(ticked_at=now(), stop_reason=None, stop_detail=None))
_STOP = Statement(crawl.update().values(params("stop_reason", "stop_detail")))
_REFUND_TOKENS = Statement(crawl.update().values(tokens=crawl.c.tokens - param("count")))


@dataclass(frozen=True, slots=True)
class LeaseValidity:
    """Which of the URLs that a worker holds are no longer its own, and until when the rest surely are."""

    lost: Collection[int] = ()
    until: float = math.inf  # by the wall clock, since the monotonic one stops while a machine sleeps

    @classmethod
    def of(cls, lost: Collection[int], asked_at: float, seconds_left: float | None) -> "LeaseValidity":
        """Return what follows from the `SECONDS_LEFT` that were asked for at this time."""
        return cls(lost, asked_at + (seconds_left or 0) - _MARGIN_SECONDS)

    def covers(self, url_id: int) -> bool:
        return url_id not in self.lost and time.time() < self.until

    @property
    def is_sound(self) -> bool:
        return not self.lost and time.time() < self.until


async def join(tx: Transaction, politeness: Politeness) -> None:
    """Enter the crawl, and at once take back the leases of workers whose processes are gone."""
    live = set(await tx.live_workers()) - {tx.worker}
    await _dismiss(tx, [name for name, _ in await tx.run(_EVERYONE) if name not in live], politeness)
    await tx.run(_JOIN, worker=tx.worker)
    if live:
        await tx.run(_TICK, zero=0)
    await tx.run(_START_CLOCK)


async def beat(tx: Transaction, politeness: Politeness) -> None:
    """Keep this worker's leases alive, and take back those of workers that have gone silent."""
    await tx.tend()
    if not await tx.run(_BEAT, worker=tx.worker):  # we were taken for dead; our old leases stay void
        await tx.run(_JOIN, worker=tx.worker)
    await _dismiss(tx, [name for name, silent in await tx.run(_EVERYONE) if silent], politeness)
    await tx.run(_TICK, zero=0)


async def leave(tx: Transaction, politeness: Politeness, reason: StopReason | None, detail: str) -> None:
    """Give back what this worker holds. The last one to leave says why the crawl stopped."""
    dismissed = await tx.run(_DISMISS, names=[tx.worker])
    await release(tx, [url_id for (url_id,) in await tx.run(_MINE, worker=tx.worker)], politeness)
    for (reserved,) in dismissed:
        await tx.run(_REFUND_TOKENS, count=reserved)
    await tx.run(_TICK, zero=0)
    if reason and (reason not in ("interrupted", "error") or not await tx.live_workers()):
        await tx.run(_STOP, stop_reason=reason, stop_detail=detail)


async def dismiss_all(tx: Transaction, politeness: Politeness) -> None:
    """Remove every worker, and take back their leases."""
    await _dismiss(tx, [name for name, _ in await tx.run(_EVERYONE)], politeness)


async def release(
    tx: Transaction, url_ids: Collection[int], politeness: Politeness, *, crashed: bool = False
) -> None:
    """Put leased URLs back in the queue, and their pages back in the budget."""
    ended = await tx.run(_END_LEASES, ids=list(url_ids), worker=tx.worker) if url_ids else []
    if not ended:
        return
    host_ids = {host_id for _, host_id, _ in ended}
    await tx.run(_REQUEUE, ids=[url_id for url_id, _, _ in ended], crashed=int(crashed))
    await rows.lock_hosts(tx, host_ids)
    await tx.run(_REST, ids=list(host_ids), delay=politeness.delay)  # a request may have gone out just now
    await rows.rank_hosts(tx, host_ids)
    await charge(tx, -sum(charged for _, _, charged in ended))


async def charge(tx: Transaction, count: int, max_pages: int | None = None) -> None:
    """Add to the pages spent, or take from them. It locks the one row that all share, so it comes last."""
    if count:
        (spent,) = await tx.one(_CHARGE, count=count)
        if max_pages is not None and spent > max_pages:
            raise RetryTransaction  # another worker took the last pages first


async def _dismiss(tx: Transaction, names: list[str], politeness: Politeness) -> None:
    """Remove workers and free their leases. Their reserved tokens may have been billed, and stay spent."""
    if names:
        await tx.run(_DISMISS, names=names)
    await release(tx, [url_id for (url_id,) in await tx.run(_ORPHANS)], politeness, crashed=True)
