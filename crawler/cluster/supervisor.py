"""Starting a crawl's workers and passing on their news. They get their work from the database alone."""

import asyncio
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from crawler.cluster.processes import local_processes
from crawler.cluster.worker import WorkerHandle
from crawler.engine.job import Job
from crawler.events import Event, Listener, Notice, Progress, ignore
from policies.errors import ForageError, RunError
from storage import stats
from storage.db.database import Database, Transaction
from storage.records import CitedPassage, StopReason

_POLL_SECONDS = 0.5


async def supervise(job: Job, database: Database) -> StopReason:
    """Run workers until the crawl is over. One worker's fatal error stops them all, and is raised here."""
    relay = _Relay(job.on_event, await database.read(stats.count_passages))
    async with _pool(job) as members:
        shifts = [asyncio.create_task(_follow(member, relay)) for member in members]
        try:
            return await _ending(shifts, database)
        finally:
            for shift in shifts:
                shift.cancel()
            await asyncio.gather(*shifts, return_exceptions=True)


def _pool(job: Job) -> AbstractAsyncContextManager[list[WorkerHandle]]:
    given = dict(job.given)
    count, address = given.pop("workers", None) or 1, given.pop("ray", None)
    orders = replace(job, action="work", given=given, on_event=ignore)
    if address:
        from crawler.cluster.actors import ray_actors

        return ray_actors(address, orders, count, job.on_event)
    return local_processes(orders, count)


async def _follow(member: WorkerHandle, relay: "_Relay") -> StopReason:
    while True:
        events, ending = await member.news()
        relay.tell(events)
        if isinstance(ending, ForageError):
            raise ending
        if ending:
            return ending


async def _ending(shifts: list[asyncio.Task[StopReason]], database: Database) -> StopReason:
    """Once one worker has seen the end, wait for those at work, but not for the frozen or the unplaced."""
    await asyncio.wait(shifts, return_when=asyncio.FIRST_COMPLETED)
    nobody_at_work = False
    while True:
        reasons = [shift.result() for shift in shifts if shift.done()]
        if len(reasons) == len(shifts) or nobody_at_work:
            break
        nobody_at_work = set(await database.read(Transaction.live_workers)) <= {database.worker}
        await asyncio.wait(shifts, timeout=_POLL_SECONDS)
    if reason := next((each for each in reasons if each != "interrupted"), None):
        return reason
    raise RunError("the workers were stopped from outside; `forage resume` goes on")


class _Relay:
    """Makes one account of what many workers say."""

    def __init__(self, on_event: Listener, passages: int) -> None:
        self._on_event, self._passages = on_event, passages
        self._last_notice: Notice | None = None

    def tell(self, events: list[Event]) -> None:
        self._passages += sum(isinstance(event, CitedPassage) for event in events)
        for event in events:
            if isinstance(event, Progress):
                self._on_event(replace(event, passages=self._passages))
            elif not isinstance(event, Notice):
                self._on_event(event)
            elif event != self._last_notice:  # every worker notices the same outage
                self._last_notice = event
                self._on_event(event)
