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

GRACE_SECONDS = 3.0
_MAX_GROUP = 16
_STALLED_SECONDS = 1.0  # a fetch that takes longer no longer holds back the next choice


@dataclass(slots=True)
class _Underway:
    claim: Claim
    began: float


class Worker:
    """Runs visits until the frontier has nothing more to give, or until the crawl's settings change."""

    def __init__(
        self,
        frontier: Frontier,
        pipeline: PagePipeline,
        judge: LinkScorer | None,
        on_commit: Callable[[Sequence[Committed], ClaimBatch], Awaitable[None]],
        *,
        max_claims: int,
        revision: int,
        poll_seconds: float,
    ) -> None:
        self._frontier, self._pipeline, self._judge, self._on_commit = frontier, pipeline, judge, on_commit
        self._max_claims, self._revision, self._poll_seconds = max_claims, revision, poll_seconds
        self._visits: dict[asyncio.Task[Outcome], _Underway] = {}
        self._sent: list[Claim] = []
        self._news = asyncio.Event()
        self._offer = ClaimBatch(revision=revision)
        self._out_of_tokens = False
        self._time_up_at: float | None = None

    async def run(self) -> StopReason | None:
        """Why the crawl is over; None if it goes on under other settings."""
        try:
            while True:
                self._news.clear()
                pages = await self._commit()
                if self._judge and not self._offer.stop:
                    await self._judge.consider(pages)
                await self._claim()
                if self._is_finished() or self._is_overdue():
                    return "max_tokens" if self._out_of_tokens else self._offer.stop
                await self._wait()
        finally:
            await self._abandon()

    def _is_finished(self) -> bool:
        return not self._visits and (self._is_winding_down() or self._offer.stop is not None)

    def _is_overdue(self) -> bool:
        """Once the time is up, a slow fetch or a service's long pause is not waited for."""
        if self._offer.stop != "max_minutes":
            self._time_up_at = None
            return False
        self._time_up_at = self._time_up_at or time.monotonic()
        return time.monotonic() - self._time_up_at >= GRACE_SECONDS

    def _is_winding_down(self) -> bool:
        return self._out_of_tokens or self._offer.revision != self._revision

    async def _commit(self) -> int:
        """Commit the visits that have finished, without waiting for others to join them."""
        done = [task for task in self._visits if task.done()]
        if len(done) > _MAX_GROUP:
            self._news.set()
        finished = [outcome for task in done[:_MAX_GROUP] if (outcome := self._collect(task))]
        sent, self._sent = self._sent, []
        if not finished and not sent and self._visits:
            return 0
        committed = await self._frontier.commit(finished, sent)  # an idle worker merges what others posted
        await self._on_commit(committed, self._offer)
        return sum(not each.outcome.claim.for_robots for each in committed)

    def _collect(self, task: asyncio.Task[Outcome]) -> Outcome | None:
        """A visit that lost its lease or ran out of tokens has no outcome. The next claim cleans up."""
        del self._visits[task]
        try:
            return None if task.cancelled() else task.result()
        except BudgetError:
            self._out_of_tokens = True
            return None

    async def _claim(self) -> None:
        recently = time.monotonic() - _STALLED_SECONDS
        self._offer = await self._frontier.claim(
            room=0 if self._is_winding_down() else self._max_claims - len(self._visits),
            blind=sum(each.began > recently for each in self._visits.values()),
            held={each.claim.url_id for each in self._visits.values()},
            revision=self._revision,
        )
        for claim in self._offer.claims:
            visit = self._pipeline.visit(claim, partial(self._note_sent, claim))
            task = asyncio.create_task(fenced(visit, partial(self._frontier.holds, claim)))
            task.add_done_callback(lambda _: self._news.set())
            self._visits[task] = _Underway(claim, time.monotonic())

    def _note_sent(self, claim: Claim) -> None:
        """A host with a delay is held until its request has left, so that the gap is kept on the wire."""
        if claim.holds_host and claim.gap_seconds and not claim.host_failures:
            self._sent.append(claim)
            self._news.set()

    async def _wait(self) -> None:
        resting = self._offer.wait_seconds
        with suppress(TimeoutError):
            async with asyncio.timeout(
                self._poll_seconds if resting is None else min(resting, self._poll_seconds)
            ):
                await self._news.wait()

    async def _abandon(self) -> None:
        """End what is under way. Its leases go back when the worker leaves."""
        for task in self._visits:
            task.cancel()
        await asyncio.gather(*self._visits, return_exceptions=True)
        if self._judge:
            await self._judge.close()


T = TypeVar("T")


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
