"""One worker's part in a crawl, as it runs in a process or actor of its own."""

import asyncio
from collections import deque
from dataclasses import replace
from traceback import format_exception
from typing import NamedTuple, Protocol

from crawler.engine.job import Job
from crawler.engine.run import finished_run
from crawler.events import Event
from policies.errors import ForageError, RunError
from storage.records import StopReason

STOPPING_SECONDS = 10.0  # how long a worker is given to hand its pages back

_POLL_SECONDS = 0.2
_KEPT_EVENTS = 10_000  # the process that wants them may be dead


class WorkerEvents(NamedTuple):
    """What a worker has to tell since it was last polled."""

    events: list[Event]
    ending: StopReason | ForageError | None = None


class WorkerHandle(Protocol):
    """A worker, as the process that started it sees it."""

    async def poll(self) -> WorkerEvents: ...


class ClusterWorker:
    """Works from the moment it is made, whether or not anyone polls it."""

    def __init__(self, job: Job) -> None:
        self._events: deque[Event] = deque(maxlen=_KEPT_EVENTS)
        self.task = asyncio.create_task(_work(replace(job, on_event=self._events.append)))

    async def poll(self) -> WorkerEvents:
        await asyncio.wait([self.task], timeout=_POLL_SECONDS)
        ending = self._ending() if self.task.done() else None
        return WorkerEvents([self._events.popleft() for _ in range(len(self._events))], ending)

    async def stop(self) -> None:
        self.task.cancel()
        await asyncio.wait([self.task])

    def _ending(self) -> StopReason | ForageError:
        if self.task.cancelled():
            return "interrupted"
        if (error := self.task.exception()) is None:
            return self.task.result()
        if isinstance(error, ForageError):
            return error
        return RunError(f"a worker met a fault in Forage:\n{''.join(format_exception(error))}")


async def _work(job: Job) -> StopReason:
    async with finished_run(job) as ending:
        return ending.reason
