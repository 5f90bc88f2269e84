"""A user's own function in place of the reranker."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable, Sequence

from policies.errors import ModelError

Scorer = Callable[[str, list[str]], Iterable[float] | Awaitable[Iterable[float]]]


async def call_scorer(scorer: Scorer, question: str, texts: Sequence[str]) -> list[float]:
    """Call it without blocking the loop, and check what it gives."""
    given = await asyncio.to_thread(scorer, question, list(texts))
    if inspect.isawaitable(given):
        given = await given
    try:
        scores = [float(score) for score in given]
    except (TypeError, ValueError) as error:
        raise ModelError(f"The scorer must return one number for each text: {error}") from error
    if len(scores) != len(texts):
        raise ModelError(f"The scorer returned {len(scores)} scores for {len(texts)} texts")
    for score in scores:
        if not 0 <= score <= 1:
            raise ModelError(f"The scorer returned {score}, but scores must run from 0 to 1")
    return scores
