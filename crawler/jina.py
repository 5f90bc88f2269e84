"""The one client of Jina's four APIs: it pays for, paces and retries every request."""

import asyncio
import json
import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import aiohttp

from crawler.account import Account
from crawler.fetching.replies import retry_after_seconds
from policies import urls
from policies.errors import OutageError, ServiceError, UsageError

Service = Literal["reader", "search", "embeddings", "rerank"]

TIMEOUT_SECONDS = 60.0
RETRY_SECONDS = (0.5, 2.0)  # before the second and the third try
RATE_WINDOW_SECONDS = 60.0  # the wait after a 429 that names none
MAX_RATE_WAITS = 5


class Limits(NamedTuple):
    """What Jina grants a key."""

    requests_per_minute: float
    tokens_per_minute: float
    concurrent: int


# A key does not tell its plan, so these are the lowest figures in use.
_LIMITS: dict[Service, Limits] = {
    "reader": Limits(500, math.inf, 500),
    "search": Limits(100, math.inf, 100),
    "embeddings": Limits(100, 100_000, 2),
    "rerank": Limits(100, 100_000, 2),
}
_KEYLESS_LIMITS = Limits(20, math.inf, 20)


class JinaReply(NamedTuple):
    """A success, or a refusal that concerns this request alone."""

    status: int
    json: dict[str, Any]

    @property
    def message(self) -> str:
        """The service's own words for an error, in either of its two formats."""
        return " ".join(str(self.json.get("message") or self.json.get("detail") or "").split())


class _TransientError(Exception):
    """A failure of the service that the next try may not meet."""


class _RateError(Exception):
    """We were too quick for the service."""

    def __init__(self, wait_seconds: float) -> None:
        self.wait_seconds = wait_seconds


class JinaClient:
    """Sends requests on one key and one account. Errors never hold the key."""

    def __init__(self, session: aiohttp.ClientSession, key: str | None, account: Account) -> None:
        self._session = session
        self._key = (key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError("JINA_API_KEY holds characters that no key has; copy it again")
        self._account = account
        self._slots = {service: asyncio.Semaphore(limits.concurrent) for service, limits in _LIMITS.items()}

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    async def post(
        self,
        service: Service,
        url: str,
        body: Mapping[str, Any],
        *,
        ceiling: int,
        headers: Mapping[str, str] = {},
    ) -> JinaReply:
        """Send one request that may cost up to `ceiling` tokens.

        Raises `BudgetError` if that many are not left, `OutageError` if the service stays away, and
        `ServiceError` if it refuses the key. Any other 4xx is returned.
        """
        retries, rate_waits = iter(RETRY_SECONDS), 0
        while True:
            try:
                return await self._paid_try(service, url, body, ceiling, headers)
            except _RateError as error:
                await self._account.pause(service, error.wait_seconds)
                rate_waits += 1
                if rate_waits > MAX_RATE_WAITS:
                    raise OutageError(f"{_name(service, url)} keeps refusing our rate (HTTP 429)") from None
            except _TransientError as error:
                if (wait_seconds := next(retries, None)) is None:
                    raise OutageError(f"{_name(service, url)} is not answering: {error}") from None
                await asyncio.sleep(wait_seconds)

    async def _paid_try(
        self, service: Service, url: str, body: Mapping[str, Any], ceiling: int, headers: Mapping[str, str]
    ) -> JinaReply:
        async with self._slots[service]:
            gap = gap_seconds(service, url, self.has_key, ceiling)
            await self._account.reserve(service, ceiling, gap, _LIMITS[service].concurrent if gap else None)
            used = 0
            try:
                reply = await self._send(service, url, body, headers)
                if reply.status < 300:
                    used = _tokens_billed(reply.json, unknown=ceiling)
                return reply
            finally:
                await self._account.settle(service, ceiling, used)

    async def _send(
        self, service: Service, url: str, body: Mapping[str, Any], headers: Mapping[str, str]
    ) -> JinaReply:
        authorization = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        try:
            async with self._session.post(
                url,
                json=body,
                headers={"Accept": "application/json", **authorization, **headers},
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
            ) as response:
                content = await response.read()
        except TimeoutError:  # not tried again here: the caller has waited long enough to look into it
            raise OutageError(f"{_name(service, url)} gave no reply within {TIMEOUT_SECONDS:g} s") from None
        except aiohttp.ClientSSLError:
            raise ServiceError(
                f"{_name(service, url)} has no certificate that we trust; SSL_CERT_FILE names a CA file"
            ) from None
        except aiohttp.ClientError:  # its text may quote our headers, or a proxy's password
            raise _TransientError("the connection failed") from None
        if response.status >= 300 and self._key:
            content = content.replace(self._key.encode(), b"***")
        reply = JinaReply(response.status, _json_object(content))
        if reply.status == 429:
            raise _RateError(_rate_wait_seconds(reply, response.headers))
        self._raise_for_service(service, url, reply)
        return reply

    def _raise_for_service(self, service: Service, url: str, reply: JinaReply) -> None:
        """Raise for whatever would fail the next request as well."""
        name, status = _name(service, url), reply.status
        said = f"HTTP {status}: {reply.message[:200]}" if reply.message else f"HTTP {status}"
        model_refused = status == 403 and service in ("embeddings", "rerank")
        if status == 402 or (model_refused and "BALANCE" in str(reply.json.get("code"))):
            raise ServiceError(f"{name} wants payment ({said}); top up the key in JINA_API_KEY, then resume")
        if status == 401 or model_refused:
            if self._key:
                raise ServiceError(f"{name} refused the key in JINA_API_KEY ({said})")
            raise ServiceError(f"{name} needs a key ({said}); set JINA_API_KEY")
        if 300 <= status < 400 or status in (404, 405):
            raise ServiceError(f"{name} is not at that address ({said})")
        if status >= 500 or status == 408:
            raise _TransientError(said)
        if not reply.json and status != 413:
            raise _TransientError(f"{said}, and not in JSON")


def gap_seconds(service: Service, url: str, has_key: bool, tokens: int) -> float:
    """The share of the rate limits that one request takes up. A service of one's own has no limits."""
    if not urls.hostname(url).endswith(".jina.ai"):
        return 0.0
    limits = _LIMITS[service] if has_key else _KEYLESS_LIMITS
    return 60 * max(1 / limits.requests_per_minute, tokens / limits.tokens_per_minute)


def _name(service: Service, url: str) -> str:
    return f"Jina {service.capitalize()} at {urls.redact(url)}"


def _json_object(content: bytes) -> dict[str, Any]:
    try:
        parsed = json.loads(content)
    except ValueError:
        return {}
    return parsed if isinstance(parsed, dict) else {}


def _rate_wait_seconds(reply: JinaReply, headers: Mapping[str, str]) -> float:
    asked = headers.get("Retry-After") or str(reply.json.get("retryAfter"))
    seconds = retry_after_seconds(asked, headers.get("Date", ""))
    return RATE_WINDOW_SECONDS if seconds is None else seconds


def _tokens_billed(reply: Mapping[str, Any], unknown: int) -> int:
    match reply:
        case (
            {"meta": {"usage": {"tokens": int(tokens)}}}
            | {"data": {"usage": {"tokens": int(tokens)}}}
            | {"usage": {"total_tokens": int(tokens)}}
        ):
            return tokens
    return unknown
