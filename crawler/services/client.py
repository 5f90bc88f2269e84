"""The HTTP client that all outside services share. It paces, pays for and retries every request."""

import asyncio
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

import aiohttp

from crawler.events import Listener, Notice, ignore
from crawler.services import failures
from crawler.services.quota import Quota
from policies import urls
from policies.errors import Fault, OutageError, ServiceError, UsageError
from policies.politeness.http_time import retry_after_seconds

TIMEOUT_SECONDS = 60.0
RETRY_SECONDS = (0.5, 2.0)  # before the second and the third try
MAX_RATE_WAITS = 5
MAX_REPLY_BYTES = 64 * 2**20

_ANNOUNCED_WAIT_SECONDS = 5.0
_MAX_MESSAGE_CHARS = 200


class Limits(NamedTuple):
    """The rate limits of a service."""

    requests_per_minute: float = math.inf
    tokens_per_minute: float = math.inf
    concurrent: int = 100

    def gap_seconds(self, tokens: int) -> float:
        """Return the share of a minute that one request of this size takes up."""
        return 60 * max(1 / self.requests_per_minute, tokens / self.tokens_per_minute)


@dataclass(frozen=True)
class Key:
    """An API key, which may be empty, and the environment variable that it comes from."""

    variable: str
    value: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not (self.value.isascii() and self.value.isprintable()):
            raise UsageError(f"{self.variable} holds characters that no key has; copy it again")


@dataclass(frozen=True)
class Service:
    """One address of an outside service, and how to treat it."""

    name: str  # tokens and rate limits are counted under it
    title: str  # what messages call it
    url: str
    key: Key | None = None
    limits: Limits = field(default_factory=Limits)
    advice: Mapping[int, str] = field(default_factory=dict)  # statuses that stop us, and what to do then
    rate_window_seconds: float = math.inf  # the wait after a 429 that names none
    longest_wait_seconds: float = 90.0  # a 429 that asks for more is an outage
    timeout_seconds: float | None = None

    def __str__(self) -> str:
        return f"{self.title} at {urls.redact(self.url.partition('?')[0])}"


class Reply(NamedTuple):
    """A success, or a refusal that concerns this request alone."""

    status: int
    json: dict[str, Any]

    @property
    def message(self) -> str:
        """The service's own words for an error, from any of the usual formats."""
        said = self.json
        while isinstance(inner := said.get("message") or said.get("detail") or said.get("error"), dict):
            said = inner
        return " ".join(str(inner or "").split())

    @property
    def summary(self) -> str:
        """The status and the start of the message."""
        return f"HTTP {self.status}: {self.message[:_MAX_MESSAGE_CHARS]}".removesuffix(": ")


class _TransientError(Exception):
    """A failure that the next try may not meet."""


class _RateError(Exception):
    """We were too quick for the service."""

    def __init__(self, wait_seconds: float) -> None:
        self.wait_seconds = wait_seconds


class ServiceClient:
    """Sends JSON requests on one quota. No redirect is followed, and no error holds a key."""

    def __init__(self, session: aiohttp.ClientSession, quota: Quota, on_event: Listener = ignore) -> None:
        self._session, self._quota, self._on_event = session, quota, on_event
        self._slots: dict[str, asyncio.Semaphore] = {}
        self._limits: dict[str, Limits] = {}

    async def request(
        self,
        service: Service,
        body: Mapping[str, Any] | None = None,
        *,
        ceiling: int = 0,
        headers: Mapping[str, str] = {},
    ) -> Reply:
        """POST `body`, or GET if there is none, at a cost of up to `ceiling` tokens.

        Raises `BudgetError` if that many are not left, `OutageError` if the service stays away, and
        `ServiceError` if it would refuse the next request too. Any other 4xx is returned.
        """
        retries, rate_waits = iter(RETRY_SECONDS), 0
        while True:
            try:
                return await self._paid_try(service, body, ceiling, headers)
            except _RateError as error:
                rate_waits += 1
                if rate_waits > MAX_RATE_WAITS or error.wait_seconds > service.longest_wait_seconds:
                    advice = service.advice.get(429, "try again later")
                    raise OutageError(f"{service} refuses our rate (HTTP 429); {advice}") from None
                if error.wait_seconds >= _ANNOUNCED_WAIT_SECONDS:
                    self._on_event(Notice(f"{service.title} asks us to wait {error.wait_seconds:.0f} s"))
                await self._quota.pause(service.name, error.wait_seconds)
            except _TransientError as error:
                if (wait_seconds := next(retries, None)) is None:
                    raise OutageError(f"{service} is not answering: {error}") from None
                await asyncio.sleep(wait_seconds)

    async def _paid_try(
        self, service: Service, body: Mapping[str, Any] | None, ceiling: int, headers: Mapping[str, str]
    ) -> Reply:
        async with self._slots.setdefault(service.name, asyncio.Semaphore(service.limits.concurrent)):
            limits = self._limits.get(service.name, service.limits)
            gap = limits.gap_seconds(ceiling)
            await self._quota.reserve(service.name, ceiling, gap, limits.concurrent if gap else None)
            used = 0
            try:
                reply = await self._send(service, body, headers)
                if reply.status < 300:
                    used = _tokens_billed(reply.json, unknown=ceiling)
                return reply
            finally:
                await self._quota.settle(service.name, ceiling, used)

    async def _send(
        self, service: Service, body: Mapping[str, Any] | None, headers: Mapping[str, str]
    ) -> Reply:
        key = service.key.value if service.key else ""
        authorization = {"Authorization": f"Bearer {key}"} if key else {}
        timeout_seconds = service.timeout_seconds or TIMEOUT_SECONDS
        try:
            async with self._session.request(
                "GET" if body is None else "POST",
                service.url,
                json=body,
                headers={"Accept": "application/json", **authorization, **headers},
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=timeout_seconds),
            ) as response:
                content = await _read(response, service)
        except TimeoutError:  # not tried again here: the caller has waited long enough to look into it
            raise OutageError(f"{service} gave no reply within {timeout_seconds:g} s") from None
        except failures.NETWORK_ERRORS as error:
            failure = failures.explain(error, timeout_seconds)
            if failure.fault is Fault.INSECURE:
                raise ServiceError(
                    f"{service}: {failure}. SSL_CERT_FILE can name a CA file to trust"
                ) from None
            raise _TransientError(failure.reason) from None
        if response.status >= 300 and key:
            content = content.replace(key.encode(), b"***")
        reply = Reply(response.status, _json_object(content))
        self._learn_limits(service, response.headers)
        _raise_for_service(service, reply, response.headers)
        return reply

    def _learn_limits(self, service: Service, headers: Mapping[str, str]) -> None:
        """Raise the limits to what a reply says is left of this minute: the key's plan has at least that."""
        known = self._limits.get(service.name, service.limits)
        requests, tokens = (headers.get(f"X-RateLimit-Remaining-{it}", "") for it in ("Requests", "Tokens"))
        self._limits[service.name] = known._replace(
            requests_per_minute=max(
                known.requests_per_minute, float(requests) if requests.isdecimal() else 0
            ),
            tokens_per_minute=max(known.tokens_per_minute, float(tokens) if tokens.isdecimal() else 0),
        )


async def _read(response: aiohttp.ClientResponse, service: Service) -> bytes:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise ServiceError(f"{service} sent more than {MAX_REPLY_BYTES:,} bytes; check its address")
    return bytes(content)


def _json_object(content: bytes) -> dict[str, Any]:
    try:
        parsed = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _raise_for_service(service: Service, reply: Reply, headers: Mapping[str, str]) -> None:
    """Raise for whatever would fail the next request as well."""
    status, said, key = reply.status, reply.summary, service.key
    if status == 429:
        asked = headers.get("Retry-After") or str(reply.json.get("retryAfter"))
        seconds = retry_after_seconds(asked, headers.get("Date", ""), datetime.now(UTC))
        raise _RateError(service.rate_window_seconds if seconds is None else seconds)
    if status in service.advice:
        raise ServiceError(f"{service} answered {said}; {service.advice[status]}")
    if status == 402 and key:
        raise ServiceError(f"{service} wants payment ({said}); top up the key in {key.variable}, then resume")
    if status == 401 and key:
        if key.value:
            raise ServiceError(f"{service} refused the key in {key.variable} ({said})")
        raise ServiceError(f"{service} needs a key ({said}); set {key.variable}")
    if 300 <= status < 400 or status in (404, 405):
        raise ServiceError(f"{service} is not at that address ({said})")
    if status >= 500 or status == 408:
        raise _TransientError(said)
    if not reply.json and status != 413:
        raise _TransientError(f"{said}, and not in JSON")


def _tokens_billed(reply: Mapping[str, Any], unknown: int) -> int:
    match reply:
        case (
            {"meta": {"usage": {"tokens": int(tokens)}}}
            | {"data": {"usage": {"tokens": int(tokens)}}}
            | {"usage": {"total_tokens": int(tokens)}}
        ) if tokens >= 0:
            return tokens
    return unknown
