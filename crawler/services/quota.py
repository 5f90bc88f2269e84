"""How clients of paid and rate-limited services ask for leave to send a request."""

import asyncio
import math
import re
import time
from collections import defaultdict
from itertools import islice
from typing import Protocol

from policies.errors import BudgetError

_RECHECK_SECONDS = 0.05
_TOKEN = re.compile(r"[A-Za-z]{1,4}|\d{1,2}|\S")


def estimate_tokens(text: str) -> int:
    """Return a count that errs on the high side for prose, code, numbers and any script."""
    return len(_TOKEN.findall(text)) + 1


def clipped_to_tokens(text: str, most: int) -> str:
    """Return as much of a text as `estimate_tokens` puts at `most`."""
    beyond = next(islice(_TOKEN.finditer(text), most - 1, None), None)
    return text[: beyond.start()] if beyond else text


class Quota(Protocol):
    """A token budget and a set of rate limits. A crawl's is in its database, shared by all workers."""

    async def reserve(
        self, service: str, tokens: int, gap_seconds: float, concurrent: int | None = None
    ) -> None:
        """Set `tokens` aside, or raise `BudgetError`, and wait for our turn.

        The next turn is `gap_seconds` later, and all workers together have at most `concurrent` at a time.
        """

    async def settle(self, service: str, reserved: int, used: int) -> None:
        """Replace a reservation with what the request really cost."""

    async def pause(self, service: str, seconds: float) -> None:
        """Give nobody a turn for this long."""


class LocalQuota:
    """A quota for work outside a crawl: it paces and counts in memory."""

    def __init__(self, max_tokens: float = math.inf) -> None:
        self._max_tokens = max_tokens
        self._reserved = 0
        self.tokens: dict[str, int] = defaultdict(int)
        self._ready_at: dict[str, float] = defaultdict(float)

    async def reserve(
        self, service: str, tokens: int, gap_seconds: float, concurrent: int | None = None
    ) -> None:
        while (left := self._max_tokens - sum(self.tokens.values())) < self._reserved + tokens:
            if left < tokens:
                raise BudgetError(
                    f"{max(left, 0):,} of {self._max_tokens:,} tokens are left, "
                    f"and the next request may cost {tokens:,}; raise --max-tokens"
                )
            await asyncio.sleep(_RECHECK_SECONDS)  # requests under way may yet leave enough
        self._reserved += tokens
        while (wait := self._ready_at[service] - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)
        self._ready_at[service] = time.monotonic() + gap_seconds

    async def settle(self, service: str, reserved: int, used: int) -> None:
        self._reserved -= reserved
        self.tokens[service] += used

    async def pause(self, service: str, seconds: float) -> None:
        self._ready_at[service] = max(self._ready_at[service], time.monotonic() + seconds)
