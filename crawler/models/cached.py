"""Reranking and similarity, each text at most once, wherever the models run."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, cast

from crawler.events import Listener, ignore
from crawler.models.base import Backend, LateMatch, Role, Scorer, TokenBackend, Vector, call_scorer
from crawler.models.calibration import DEFAULT_SCALES, Scale, measure
from crawler.models.memo import Memo
from policies.errors import UsageError
from policies.passages.chunking import Chunking, macro_chunks
from policies.passages.scores import probability

if TYPE_CHECKING:  # local models need no HTTP client
    from crawler.services.client import ServiceClient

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
        self._unmeasured = {} if callable(source) else source.unmeasured
        self._scales: Memo[Scale] = Memo(len(DEFAULT_SCALES))
        self._scores: Memo[float] = Memo(_REMEMBERED_SCORES)
        self._vectors: Memo[Vector] = Memo(_REMEMBERED_TEXTS)
        self._late_vectors: Memo[list[Vector]] = Memo(_REMEMBERED_RUNS)

    @property
    def calibrated(self) -> bool:
        """Whether naive cosines can be compared across pages, and not only within one."""
        return not callable(self._source) and self._source.calibrated

    async def rerank(self, question: str, texts: Sequence[str]) -> list[float]:
        """Return how well each text answers the question, from 0 to 1. It needs `has_reranker`."""
        scores = await self._raw_scores(question, present := [text for text in texts if text.strip()])
        if present and (scale := await self._scale("reranker")):
            scores = [probability(scale.convert(score, DEFAULT_SCALES["reranker"])) for score in scores]
        return _with_blanks(texts, scores)

    async def similarity(
        self, question: str, texts: Sequence[str], chunking: Chunking = "naive"
    ) -> list[float]:
        """Return each text's cosine with the question. Unless naive, the texts are one page's, in order."""
        if self.is_custom:
            return await self.rerank(question, texts)
        if not (present := [text for text in texts if text.strip()]):
            return [0.0] * len(texts)
        cosines = await self._raw_cosines(question, present, chunking)
        if scale := await self._scale("embedder"):
            cosines = [scale.convert(cosine, DEFAULT_SCALES["embedder"]) for cosine in cosines]
        return _with_blanks(texts, cosines)

    async def calibrate(self) -> None:
        """Measure any unknown model now, and not at its first use. Raises `RunError` if it does not work."""
        for role in self._unmeasured:
            await self._scale(role)

    async def vectors(self, texts: Sequence[str]) -> list[Vector]:
        """Return each text's embedding, and remember none. A user's scorer has no embeddings."""
        assert not callable(self._source)
        return [vector for [vector] in await self._source.embed([[text] for text in texts])]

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
        memos = self._scales, self._scores, self._vectors, self._late_vectors, self._late_matches
        await asyncio.gather(*(memo.close() for memo in memos))
        if not callable(self._source):
            await self._source.close()

    async def _scale(self, role: Role) -> Scale | None:
        """Return the scale of an unknown model, which is measured once, or None for a known one."""
        if role not in self._unmeasured:
            return None

        async def measured(_: list[Role]) -> list[Scale]:
            raw = self._raw_scores if role == "reranker" else self._raw_cosines
            return [await measure(raw, role, self._unmeasured[role])]

        return (await self._scales.get("", [role], measured))[0]

    async def _raw_scores(self, question: str, texts: Sequence[str]) -> list[float]:
        source = self._source
        score = partial(call_scorer, source) if callable(source) else source.rerank
        return await self._scores.get(question, texts, lambda new: score(question, new))

    async def _raw_cosines(
        self, question: str, texts: Sequence[str], chunking: Chunking = "naive"
    ) -> list[float]:
        backend = cast(Backend, self._source)

        async def embed_question(_: list[str]) -> list[Vector]:
            return [await backend.embed_question(question)]

        [asked] = await self._vectors.get("question", [question], embed_question)
        return [_cosine(asked, vector) for vector in await self._embed(backend, list(texts), chunking)]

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
    choice: Literal["local", "jina", "openai", "none"],
    *,
    client: "ServiceClient | None" = None,
    key: str = "",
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
    if choice == "openai":
        from crawler.models.openai import OpenAIBackend

        if not (client and url and embedding_model):
            raise UsageError("--models openai needs --models-url and --embedding-model")
        if chunking in ("late", "long-late"):
            raise UsageError("OpenAI's API offers no late chunking; use --chunking naive")
        return Models(OpenAIBackend(client, url, key, embedding_model, rerank_model))
    if client is None or not (key or url):
        raise UsageError("Jina's models need a key: set JINA_API_KEY, or choose the local models")
    from crawler.models.jina import JinaBackend, chunks_late
    from crawler.services.jina import JinaClient

    if chunking in ("late", "long-late") and not chunks_late(embedding_model):
        raise UsageError(f"Jina offers no late chunking for {embedding_model}; use --chunking naive")
    return Models(JinaBackend(JinaClient(client, key), url, rerank_model, embedding_model))


def _with_blanks(texts: Sequence[str], values: Sequence[float]) -> list[float]:
    """Spread the values of the texts that are not blank over all the texts. A blank one gets 0."""
    remaining = iter(values)
    return [next(remaining) if text.strip() else 0.0 for text in texts]


def _cosine(a: Vector, b: Vector) -> float:
    lengths = float(a @ a) * float(b @ b)
    return float(a @ b) / float(lengths**0.5) if lengths else 0.0
