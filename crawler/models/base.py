"""What `Models` asks of a backend, and of a user's own scorer."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, runtime_checkable

from policies.errors import ModelError
from policies.passages.chunking import Chunking

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from crawler.models.local.token_table import TokenTable

    Vector = NDArray[np.float32]
else:
    Vector = Any

Role = Literal["embedder", "reranker"]
EMBEDDING_MODEL = "ibm-granite/granite-embedding-107m-multilingual"  # the default one


class Backend(Protocol):
    """A place where an embedder runs, and perhaps a reranker."""

    name: str
    context_tokens: int  # the most that the embedder reads at once
    chunking: Chunking  # what "auto" means here
    calibrated: bool  # its cosines are on the default embedder's scale, or will be once they are measured
    unmeasured: Mapping[Role, str]  # the names of its models whose scale is not known
    has_reranker: bool

    async def rerank(self, question: str, texts: Sequence[str]) -> list[float]:
        """Return a score for each text: from 0 to 1, unless the reranker is `unmeasured`."""

    async def embed_question(self, question: str) -> Vector: ...

    async def embed(self, groups: Sequence[Sequence[str]]) -> list[list[Vector]]:
        """Return a vector for each text, which has seen the other texts of its group."""

    async def count_tokens(self, texts: Sequence[str]) -> list[int]: ...

    async def close(self) -> None: ...


class LateMatch(NamedTuple):
    """How one text matches a question."""

    cosine: float  # as wholes
    strengths: Vector  # for each token of the question, its best cosine with one of the text or its context
    in_context: Vector  # the same for the context alone


@runtime_checkable
class TokenBackend(Protocol):
    """A backend whose embedder can be looked into, token by token. Picking prefers that to a cosine."""

    token_table: "TokenTable | None"  # None if the picker's weights were not fitted for this embedder

    async def late_matches(self, question: str, texts: Sequence[tuple[str, str]]) -> list[LateMatch]:
        """Return a match for each pair of a context and a text."""


Scorer = Callable[[str, list[str]], Iterable[float] | Awaitable[Iterable[float]]]


async def call_scorer(scorer: Scorer, question: str, texts: Sequence[str]) -> list[float]:
    """Return a scorer's scores, checked. It is called without blocking the loop."""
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
