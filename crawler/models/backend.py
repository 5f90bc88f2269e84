"""What `Models` asks of the place where models run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from policies.chunking import Chunking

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
