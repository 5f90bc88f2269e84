"""Reranking and similarity, each text at most once, wherever the models run."""

import asyncio
from collections.abc import Sequence
from typing import Literal, cast

from crawler.events import Listener, ignore
from crawler.models.base import Backend, LateMatch, Scorer, TokenBackend, Vector, call_scorer
from crawler.models.memo import Memo
from crawler.services.jina import JinaClient
from policies.errors import UsageError
from policies.passages.chunking import Chunking, macro_chunks

_REMEMBERED_SCORES = 50_000
_REMEMBERED_TEXTS = 8_000
_REMEMBERED_RUNS = 128  # a run of chunks may hold a hundred vectors
_OVERLAP_TOKENS = 256


class Models:
    """An embedder and perhaps a reranker, or a user's scorer as both. They belong to one event loop."""

    def __init__(self, source: Backend | Scorer) -> None:
        self._source = source
        self.is_custom = callable(source)
        self.name = "custom" if callable(source) else source.name
        self.chunking: Chunking = "naive" if callable(source) else source.chunking
        self.has_reranker = callable(source) or source.has_reranker
        self.token_table = source.token_table if isinstance(source, TokenBackend) else None
        self._late_matches: Memo[LateMatch] = Memo(_REMEMBERED_TEXTS)
        self._scores: Memo[float] = Memo(_REMEMBERED_SCORES)
        self._vectors: Memo[Vector] = Memo(_REMEMBERED_TEXTS)
        self._late_vectors: Memo[list[Vector]] = Memo(_REMEMBERED_RUNS)

    @property
    def calibrated(self) -> bool:
        """Whether naive cosines can be compared across pages, and not only within one."""
        return not callable(self._source) and self._source.calibrated

    async def rerank(self, question: str, texts: Sequence[str]) -> list[float]:
        """Return how well each text answers the question, from 0 to 1. It needs `has_reranker`."""
        source = self._source

        async def score(new: list[str]) -> list[float]:
            return await (
                call_scorer(source, question, new) if callable(source) else source.rerank(question, new)
            )

        scores = iter(await self._scores.get(question, [text for text in texts if text.strip()], score))
        return [next(scores) if text.strip() else 0.0 for text in texts]

    async def similarity(
        self, question: str, texts: Sequence[str], chunking: Chunking = "naive"
    ) -> list[float]:
        """Return each text's cosine with the question. Unless naive, the texts are one page's, in order."""
        source = self._source
        if callable(source):
            return await self.rerank(question, texts)
        if not (present := [text for text in texts if text.strip()]):
            return [0.0] * len(texts)

        async def embed_question(_: list[str]) -> list[Vector]:
            return [await source.embed_question(question)]

        [asked] = await self._vectors.get("question", [question], embed_question)
        cosines = (_cosine(asked, vector) for vector in await self._embed(source, present, chunking))
        return [next(cosines) if text.strip() else 0.0 for text in texts]

    async def token_similarity(self, question: str, texts: Sequence[str]) -> list[float] | None:
        """Return the share of the question that each text matches, or None if there is no `token_table`.

        It runs no model, so it can choose among thousands of short texts.
        """
        if not (self.token_table and texts):
            return [] if self.token_table else None
        strengths, rarities = self.token_table.matches(question, texts)
        shares: list[float] = ((strengths * rarities).sum(axis=1) / rarities.sum()).tolist()
        return shares

    async def late_matches(self, question: str, texts: Sequence[tuple[str, str]]) -> list[LateMatch]:
        """Return how each pair of a context and a text matches the question. It needs a `token_table`."""
        source = cast(TokenBackend, self._source)
        return await self._late_matches.get(question, texts, lambda new: source.late_matches(question, new))

    async def close(self) -> None:
        memos = self._scores, self._vectors, self._late_vectors, self._late_matches
        await asyncio.gather(*(memo.close() for memo in memos))
        if not callable(self._source):
            await self._source.close()

    async def _embed(self, backend: Backend, texts: list[str], chunking: Chunking) -> list[Vector]:
        async def embed_apart(new: list[str]) -> list[Vector]:
            return [vector for [vector] in await backend.embed([[text] for text in new])]

        if chunking == "none":
            return await self._vectors.get("text", ["\n".join(texts)], embed_apart) * len(texts)
        if chunking in ("auto", "naive"):
            return await self._vectors.get("text", texts, embed_apart)
        overlap = min(_OVERLAP_TOKENS, backend.context_tokens // 4) if chunking == "long-late" else 0
        runs = macro_chunks(await backend.count_tokens(texts), backend.context_tokens, overlap)
        groups = [tuple(texts[run.start : run.stop]) for run in runs]
        vectors: list[Vector] = []
        for run, found in zip(runs, await self._late_vectors.get("", groups, backend.embed), strict=True):
            vectors += found[len(vectors) - run.start :]  # the overlap was only context
        return vectors


async def open_models(
    choice: Literal["local", "jina", "none"],
    *,
    jina: JinaClient | None = None,
    url: str | None = None,
    rerank_model: str | None = None,
    embedding_model: str | None = None,
    chunking: Chunking = "auto",
    scorer: Scorer | None = None,
    on_event: Listener = ignore,
) -> Models | None:
    """Return the models of a choice, or a user's `scorer` in their place. It may raise `ModelError`."""
    if scorer is not None:
        return Models(scorer)
    if choice == "none":
        return None
    if choice == "local":
        from crawler.models.local.backend import LocalBackend

        return Models(await LocalBackend.open(rerank_model, embedding_model, on_event))
    if jina is None or not (jina.has_key or url):
        raise UsageError("Jina's models need a key: set JINA_API_KEY, or choose the local models")
    from crawler.models.jina import JinaBackend, chunks_late

    if chunking in ("late", "long-late") and not chunks_late(embedding_model):
        raise UsageError(f"Jina offers no late chunking for {embedding_model}; use --chunking naive")
    return Models(JinaBackend(jina, url, rerank_model, embedding_model))


def _cosine(a: Vector, b: Vector) -> float:
    lengths = float(a @ a) * float(b @ b)
    return float(a @ b) / float(lengths**0.5) if lengths else 0.0
