"""The one error tree. Every message names the cause and, where there is one, the way out."""

from enum import StrEnum

from policies.reasons import Code
from policies.text.credentials import redact


class ForageError(Exception):
    """The base of every error that Forage raises on purpose. Credentials in its message are masked."""

    def __init__(self, *args: object) -> None:
        super().__init__(*(redact(each) if type(each) is str else each for each in args))


class UsageError(ForageError, ValueError):
    """The call was wrong, and nothing was changed. The command exits with status 2."""


class RunError(ForageError):
    """The run could not go on. What was committed is safe, and the command exits with status 1."""


class StorageError(RunError):
    """The database is full, locked, read-only, damaged or out of reach."""


class ServiceError(RunError):
    """An outside service refused the key, has no balance left, or rejected our request."""


class OutageError(ServiceError):
    """An outside service is not answering for now. A crawl waits for it; no page is to blame."""


class ModelError(RunError):
    """A model could not be downloaded or loaded, or a scorer gave unusable scores."""


class BudgetError(RunError):
    """Too few tokens are left for a paid request. A crawl takes this as its reason to stop."""


class Fault(StrEnum):
    """Why one page could not be had, in the terms that decide what the crawl does next."""

    GONE = "gone"  # 404, 410, or a page that says so
    WALL = "wall"  # login, paywall or bot check: counts against the host
    BUSY = "busy"  # 429, 5xx, a timeout or a dropped connection: the host rests, then we retry
    UNREACHABLE = "unreachable"  # no connection was made: the host or our own network is down
    INSECURE = "insecure"  # a bad certificate or handshake: an outage, if the host had answered before
    HOST_CLOSED = "host closed"  # no page of this host can be had, as when a proxy forbids it
    UNFIT = "unfit"  # too large, undecodable, unsupported or empty
    FORBIDDEN = "forbidden"  # our own rules kept the request from being sent


_USUAL_CODES = {Fault.WALL: Code.WALL, Fault.INSECURE: Code.HOST_CLOSED, Fault.HOST_CLOSED: Code.HOST_CLOSED}


class PageError(ForageError):
    """One page could not be fetched or read. A crawl stores the reason and goes on."""

    def __init__(
        self, fault: Fault, reason: str, retry_after_seconds: float | None = None, code: Code | None = None
    ) -> None:
        super().__init__(fault, reason, retry_after_seconds, code)
        self.fault = fault
        self.reason = redact(reason)
        self.retry_after_seconds = retry_after_seconds
        self.code = code or _USUAL_CODES.get(fault, Code.OTHER)

    def __str__(self) -> str:
        return self.reason
