"""Embeddings from any OpenAI-compatible server, and reranking by the `/rerank` that many of them add."""

import re
from collections.abc import Mapping, Sequence

from crawler.models.base import Role, Vector
from crawler.models.remote import batches, scores_in, vectors_in
from crawler.services.client import Key, ServiceClient
from crawler.services.openai import endpoint
from crawler.services.quota import clipped_to_tokens, estimate_tokens
from policies.passages.chunking import Chunking
from policies.text.strings import storable

_MAX_TEXTS = 32  # in one request; the lowest limit among common servers
_QUESTION_TOKENS = 96
# Some families were trained with a word before each question, and before each text.
_PREFIXES = {
    r"\be5-(?!.*instruct)": ("query: ", "passage: "),
    "nomic-embed": ("search_query: ", "search_document: "),
}


class OpenAIBackend:
    """Models on a server of the user's choice. Their scores are raw, and `Models` calibrates them."""

    name = "openai"
    context_tokens = 384  # with a question, inside the 512 past which llama.cpp answers with an error
    chunking: Chunking = "naive"
    calibrated = True

    def __init__(
        self, client: ServiceClient, url: str, key: str, embedding_model: str, rerank_model: str | None
    ) -> None:
        self._client, self._embedding_model, self._rerank_model = client, embedding_model, rerank_model
        self.has_reranker = rerank_model is not None
        named: dict[Role, str | None] = {"embedder": embedding_model, "reranker": rerank_model}
        self.unmeasured: Mapping[Role, str] = {role: name for role, name in named.items() if name}
        self._embeddings, self._rerank = (
            endpoint(path, "The model server", url, path, Key("FORAGE_MODELS_KEY", key), "--models-url")
            for path in ("embeddings", "rerank")
        )
        families = (pair for name, pair in _PREFIXES.items() if re.search(name, embedding_model, re.I))
        self._question_prefix, self._text_prefix = next(families, ("", ""))

    async def rerank(self, question: str, texts: Sequence[str]) -> list[float]:
        question = clipped_to_tokens(question, _QUESTION_TOKENS)
        scores: list[float] = []
        for batch, tokens in batches(self._clipped(texts), _MAX_TEXTS, question):
            body = {"model": self._rerank_model, "query": question, "documents": batch}
            reply = await self._client.request(self._rerank, body, ceiling=tokens)
            scores += scores_in(reply, len(batch), self._rerank)
        return scores

    async def embed_question(self, question: str) -> Vector:
        return (await self._embed([self._question_prefix + question]))[0]

    async def embed(self, groups: Sequence[Sequence[str]]) -> list[list[Vector]]:
        """Embed each text apart: this API offers no late chunking."""
        vectors = iter(await self._embed([self._text_prefix + text for group in groups for text in group]))
        return [[next(vectors) for _ in group] for group in groups]

    async def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [estimate_tokens(text) for text in texts]

    async def close(self) -> None:
        """The client belongs to the caller."""

    async def _embed(self, texts: Sequence[str]) -> list[Vector]:
        vectors: list[Vector] = []
        for batch, tokens in batches(self._clipped(texts), _MAX_TEXTS):
            body = {"model": self._embedding_model, "input": batch}
            reply = await self._client.request(self._embeddings, body, ceiling=tokens)
            vectors += vectors_in(reply, len(batch), self._embeddings)
        return vectors

    def _clipped(self, texts: Sequence[str]) -> list[str]:
        return [clipped_to_tokens(storable(text), self.context_tokens) for text in texts]
