"""The worker loop: commit what has finished, claim what there is room for, wait."""

import asyncio
import time
from asyncio import CancelledError
from collections.abc import Awaitable, Callable, Coroutine, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import coroutine
from typing import Any, TypeVar

from crawler.engine.link_scoring import LinkScorer
from crawler.engine.pipeline import PagePipeline
from policies.errors import BudgetError
from storage.frontier.claiming import ClaimBatch
from storage.frontier.outcomes import Claim, Outcome
from storage.frontier.queue import Committed, Frontier
from storage.records import StopReason

T = TypeVar("T")

GRACE_SECONDS = 3.0
_POLL_SECONDS = 1.0
_SHARED_POLL_SECONDS = 0.1  # other workers free hosts and add links without telling us
_MAX_GROUP = 16  # outcomes in one commit to a file, which holds up the event loop
_QUICK_SECONDS, _GATHERING_SECONDS = 0.05, 0.01
_STALLED_SECONDS = 1.0  # a fetch that takes longer no longer holds back the next choice


@dataclass(slots=True)
class _Visit:
    claim: Claim
    began: float


class Worker:
    """Runs visits until the frontier has nothing more to give, or until the crawl's settings change."""

    def __init__(
        self,
        frontier: Frontier,
        pipeline: PagePipeline,
        link_scorer: LinkScorer | None,
        on_commit: Callable[[Sequence[Committed], ClaimBatch], Awaitable[None]],
        *,
        max_claims: int,
        revision: int,
        is_shared: bool,
    ) -> None:
        self._frontier, self._pipeline, self._link_scorer, self._on_commit = (
            frontier,
            pipeline,
            link_scorer,
            on_commit,
        )
        self._max_claims, self._revision, self._is_shared = max_claims, revision, is_shared
        self._visits: dict[asyncio.Task[Outcome], _Visit] = {}
        self._sent: list[Claim] = []
        self._changed = asyncio.Event()
        self._batch = ClaimBatch(revision=revision)
        self._out_of_tokens = False
        self._time_up_at: float | None = None

    async def run(self) -> StopReason | None:
        """Work, and return why the crawl is over; None if it goes on under other settings."""
        try:
            while True:
                self._changed.clear()
                pages = await self._commit()
                if self._link_scorer and not self._batch.stop:
                    await self._link_scorer.consider(pages)
                await self._claim()
                if self._is_finished() or self._is_overdue():
                    return "max_tokens" if self._out_of_tokens else self._batch.stop
                await self._wait()
                await self._gather()
        finally:
            await self._abandon()

    def _is_finished(self) -> bool:
        return not self._visits and (self._is_winding_down() or self._batch.stop is not None)

    def _is_overdue(self) -> bool:
        """Tell whether the time is up, and slow fetches have had their grace."""
        if self._batch.stop != "max_minutes":
            self._time_up_at = None
            return False
        self._time_up_at = self._time_up_at or time.monotonic()
        return time.monotonic() - self._time_up_at >= GRACE_SECONDS

    def _is_winding_down(self) -> bool:
        return self._out_of_tokens or self._batch.revision != self._revision

    async def _commit(self) -> int:
        """Commit the visits that have finished."""
        done = [task for task in self._visits if task.done()]
        if len(done) > _MAX_GROUP and not self._is_shared:  # on a server, more pages share the round trips
            del done[_MAX_GROUP:]
            self._changed.set()
        finished = [outcome for task in done if (outcome := self._collect(task))]
        sent, self._sent = self._sent, []
        if not finished and not sent and self._visits:
            return 0
        committed = await self._frontier.commit(finished, sent)  # an idle worker merges what others posted
        await self._on_commit(committed, self._batch)
        return sum(not each.outcome.claim.for_robots for each in committed)

    def _collect(self, task: asyncio.Task[Outcome]) -> Outcome | None:
        """Return a visit's outcome; None if it lost its lease or ran out of tokens."""
        del self._visits[task]
        try:
            return None if task.cancelled() else task.result()
        except BudgetError:
            self._out_of_tokens = True
            return None

    async def _claim(self) -> None:
        recently = time.monotonic() - _STALLED_SECONDS
        self._batch = await self._frontier.claim(
            room=0 if self._is_winding_down() else self._max_claims - len(self._visits),
            in_flight=sum(each.began > recently for each in self._visits.values()),
            held={each.claim.url_id for each in self._visits.values()},
            revision=self._revision,
        )
        for claim in self._batch.claims:
            visit = self._pipeline.visit(claim, partial(self._note_sent, claim))
            if self._is_shared:  # in a file, nobody can take a lease from the living
                visit = fenced(visit, partial(self._frontier.holds, claim))
            task = asyncio.create_task(visit)
            task.add_done_callback(lambda _: self._changed.set())
            self._visits[task] = _Visit(claim, time.monotonic())

    def _note_sent(self, claim: Claim) -> None:
        """Start the host's delay, now that its request has left, so that the gap is kept on the wire."""
        if claim.holds_host and claim.gap_seconds and not claim.host_failures:
            self._sent.append(claim)
            self._changed.set()

    async def _wait(self) -> None:
        poll_seconds = _SHARED_POLL_SECONDS if self._is_shared else _POLL_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(min(self._batch.wait_seconds or poll_seconds, poll_seconds)):
                await self._changed.wait()

    async def _gather(self) -> None:
        """After a very quick visit, give the others a moment to join its commit.

        Then the CPU sets the pace, not the network, and a commit costs as much as reading a page.
        """
        quick_since = time.monotonic() - _QUICK_SECONDS
        under_way = [task for task in self._visits if not task.done()]
        was_quick = any(task.done() and visit.began > quick_since for task, visit in self._visits.items())
        if was_quick and under_way and not self._sent:
            await asyncio.wait(under_way, timeout=_GATHERING_SECONDS)

    async def _abandon(self) -> None:
        """End what is under way. Its leases go back when the worker leaves."""
        for task in self._visits:
            task.cancel()
        await asyncio.gather(*self._visits, return_exceptions=True)
        if self._link_scorer:
            await self._link_scorer.close()


async def fenced(visit: Coroutine[Any, Any, T], is_ours: Callable[[], bool]) -> T:
    """Run a visit, but cancel it rather than let it take a step when its lease is in doubt.

    A timer could not do this: a process that wakes from a freeze first runs whatever was ready
    to run, and that may be the sending of a request, by any fetcher.
    """
    return await _step_by_step(visit, is_ours)


@coroutine
def _step_by_step(visit: Coroutine[Any, Any, T], is_ours: Callable[[], bool]) -> Generator[Any, None, T]:
    error: BaseException | None = None
    is_cancelled = False
    while True:
        if not (is_cancelled or is_ours()):
            error, is_cancelled = CancelledError(), True
        try:
            awaited = visit.throw(error) if error else visit.send(None)
        except StopIteration as end:
            result: T = end.value
            return result
        error = None
        try:
            yield awaited
        except BaseException as thrown:  # noqa: BLE001 - it is meant for the visit
            error = thrown
