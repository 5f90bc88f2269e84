"""Starting and continuing crawls. The command line and the MCP server are built on these functions."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Self, Unpack

from crawler.api import stored
from crawler.api.naming import default_db
from crawler.api.portal import Background, ThreadSafeEvent, run_awaited, run_blocking
from crawler.api.stored import Result
from crawler.cluster.supervisor import supervise
from crawler.config.checks import checked_seeds
from crawler.config.options import Options
from crawler.engine.job import Job, RunLimits
from crawler.engine.run import finished_run
from crawler.events import Event, Listener
from crawler.fetch.base import Fetcher
from crawler.models import Scorer
from policies.errors import UsageError
from storage.db.backends import Location
from storage.records import CitedPassage


class Keywords(Options, total=False):
    """The keywords of a call: the options of a crawl, and what only Python can pass."""

    on_event: Listener | None  # hears of progress; without one, nothing is printed
    scorer: Scorer | None  # replaces the reranker
    fetcher: Fetcher | None  # replaces both fetch routes
    limits: RunLimits | None  # for this run alone


def crawl(
    question: str, seeds: Iterable[str] = (), *, db: Location | None = None, **options: Unpack[Keywords]
) -> Result:
    """Crawl toward the answer to a question. The same call again resumes the crawl.

    Without seeds it starts from a search, and without `db` it saves to `default_db(question, seeds)`.
    """
    return run_blocking(_run(_first_job(question, seeds, db, options)))


def resume(db: Location, seeds: Iterable[str] = (), **options: Unpack[Keywords]) -> Result:
    """Go on with a crawl. Options left out keep their stored values."""
    return run_blocking(_run(Job.of("resume", db, None, seeds, options)))


def refresh(db: Location, **options: Unpack[Keywords]) -> Result:
    """Read again what has changed, and follow new links. It has its own `max_pages` and `max_minutes`."""
    return run_blocking(_run(Job.of("refresh", db, None, (), options)))


def work(db: Location, **options: Unpack[Keywords]) -> Result:
    """Join a crawl on PostgreSQL until it is over. Options hold for this worker alone."""
    return run_blocking(_run(Job.of("work", db, None, (), options)))


async def acrawl(
    question: str, seeds: Iterable[str] = (), *, db: Location | None = None, **options: Unpack[Keywords]
) -> Result:
    """`crawl`, under asyncio or trio."""
    return await run_awaited(_run(_first_job(question, seeds, db, options)))


async def aresume(db: Location, seeds: Iterable[str] = (), **options: Unpack[Keywords]) -> Result:
    """`resume`, under asyncio or trio."""
    return await run_awaited(_run(Job.of("resume", db, None, seeds, options)))


def stream(
    question: str, seeds: Iterable[str] = (), *, db: Location | None = None, **options: Unpack[Keywords]
) -> "Stream":
    """`crawl`, giving each new passage as it is committed. Use it in `async with`, under asyncio or trio."""
    return Stream(question, seeds, db, options)


class Stream:
    """The passages of a running crawl. Leaving the `async with` block stops the crawl, which can resume."""

    result: Result | None = None  # set when the crawl has run to its end

    def __init__(self, question: str, seeds: Iterable[str], db: Location | None, options: Keywords) -> None:
        self._entered = False
        self._passages: deque[CitedPassage] = deque()
        self._listener = options.get("on_event")
        self._job = _first_job(question, seeds, db, {**options, "on_event": self._hear})

    async def __aenter__(self) -> Self:
        self._entered = True
        self._changed = ThreadSafeEvent()
        self._running = Background(_run(self._job), self._changed)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._running.close()

    def __aiter__(self) -> Self:
        if not self._entered:
            raise UsageError("a stream runs inside its block: `async with stream(...) as passages:`")
        return self

    async def __anext__(self) -> CitedPassage:
        while True:
            is_over = self._running.future.done()  # read first: the last passage comes before the end
            if self._passages:
                return self._passages.popleft()
            if is_over:
                self.result = self._running.future.result()
                raise StopAsyncIteration
            await self._changed.wait()

    def _hear(self, event: Event) -> None:
        if self._listener:
            self._listener(event)
        if isinstance(event, CitedPassage):
            self._passages.append(event)
            self._changed.set()


async def _run(job: Job) -> Result:
    has_workers = job.given.get("workers") or job.given.get("ray")
    async with finished_run(job, supervise if has_workers else None) as (reason, detail, database):
        result = await database.read(stored.result, job.db, database.name, refreshed=job.action == "refresh")
    # Other workers may still be leaving, and until they have, the status gives no reason.
    return replace(result, status=replace(result.status, stop_reason=reason, stop_detail=detail))


def _first_job(question: str, seeds: Iterable[str], db: Location | None, options: Keywords) -> Job:
    seeds = checked_seeds(seeds)
    job = Job.of("crawl", default_db(question, seeds) if db is None else db, question, seeds, options)
    return replace(job, db_is_default=db is None)
