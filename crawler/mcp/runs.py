"""The crawls that the server is running. One that outlasts its tool call goes on in the background."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field, replace

from crawler import CitedPassage, Event, ForageError, Listener, Notice, Progress, UsageError
from crawler.exports.text import one_line

MAX_IN_BACKGROUND = 4

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """What a call asks of a crawl. An equal request joins the run that is under way."""

    db: str
    pages: int = field(compare=False)  # more than the crawl has spent
    question: str | None = None  # of a crawl that may be new
    seeds: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    named_only: bool = False


Work = Callable[["Run"], Coroutine[None, None, None]]


class Run:
    """One run of a crawl, which tool calls may wait for."""

    def __init__(self, request: Request, work: Work, turn: asyncio.Lock) -> None:
        self.request = request
        self.pages_before = 0
        self.listeners: list[Listener] = []  # of the calls that are waiting
        self.new_passages: set[int] = set()
        self.begun = asyncio.Event()  # its database holds the crawl, or it has failed
        self.task = asyncio.create_task(self._work(work, turn))
        self.task.add_done_callback(lambda _: self.begun.set())

    async def wait(self, listener: Listener, seconds: float) -> None:
        """Wait at most `seconds` for the end, and raise any error. Cancelling the last waiter stops it."""
        self.listeners.append(listener)
        try:
            await asyncio.wait([self.task], timeout=max(seconds, 0))
        except asyncio.CancelledError:
            if self.listeners == [listener]:
                self.cancel()
            raise
        finally:
            self.listeners.remove(listener)
        if self.task.done() and not self.task.cancelled() and (error := self.task.result()):
            raise error

    def cancel(self) -> None:
        if not self.task.cancelling():  # a second cancellation would cut the clean-up short
            self.task.cancel()

    def hear(self, event: Event) -> None:
        """Take an event of the crawl. Listeners are told the pages of this run, not of the whole crawl."""
        if isinstance(event, Progress):
            self.begun.set()
            event = replace(event, pages=event.pages - self.pages_before, max_pages=self.request.pages)
        elif isinstance(event, CitedPassage):
            self.new_passages.add(event.id)
        elif isinstance(event, Notice):
            _log.info("%s", one_line(event.text))
        for listener in list(self.listeners):
            listener(event)

    async def _work(self, work: Work, turn: asyncio.Lock) -> ForageError | None:
        try:
            async with turn:
                await work(self)
        except ForageError as error:
            _log.warning("%s", one_line(str(error)))  # no call may be waiting to hear of it
            return error
        return None


class Runs:
    """Starts and stops runs. Those of one crawl take turns, since agents send their calls in parallel."""

    def __init__(self) -> None:
        self._runs: list[Run] = []
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def active(self, db: str | None = None) -> list[Run]:
        """Return the runs of one crawl, or of all, that have not ended."""
        self._runs = [run for run in self._runs if not run.task.done()]
        return [run for run in self._runs if db in (None, run.request.db)]

    def start(self, request: Request, work: Work) -> Run:
        """Start a run, in place of any of the same crawl that no call is waiting for."""
        going_on = [run for run in self.active() if not run.task.cancelling()]
        if same := next((run for run in going_on if run.request == request), None):
            return same
        in_background = [run for run in going_on if not run.listeners]
        if sum(run.request.db != request.db for run in in_background) >= MAX_IN_BACKGROUND:
            raise UsageError(f"{MAX_IN_BACKGROUND} crawls are running in the background; wait, or `stop` one")
        for run in in_background:
            if run.request.db == request.db:
                run.cancel()
        self._runs.append(Run(request, work, self._turns[request.db]))
        return self._runs[-1]

    async def wait(self, db: str | None, seconds: float | None = None) -> None:
        """Wait until the runs of one crawl, or of all, have ended."""
        if runs := self.active(db):
            await asyncio.wait([run.task for run in runs], timeout=seconds)

    async def stop(self, db: str | None = None) -> None:
        """Stop the runs of one crawl, or of all."""
        for run in self.active(db):
            run.cancel()
        await self.wait(db)
