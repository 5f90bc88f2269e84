"""Matches a question's tokens against a text's by their input vectors, without running the model.

Those vectors already put synonyms and translations close together, and looking them up costs about a
millisecond a page. That is enough to tell which chunks deserve the model itself.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from policies.passages.features import Matches

_UNRELATED = 0.15  # the cosine that any two tokens may have
_STEPS = 255  # of a strength, which is kept in a byte
_COMMON_NATS, _RARE_NATS = 6.1, 12.0  # a token's surprisal: "the" has about 5, and a technical term over 12
_QUESTIONS_KEPT = 16


class TokenTable:
    """A model's vocabulary: for each token, its input vector and its surprisal. It is thread-safe."""

    def __init__(
        self,
        vectors: NDArray[np.int8],
        tokens: Callable[[str], list[int]],
        question_tokens: Callable[[str], list[int]],
        surprisal: Callable[[int], float],
    ) -> None:
        self._vectors, self._question_tokens, self._surprisal = vectors, question_tokens, surprisal
        self._tokens = tokens
        self._question = lru_cache(_QUESTIONS_KEPT)(self._prepare)

    def matches(self, question: str, texts: Sequence[str]) -> Matches:
        """Return how well each text's best token matches each token of the question."""
        asked = self._question(question)
        rows = [self._tokens(text) or [0] for text in texts]
        starts = np.cumsum([0, *map(len, rows[:-1])])
        strengths = asked.strengths(np.fromiter(chain.from_iterable(rows), np.int32))
        return Matches(np.maximum.reduceat(strengths, starts) / np.float32(_STEPS), asked.rarities)

    def _prepare(self, question: str) -> "_Question":
        tokens = self._question_tokens(question)
        surprisals = np.clip([self._surprisal(token) for token in tokens], _COMMON_NATS, _RARE_NATS)
        return _Question(self._vectors, tokens, surprisals - _COMMON_NATS + 0.1)


class _Question:
    """One question's strengths against the vocabulary, filled in as tokens are met."""

    def __init__(self, vectors: NDArray[np.int8], tokens: list[int], rarities: NDArray[np.float64]) -> None:
        self.rarities = rarities
        self._vectors = vectors
        self._own = unit(vectors[tokens].astype(np.float32))
        self._strengths = np.zeros((len(vectors), len(tokens)), np.uint8)
        self._is_known = np.zeros(len(vectors), bool)
        self._is_known[0] = True  # it stands for an empty text

    def strengths(self, tokens: NDArray[np.int32]) -> NDArray[np.uint8]:
        if len(new := np.unique(tokens[~self._is_known[tokens]])):
            cosines = np.einsum("ik,jk->ij", unit(self._vectors[new].astype(np.float32)), self._own)
            self._strengths[new] = np.clip((cosines - _UNRELATED) / (1 - _UNRELATED), 0, 1) * _STEPS
            self._is_known[new] = True
        return self._strengths.take(tokens, axis=0)


def unit(rows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the rows scaled to length 1."""
    scaled: NDArray[np.float32] = rows / (np.sqrt(np.einsum("ik,ik->i", rows, rows))[:, None] + 1e-9)
    return scaled
