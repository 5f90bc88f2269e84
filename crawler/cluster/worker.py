"""One worker's part in a crawl, as it runs in a process or actor of its own."""

import asyncio
from collections import deque
from dataclasses import replace
from traceback import format_exception
from typing import NamedTuple, Protocol

from crawler.engine.job import Job
from crawler.engine.run import run
from crawler.events import Event
from policies.errors import ForageError, RunError
from storage.records import StopReason

STOPPING_SECONDS = 10.0  # how long a worker is given to hand its pages back

_NEWS_SECONDS = 0.2
_KEPT_EVENTS = 10_000  # the process that wants them may be dead


class WorkerEvents(NamedTuple):
    events: list[Event]
    ending: StopReason | ForageError | None = None


class WorkerHandle(Protocol):
    """A worker, as the process that started it sees it."""

    async def news(self) -> WorkerEvents: ...


class ClusterWorker:
    """Works from the moment it is made, whether or not anyone asks for its news."""

    def __init__(self, orders: Job) -> None:
        self._events: deque[Event] = deque(maxlen=_KEPT_EVENTS)
        self.task = asyncio.create_task(run(replace(orders, on_event=self._events.append)))

    async def news(self) -> WorkerEvents:
        await asyncio.wait([self.task], timeout=_NEWS_SECONDS)
        ending = self._ending() if self.task.done() else None
        return WorkerEvents([self._events.popleft() for _ in range(len(self._events))], ending)

    async def stop(self) -> None:
        self.task.cancel()
        await asyncio.wait([self.task])

    def _ending(self) -> StopReason | ForageError:
        if self.task.cancelled():
            return "interrupted"
        if (error := self.task.exception()) is None:
            return self.task.result().stop_reason or "interrupted"
        if isinstance(error, ForageError):
            return error
        return RunError(f"a worker met a fault in Forage:\n{''.join(format_exception(error))}")
