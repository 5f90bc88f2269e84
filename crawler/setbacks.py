"""What becomes of a claim whose request went wrong: whose fault it was, and who waits."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable

from crawler.events import Listener, Notice
from policies import politeness, urls
from policies.errors import Fault, OutageError, PageError, RunError
from storage.outcomes import Claim, HostNews, Outcome
from storage.schema import Stage

OUTAGE_SECONDS = 30 * 60.0  # how long a crawl that was working waits for the network or a service
OUTAGE_AT_START_SECONDS = 15.0
_WITNESSES = 3
_LONG_REST_SECONDS = 20.0


class Setbacks:
    """Blames a URL or a host only when the fault is clearly theirs, so that an outage burns nothing."""

    def __init__(
        self, witnesses: Iterable[str], reachable: Callable[[str], Awaitable[bool]], on_event: Listener
    ) -> None:
        self._witnesses = dict.fromkeys(witnesses)  # origins that answered lately
        self._reachable = reachable
        self._on_event = on_event
        self._patience_seconds = OUTAGE_AT_START_SECONDS
        self._outage_began: float | None = None

    def note_success(self, url: str) -> None:
        origin = urls.key(url).origin
        if origin not in self._witnesses:
            self._witnesses = dict.fromkeys([*self._witnesses, origin][-_WITNESSES:])
        self._patience_seconds = OUTAGE_SECONDS
        self._outage_began = None

    async def outcome(self, claim: Claim, error: PageError | OutageError) -> Outcome:
        if isinstance(error, OutageError):
            return self._wait_out(claim, str(error))
        reason = urls.redact(error.reason)
        match error.fault:
            case Fault.FORBIDDEN:
                return Outcome(claim, Stage.SKIPPED, reason, charged=False, host=None)
            case Fault.HOST_CLOSED:
                return Outcome(claim, Stage.FAILED, reason, host=HostNews(answered=False, closed=reason))
            case Fault.UNREACHABLE:
                return await self._unreachable(claim, reason)
            case Fault.BUSY:
                return self._busy(claim, reason, error.retry_after_seconds)
        return Outcome(
            claim, Stage.FAILED, reason, wall=error.fault is Fault.WALL, gone=error.fault is Fault.GONE
        )

    async def _unreachable(self, claim: Claim, reason: str) -> Outcome:
        """The host is to blame if another can be reached, or if none has ever answered."""
        origin = urls.key(claim.link.url).origin
        others = [other + "/" for other in self._witnesses if other != origin]
        nothing_ever_worked = not self._witnesses and not claim.host_answered
        if not nothing_ever_worked and not any(await asyncio.gather(*map(self._reachable, others))):
            return self._wait_out(claim, f"{origin} cannot be reached ({reason})")
        news = _failure(claim, reason, None, connects=False)
        return Outcome(claim, Stage.FAILED if news.closed else Stage.QUEUED, reason, charged=False, host=news)

    def _busy(self, claim: Claim, reason: str, retry_after_seconds: float | None) -> Outcome:
        news = _failure(claim, reason, retry_after_seconds, connects=True)
        if news.rest_seconds >= _LONG_REST_SECONDS and not news.closed:
            origin = urls.key(claim.link.url).origin
            self._on_event(Notice(f"{origin} rests for {news.rest_seconds:.0f} s after {reason}"))
        attempted = not claim.for_robots
        given_up = news.closed or (attempted and claim.link.attempts + 1 >= politeness.MAX_ATTEMPTS)
        return Outcome(
            claim, Stage.FAILED if given_up else Stage.QUEUED, reason, attempted=attempted, host=news
        )

    def _wait_out(self, claim: Claim, trouble: str) -> Outcome:
        if self._outage_began is None:
            self._outage_began = time.monotonic()
            self._on_event(Notice(f"Pausing until it answers again: {trouble}"))
        seconds = time.monotonic() - self._outage_began
        if seconds > self._patience_seconds:
            raise RunError(f"{trouble}, for {seconds:.0f} s now. Nothing is lost: run this again to go on")
        news = HostNews(claim.host_failures, answered=False, rest_seconds=min(max(seconds / 4, 1.0), 15.0))
        return Outcome(claim, Stage.QUEUED, trouble, charged=False, host=news)


def _failure(claim: Claim, reason: str, retry_after_seconds: float | None, *, connects: bool) -> HostNews:
    failures = claim.host_failures + 1
    lost = politeness.gives_up(failures, connects=connects, answered_before=claim.host_answered)
    return HostNews(
        failures,
        answered=False,
        rest_seconds=politeness.rest_after_failure(failures, retry_after_seconds),
        closed=f"host given up: {reason}" if lost else None,
    )
