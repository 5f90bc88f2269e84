"""Jina's Embeddings and Rerank APIs."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from crawler.models.base import Role, Vector
from crawler.models.calibration import Scale
from crawler.models.remote import PREFIX_TOKENS, batches, in_order, scores_in, vectors_in
from crawler.services.client import Reply
from crawler.services.jina import JinaClient
from crawler.services.quota import estimate_tokens
from policies.passages.chunking import Chunking
from policies.passages.scores import log_odds, probability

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
_MAX_QUESTION_CHARS = 1000
_MAX_DOCUMENT_CHARS = 4000


class JinaBackend:
    """Jina's hosted models. The reranker's scale is taken from its published examples."""

    name = "jina"
    context_tokens = 8192 - PREFIX_TOKENS
    calibrated = False
    has_reranker = True

    def __init__(
        self, client: JinaClient, url: str | None, rerank_model: str | None, embedding_model: str | None
    ) -> None:
        self._client = client
        self.unmeasured: Mapping[Role, str] = {}
        self._url = (url or API_URL).rstrip("/").removesuffix("/v1")
        self._rerank_model = rerank_model or RERANK_MODEL
        self._embedding_model = embedding_model or EMBEDDING_MODEL
        self.chunking: Chunking = "late" if chunks_late(embedding_model) else "naive"

    async def rerank(self, question: str, texts: Sequence[str]) -> list[float]:
        question = question[:_MAX_QUESTION_CHARS]
        documents = [text[:_MAX_DOCUMENT_CHARS] for text in texts]
        scores: list[float] = []
        for batch, tokens in batches(documents, _MAX_INPUTS, question):
            body = {
                "model": self._rerank_model,
                "query": question,
                "documents": batch,
                "return_documents": False,
            }
            reply = await self._post("rerank", body, tokens)
            scores += map(rescaled, scores_in(reply, len(batch), "Jina Rerank"))
        return scores

    async def embed_question(self, question: str) -> Vector:
        return (await self._embed([question[:_MAX_QUESTION_CHARS]], task="retrieval.query"))[0]

    async def embed(self, groups: Sequence[Sequence[str]]) -> list[list[Vector]]:
        alone = [group[0] for group in groups if len(group) == 1]
        vectors = iter(
            [vector for batch, _ in batches(alone, _MAX_INPUTS) for vector in await self._embed(batch)]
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
        tokens = sum(min(estimate_tokens(text), self.context_tokens) + PREFIX_TOKENS for text in texts)
        reply = await self._post("embeddings", body, tokens)
        is_short = reply.status < 300 and in_order(reply, "data", "embedding", len(texts)) is None
        if not (late and (is_short or reply.json.get("code") == "INPUT_TOKEN_LIMIT_EXCEEDED")):
            return vectors_in(reply, len(texts), "Jina Embeddings")
        middle = len(texts) // 2
        first, second = await self.embed([texts[:middle], texts[middle:]])
        return first + second

    async def _post(
        self, service: Literal["embeddings", "rerank"], body: dict[str, Any], tokens: int
    ) -> Reply:
        return await self._client.post(service, f"{self._url}/v1/{service}", body, ceiling=tokens)


def chunks_late(embedding_model: str | None) -> bool:
    """Tell whether the API offers late chunking for this model."""
    return (embedding_model or EMBEDDING_MODEL).startswith(_LATE_CHUNKING_MODELS)


def rescaled(score: float) -> float:
    """Return a score of Jina's rerankers on the scale of the local one, from 0 to 1."""
    return probability(_PUBLISHED_SCALE.convert(log_odds(score), _OUR_SCALE))
