"""What becomes of a claim whose request went wrong: whose fault it was, and who waits."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable

from crawler.engine.refusals import Refusals
from crawler.events import Listener, Notice
from crawler.fetch.status import BrokenPageError
from policies import urls
from policies.errors import Fault, OutageError, PageError, RunError
from policies.politeness import delays
from policies.reasons import Code, Reason
from policies.text.strings import storable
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
        """Return the ids of URLs that failed with their host, which has since recovered."""
        cleared, self._cleared = self._cleared, set()
        return cleared

    async def outcome(self, claim: Claim, error: PageError | OutageError) -> Outcome:
        """Return what becomes of a claim and its host after this error."""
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
        """Blame the host if a control host can be reached, or if none has ever answered. Otherwise wait."""
        origin = urls.key(claim.link.url).origin
        others = [other + "/" for other in self._control_hosts if other != origin]
        nothing_ever_worked = not self._control_hosts and not claim.host_answered
        if not nothing_ever_worked and not any(await asyncio.gather(*map(self._reachable, others))):
            return self._wait_out(claim, f"{origin} cannot be reached ({reason.text})")
        update = _host_failure(claim, reason, None, connects=False)
        stage = Stage.FAILED if update.closed else Stage.QUEUED
        return Outcome(claim, stage, update.closed or reason, charged=False, host=update)

    def _host_busy(self, claim: Claim, reason: Reason, retry_after_seconds: float | None) -> Outcome:
        """Back off from the host. The attempt counts, so that another URL gets to show whether it works."""
        update = _host_failure(claim, reason, retry_after_seconds, connects=True)
        if update.closed:
            return Outcome(claim, Stage.FAILED, update.closed, host=update)
        if claim.for_robots:
            return Outcome(claim, Stage.QUEUED, reason, host=update)
        # A host that says when to come back has been waited for long enough each time.
        if claim.link.attempts + 1 >= delays.max_attempts(host_is_failing=retry_after_seconds is None):
            return Outcome(claim, Stage.FAILED, _host_down(reason), attempted=True, host=update)
        self._co_failed[claim.host_id].add(claim.url_id)
        return Outcome(claim, Stage.QUEUED, reason, attempted=True, host=update)

    def _wait_out(self, claim: Claim, trouble: str) -> Outcome:
        if self._outage_began is None:
            self._outage_began = time.monotonic()
            self._on_event(Notice(f"Pausing until it answers again: {trouble}"))
        seconds = time.monotonic() - self._outage_began
        if seconds > self._patience_seconds:
            raise RunError(f"{trouble}, for {seconds:.0f} s now. Nothing is lost: run this again to go on")
        update = HostUpdate(
            claim.host_failures, answered=False, backoff_seconds=delays.outage_backoff(seconds)
        )
        return Outcome(claim, Stage.QUEUED, Reason(Code.OTHER, trouble), charged=False, host=update)


def _is_own_fault(claim: Claim, error: PageError) -> bool:
    """Tell whether the URL is to blame: for a 500, or for failing again while its host works."""
    fails_alone = claim.link.attempts > 0 and not claim.host_failures
    return not claim.for_robots and (isinstance(error, BrokenPageError) or fails_alone)


def _own_failure(claim: Claim, reason: Reason, retry_after_seconds: float | None) -> Outcome:
    given_up = claim.link.attempts + 1 >= delays.max_attempts(host_is_failing=False)
    update = HostUpdate(answered=False, backoff_seconds=delays.failure_backoff(0, retry_after_seconds))
    return Outcome(claim, Stage.FAILED if given_up else Stage.QUEUED, reason, attempted=True, host=update)


def _shut_out(claim: Claim, reason: Reason) -> Outcome:
    """Try a host that had answered a few times more, and then leave it to the next run."""
    failures = claim.host_failures + 1
    closed = _host_down(reason) if failures >= delays.max_attempts(host_is_failing=False) else None
    update = HostUpdate(failures, backoff_seconds=delays.failure_backoff(failures), closed=closed)
    return Outcome(
        claim, Stage.FAILED if closed else Stage.QUEUED, closed or reason, charged=False, host=update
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
        backoff_seconds=delays.failure_backoff(failures, retry_after_seconds),
        closed=verdict if lost else None,
    )
