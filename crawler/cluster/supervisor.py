"""Starting a crawl's workers and passing on their events. They get their work from the database alone."""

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
    async with _pool(job) as handles:
        tasks = [asyncio.create_task(_follow(handle, relay)) for handle in handles]
        try:
            return await _ending(tasks, database)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


def _pool(job: Job) -> AbstractAsyncContextManager[list[WorkerHandle]]:
    given = dict(job.given)
    count, address = given.pop("workers", None) or 1, given.pop("ray", None)
    job = replace(job, action="work", given=given, on_event=ignore)
    if address:
        from crawler.cluster.ray_actors import ray_actors

        return ray_actors(address, job, count, job.on_event)
    return local_processes(job, count)


async def _follow(handle: WorkerHandle, relay: "_Relay") -> StopReason:
    while True:
        events, ending = await handle.poll()
        relay.tell(events)
        if isinstance(ending, ForageError):
            raise ending
        if ending:
            return ending


async def _ending(tasks: list[asyncio.Task[StopReason]], database: Database) -> StopReason:
    """Once one worker has seen the end, wait for those at work, but not for the frozen or the unplaced."""
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    nobody_at_work = False
    while True:
        reasons = [task.result() for task in tasks if task.done()]
        if len(reasons) == len(tasks) or nobody_at_work:
            break
        nobody_at_work = set(await database.read(Transaction.live_workers)) <= {database.worker}
        await asyncio.wait(tasks, timeout=_POLL_SECONDS)
    if reason := next((each for each in reasons if each != "interrupted"), None):
        return reason
    raise RunError("the workers were stopped from outside; `forage resume` goes on")


class _Relay:
    """Merges the events of many workers into one stream."""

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
