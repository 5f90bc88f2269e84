"""Jina's four APIs as services: their key, their rate limits and their refusals."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from crawler.services.client import Key, Limits, Reply, Service, ServiceClient
from policies import urls

Api = Literal["reader", "search", "embeddings", "rerank"]

# The lowest figures in use. They hold until a reply shows that the key's plan allows more.
_LIMITS: dict[Api, Limits] = {
    "reader": Limits(500, concurrent=500),
    "search": Limits(100),
    "embeddings": Limits(100, 100_000, 2),
    "rerank": Limits(100, 100_000, 2),
}
_KEYLESS_LIMITS = Limits(20, concurrent=20)
_MODEL_ADVICE = {403: "check the key in JINA_API_KEY or top up its balance, then resume"}


class JinaClient:
    """Sends requests to Jina's APIs on one key."""

    def __init__(self, client: ServiceClient, key: str | None) -> None:
        self._client = client
        self._key = Key("JINA_API_KEY", (key or "").strip())

    @property
    def has_key(self) -> bool:
        return bool(self._key.value)

    async def post(
        self, api: Api, url: str, body: Mapping[str, Any], *, ceiling: int, headers: Mapping[str, str] = {}
    ) -> Reply:
        """Send one request that may cost up to `ceiling` tokens, as `ServiceClient.request` does."""
        service = Service(
            api,
            f"Jina {api.capitalize()}",
            url,
            self._key,
            limits_for(api, url, self.has_key),
            _MODEL_ADVICE if api in ("embeddings", "rerank") else {},
            rate_window_seconds=60,
            longest_wait_seconds=math.inf,
        )
        return await self._client.request(service, body, ceiling=ceiling, headers=headers)


def limits_for(api: Api, url: str, has_key: bool) -> Limits:
    """Return the rate limits at an address. A service of one's own has none for the minute."""
    if not urls.hostname(url).endswith(".jina.ai"):
        return Limits(concurrent=_LIMITS[api].concurrent)
    return _LIMITS[api] if has_key else _KEYLESS_LIMITS
