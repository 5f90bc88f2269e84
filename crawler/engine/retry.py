"""What becomes of a claim whose request went wrong: whose fault it was, and who waits."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable

from crawler.engine.parser_pool import storable
from crawler.engine.refusals import Refusals
from crawler.events import Listener, Notice
from crawler.fetch.status import BrokenPageError
from policies import urls
from policies.errors import Fault, OutageError, PageError, RunError
from policies.politeness import delays
from policies.reasons import Code, Reason
from storage.frontier.outcomes import Claim, HostUpdate, Outcome
from storage.schema import Stage

OUTAGE_SECONDS = 30 * 60.0  # how long a crawl that was working waits for the network or a service
OUTAGE_AT_START_SECONDS = 15.0
_CONTROL_HOSTS = 3


class RetryPolicy:
    """Blames a URL or a host only when the fault is clearly theirs, so that an outage burns nothing."""

    def __init__(
        self, control_hosts: Iterable[str], reachable: Callable[[str], Awaitable[bool]], on_event: Listener
    ) -> None:
        self._control_hosts = dict.fromkeys(control_hosts)  # origins that answered lately
        self.refusals = Refusals()
        self._reachable = reachable
        self._on_event = on_event
        self._patience_seconds = OUTAGE_AT_START_SECONDS
        self._outage_began: float | None = None
        self._co_failed: dict[int, set[int]] = defaultdict(set)  # by host: URLs that failed along with it
        self._cleared: set[int] = set()

    def note_success(self, claim: Claim) -> None:
        origin = urls.key(claim.link.url).origin
        if origin not in self._control_hosts:
            self._control_hosts = dict.fromkeys([*self._control_hosts, origin][-_CONTROL_HOSTS:])
        self._patience_seconds = OUTAGE_SECONDS
        self._outage_began = None
        self._cleared |= self._co_failed.pop(claim.host_id, set())

    def take_cleared(self) -> set[int]:
        """The ids of URLs that failed with their host, which has since recovered."""
        cleared, self._cleared = self._cleared, set()
        return cleared

    async def outcome(self, claim: Claim, error: PageError | OutageError) -> Outcome:
        if isinstance(error, OutageError):
            return self._wait_out(claim, storable(str(error)))
        reason = Reason(error.code, storable(urls.redact(error.reason)))
        match error.fault:
            case Fault.FORBIDDEN:
                return Outcome(claim, Stage.SKIPPED, reason, charged=False, host=None)
            case Fault.INSECURE if claim.host_answered:
                return await self._unreachable(claim, reason)
            case Fault.HOST_CLOSED if claim.host_answered:
                return _shut_out(claim, reason)
            case Fault.INSECURE | Fault.HOST_CLOSED:
                return Outcome(claim, Stage.FAILED, reason, host=HostUpdate(answered=False, closed=reason))
            case Fault.UNREACHABLE:
                return await self._unreachable(claim, reason)
            case Fault.BUSY if _is_own_fault(claim, error):
                return _own_failure(claim, reason, error.retry_after_seconds)
            case Fault.BUSY:
                return self._host_busy(claim, reason, error.retry_after_seconds)
            case Fault.WALL if claim.link.kind:  # many open sites keep their indexes to themselves
                return Outcome(claim, Stage.FAILED, reason, host=HostUpdate(claim.host_failures))
            case Fault.WALL:
                return self.refusals.outcome(claim, reason)
        return Outcome(claim, Stage.FAILED, reason, gone=error.fault is Fault.GONE)

    async def _unreachable(self, claim: Claim, reason: Reason) -> Outcome:
        """The host is to blame if another can be reached, or if none has ever answered."""
        origin = urls.key(claim.link.url).origin
        others = [other + "/" for other in self._control_hosts if other != origin]
        nothing_ever_worked = not self._control_hosts and not claim.host_answered
        if not nothing_ever_worked and not any(await asyncio.gather(*map(self._reachable, others))):
            return self._wait_out(claim, f"{origin} cannot be reached ({reason.text})")
        news = _host_failure(claim, reason, None, connects=False)
        stage = Stage.FAILED if news.closed else Stage.QUEUED
        return Outcome(claim, stage, news.closed or reason, charged=False, host=news)

    def _host_busy(self, claim: Claim, reason: Reason, retry_after_seconds: float | None) -> Outcome:
        """The attempt still counts, so that another URL gets its turn to show whether the host works."""
        news = _host_failure(claim, reason, retry_after_seconds, connects=True)
        if news.closed:
            return Outcome(claim, Stage.FAILED, news.closed, host=news)
        if claim.for_robots:
            return Outcome(claim, Stage.QUEUED, reason, host=news)
        # A host that says when to come back has been waited for long enough each time.
        if claim.link.attempts + 1 >= delays.max_attempts(host_is_failing=retry_after_seconds is None):
            return Outcome(claim, Stage.FAILED, _host_down(reason), attempted=True, host=news)
        self._co_failed[claim.host_id].add(claim.url_id)
        return Outcome(claim, Stage.QUEUED, reason, attempted=True, host=news)

    def _wait_out(self, claim: Claim, trouble: str) -> Outcome:
        if self._outage_began is None:
            self._outage_began = time.monotonic()
            self._on_event(Notice(f"Pausing until it answers again: {trouble}"))
        seconds = time.monotonic() - self._outage_began
        if seconds > self._patience_seconds:
            raise RunError(f"{trouble}, for {seconds:.0f} s now. Nothing is lost: run this again to go on")
        news = HostUpdate(claim.host_failures, answered=False, rest_seconds=delays.rest_in_outage(seconds))
        return Outcome(claim, Stage.QUEUED, Reason(Code.OTHER, trouble), charged=False, host=news)


def _is_own_fault(claim: Claim, error: PageError) -> bool:
    """A URL is to blame for a 500, and for failing again although its host has worked in between."""
    fails_alone = claim.link.attempts > 0 and not claim.host_failures
    return not claim.for_robots and (isinstance(error, BrokenPageError) or fails_alone)


def _own_failure(claim: Claim, reason: Reason, retry_after_seconds: float | None) -> Outcome:
    given_up = claim.link.attempts + 1 >= delays.max_attempts(host_is_failing=False)
    news = HostUpdate(answered=False, rest_seconds=delays.rest_after_failure(0, retry_after_seconds))
    return Outcome(claim, Stage.FAILED if given_up else Stage.QUEUED, reason, attempted=True, host=news)


def _shut_out(claim: Claim, reason: Reason) -> Outcome:
    """A host that had answered is tried a few times more, and then left to the next run."""
    failures = claim.host_failures + 1
    closed = _host_down(reason) if failures >= delays.max_attempts(host_is_failing=False) else None
    news = HostUpdate(failures, rest_seconds=delays.rest_after_failure(failures), closed=closed)
    return Outcome(
        claim, Stage.FAILED if closed else Stage.QUEUED, closed or reason, charged=False, host=news
    )


def _host_down(last: Reason) -> Reason:
    return Reason(Code.HOST_DOWN, f"the host kept failing: {last.text}")


def _host_failure(
    claim: Claim, reason: Reason, retry_after_seconds: float | None, *, connects: bool
) -> HostUpdate:
    failures = claim.host_failures + 1
    lost = delays.gives_up(failures, connects=connects, answered_before=claim.host_answered)
    never_answered = Reason(Code.HOST_CLOSED, f"the host never answered: {reason.text}")
    verdict = _host_down(reason) if claim.host_answered else never_answered
    return HostUpdate(
        failures,
        answered=False,
        rest_seconds=delays.rest_after_failure(failures, retry_after_seconds),
        closed=verdict if lost else None,
    )
