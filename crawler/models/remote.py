"""What the clients of embedding and rerank APIs share: batches, and reading replies in any order."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from crawler.models.base import Vector
from crawler.services.client import Reply
from crawler.services.quota import estimate_tokens
from policies.errors import ServiceError
from policies.passages.chunking import macro_chunks

PREFIX_TOKENS = 16  # special tokens, and a task's instruction

_TOKENS_PER_REQUEST = 16_000  # well inside the lowest limit for a minute


def batches(texts: Sequence[str], max_texts: int, question: str = "") -> Iterator[tuple[Sequence[str], int]]:
    """Yield runs of texts that fit one request, each with the most tokens that it can cost."""
    extra = PREFIX_TOKENS + (estimate_tokens(question) if question else 0)
    sizes = [estimate_tokens(text) + extra for text in texts]
    least = math.ceil(_TOKENS_PER_REQUEST / max_texts)
    for run in macro_chunks([max(least, size) for size in sizes], _TOKENS_PER_REQUEST):
        yield texts[run.start : run.stop], sum(sizes[run.start : run.stop])


def scores_in(reply: Reply, count: int, service: object) -> list[float]:
    """Return the score of each document that a rerank request held, or raise `ServiceError`."""
    scores: list[float] = _numbers(
        reply, in_order(reply, "results", "relevance_score", count), 1, service
    ).tolist()
    return scores


def vectors_in(reply: Reply, count: int, service: object) -> list[Vector]:
    """Return the vector of each text that an embeddings request held, or raise `ServiceError`."""
    return list(_numbers(reply, in_order(reply, "data", "embedding", count), 2, service))


def in_order(reply: Reply, listing: str, field: str, count: int) -> list[Any] | None:
    """Return one value for each input, or None if one is missing. Some servers leave out an index of 0."""
    try:
        by_index = {item.get("index", at): item[field] for at, item in enumerate(reply.json[listing])}
        return [by_index[index] for index in range(count)]
    except (KeyError, TypeError, AttributeError):
        return None


def _numbers(reply: Reply, found: list[Any] | None, dimensions: int, service: object) -> Vector:
    if reply.status >= 300:
        raise ServiceError(f"{service} rejected our request ({reply.summary})")
    with suppress(ValueError, TypeError, OverflowError):
        array = np.array(found, dtype=np.float32)
        if array.ndim == dimensions and array.size and np.isfinite(array).all():
            return array
    raise ServiceError(f"{service} did not send a usable result for every text")
