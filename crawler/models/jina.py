"""Jina's Embeddings and Rerank APIs."""

import asyncio
import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from crawler.models.base import Vector
from crawler.models.calibration import Scale
from crawler.services.client import Reply
from crawler.services.jina import JinaClient
from crawler.services.quota import estimate_tokens
from policies.errors import ServiceError
from policies.passages.chunking import Chunking, macro_chunks
from policies.passages.scores import log_odds

API_URL = "https://api.jina.ai"
RERANK_MODEL = "jina-reranker-v2-base-multilingual"
EMBEDDING_MODEL = "jina-embeddings-v3"

# The best miss and the weakest hit in Jina's published examples, and where our cut-offs need them.
_PUBLISHED_SCALE = Scale(miss=log_odds(0.11), hit=log_odds(0.51))
_OUR_SCALE = Scale(miss=-3.8, hit=1.7)
_LATE_CHUNKING_MODELS = ("jina-embeddings-v3", "jina-embeddings-v4")
_MODELS_WITH_TASKS = (*_LATE_CHUNKING_MODELS, "jina-embeddings-v5")

_DIMENSIONS = 512  # a size that the model was trained for; half the transfer and memory of the full 1024
_MAX_INPUTS = 2048
_TOKENS_PER_REQUEST = 16_000  # well inside the lowest limit for a minute
_PREFIX_TOKENS = 16  # special tokens, and the task's instruction
_MAX_QUESTION_CHARS = 1000
_MAX_DOCUMENT_CHARS = 4000


class JinaBackend:
    name = "jina"
    context_tokens = 8192 - _PREFIX_TOKENS
    calibrated = False
    has_reranker = True

    def __init__(
        self, client: JinaClient, url: str | None, rerank_model: str | None, embedding_model: str | None
    ) -> None:
        self._client = client
        self._url = (url or API_URL).rstrip("/").removesuffix("/v1")
        self._rerank_model = rerank_model or RERANK_MODEL
        self._embedding_model = embedding_model or EMBEDDING_MODEL
        self.chunking: Chunking = "late" if chunks_late(embedding_model) else "naive"

    async def rerank(self, question: str, texts: Sequence[str]) -> list[float]:
        question = question[:_MAX_QUESTION_CHARS]
        documents = [text[:_MAX_DOCUMENT_CHARS] for text in texts]
        per_pair = estimate_tokens(question) + _PREFIX_TOKENS
        scores: list[float] = []
        for batch, tokens in _batches(documents, per_pair):
            body = {
                "model": self._rerank_model,
                "query": question,
                "documents": batch,
                "return_documents": False,
            }
            reply = await self._post("rerank", body, tokens)
            found = _in_order(reply, "results", "relevance_score", len(batch))
            if found is None or not all(isinstance(it, int | float) and math.isfinite(it) for it in found):
                raise _refusal("Rerank", reply)
            scores += map(rescaled, found)
        return scores

    async def embed_question(self, question: str) -> Vector:
        return (await self._embed([question[:_MAX_QUESTION_CHARS]], task="retrieval.query"))[0]

    async def embed(self, groups: Sequence[Sequence[str]]) -> list[list[Vector]]:
        alone = [group[0] for group in groups if len(group) == 1]
        vectors = iter(
            [vector for batch, _ in _batches(alone, _PREFIX_TOKENS) for vector in await self._embed(batch)]
        )
        return [
            [next(vectors)] if len(group) == 1 else await self._embed(group, late=True) for group in groups
        ]

    async def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return await asyncio.to_thread(lambda: [estimate_tokens(text) for text in texts])

    async def close(self) -> None:
        """The client belongs to the caller."""

    async def _embed(
        self, texts: Sequence[str], task: str = "retrieval.passage", late: bool = False
    ) -> list[Vector]:
        # With late chunking, the tail that is cut would be whole chunks.
        body = {"model": self._embedding_model, "input": list(texts), "truncate": not late}
        if self._embedding_model.startswith(_MODELS_WITH_TASKS):
            body |= {"task": task, "dimensions": _DIMENSIONS}
        if chunks_late(self._embedding_model):
            body["late_chunking"] = late
        tokens = sum(min(estimate_tokens(text), self.context_tokens) + _PREFIX_TOKENS for text in texts)
        reply = await self._post("embeddings", body, tokens)
        if (found := _in_order(reply, "data", "embedding", len(texts))) is not None:
            return _as_vectors(found, reply)
        overflowed = reply.status < 300 or reply.json.get("code") == "INPUT_TOKEN_LIMIT_EXCEEDED"
        if not (late and overflowed):
            raise _refusal("Embeddings", reply)
        middle = len(texts) // 2
        first, second = await self.embed([texts[:middle], texts[middle:]])
        return first + second

    async def _post(
        self, service: Literal["embeddings", "rerank"], body: dict[str, Any], tokens: int
    ) -> Reply:
        return await self._client.post(service, f"{self._url}/v1/{service}", body, ceiling=tokens)


def chunks_late(embedding_model: str | None) -> bool:
    """Whether the API offers late chunking for this model."""
    return (embedding_model or EMBEDDING_MODEL).startswith(_LATE_CHUNKING_MODELS)


def rescaled(score: float) -> float:
    """A score of Jina's rerankers on the scale of the local one, from 0 to 1."""
    return 1 / (1 + math.exp(-_PUBLISHED_SCALE.convert(log_odds(score), _OUR_SCALE)))


def _batches(texts: Sequence[str], tokens_per_text: int) -> Iterator[tuple[Sequence[str], int]]:
    """Runs of texts that fit one request, each with its tokens."""
    least = math.ceil(_TOKENS_PER_REQUEST / _MAX_INPUTS)
    sizes = [max(least, estimate_tokens(text) + tokens_per_text) for text in texts]
    for run in macro_chunks(sizes, _TOKENS_PER_REQUEST):
        yield texts[run.start : run.stop], sum(sizes[run.start : run.stop])


def _in_order(reply: Reply, listing: str, field: str, count: int) -> list[Any] | None:
    """One value for each input, since replies come in any order; None if one is missing."""
    try:
        by_index = {item["index"]: item[field] for item in reply.json[listing]}
        return [by_index[index] for index in range(count)]
    except (KeyError, TypeError):
        return None


def _as_vectors(found: list[Any], reply: Reply) -> list[Vector]:
    try:
        vectors = np.array(found, dtype=np.float32)
    except (ValueError, TypeError):
        raise _refusal("Embeddings", reply) from None
    if vectors.ndim != 2 or not np.isfinite(vectors).all():
        raise _refusal("Embeddings", reply)
    return list(vectors)


def _refusal(service: str, reply: Reply) -> ServiceError:
    if reply.status < 300:
        return ServiceError(f"Jina {service} did not send a usable result for every text")
    return ServiceError(f"Jina {service} rejected our request ({reply.summary})")
