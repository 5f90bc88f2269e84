"""One delay for the origins that are one server: http and https, with and without "www."."""

import asyncio
import time

from cachetools import TTLCache

from policies.urls.scope import site

_MAX_GAP_SECONDS = 60.0  # a longer one is left to the frontier, which waits without holding a claim
_KEPT_SERVERS = 4096


class ServerPacer:
    """The frontier keeps each origin's delay. This keeps it between a server's origins, in one worker."""

    def __init__(self) -> None:
        self._turns: TTLCache[str, tuple[str, float]] = TTLCache(_KEPT_SERVERS, 10 * _MAX_GAP_SECONDS)

    async def wait(self, origin: str, gap_seconds: float) -> None:
        """Return when a request to this origin may go."""
        if not gap_seconds:
            return
        server, now = site(origin), time.monotonic()
        last_origin, free_at = self._turns.get(server, (origin, now))
        start = now if last_origin == origin else max(now, free_at)
        self._turns[server] = (origin, start + min(gap_seconds, _MAX_GAP_SECONDS))
        if start > now:
            await asyncio.sleep(start - now)
