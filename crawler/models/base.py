"""What `Models` asks of a backend, and of a user's own scorer."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from policies.errors import ModelError
from policies.passages.chunking import Chunking

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Vector = NDArray[np.float32]
else:
    Vector = Any


class Backend(Protocol):
    name: str
    context_tokens: int  # the most that the embedder reads at once
    chunking: Chunking  # what "auto" means here
    calibrated: bool  # we have measured what this embedder's cosines mean

    async def rerank(self, question: str, texts: Sequence[str]) -> list[float]:
        """A score from 0 to 1 for each text."""

    async def embed_question(self, question: str) -> Vector: ...

    async def embed(self, groups: Sequence[Sequence[str]]) -> list[list[Vector]]:
        """A vector for each text, which has seen the other texts of its group."""

    async def count_tokens(self, texts: Sequence[str]) -> list[int]: ...

    async def close(self) -> None: ...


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
