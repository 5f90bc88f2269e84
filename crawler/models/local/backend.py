"""Models that run on this machine's processors."""

import asyncio
import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

import numpy as np
from safetensors import SafetensorError

from crawler.events import Event, Listener, Notice
from crawler.models.base import Vector
from crawler.models.local import encoder
from crawler.models.local.cache import converted
from policies.errors import ModelError
from policies.passages.chunking import Chunking

RERANK_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
EMBEDDING_MODEL = "ibm-granite/granite-embedding-107m-multilingual"

# The reranker's logits run from about -10 to 10. A plain sigmoid would press them against 0 and 1.
_TEMPERATURE = 3.0
_TEXTS_PER_JOB = 16  # small enough that a long page uses every core, and that Ctrl-C is quick

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class LocalBackend:
    """All inference passes through `score_pairs` and `embed_groups`, on a thread for each core."""

    name = "local"
    context_tokens = 510
    chunking: Chunking = "naive"

    def __init__(self, reranker: encoder.Encoder, embedding_model: str, on_event: Listener) -> None:
        self._reranker = reranker
        self._embedding_model = embedding_model
        self.calibrated = embedding_model == EMBEDDING_MODEL
        self._embedder: encoder.Encoder | None = None
        self._embedder_tried = False
        self._loading = asyncio.Lock()
        self._on_event = on_event
        self._threads = ThreadPoolExecutor(encoder.THREADS, thread_name_prefix="forage-model")

    @classmethod
    async def open(
        cls, rerank_model: str | None, embedding_model: str | None, on_event: Listener
    ) -> "LocalBackend":
        reranker = await _load(rerank_model or RERANK_MODEL, on_event)
        if not reranker.is_reranker:
            raise ModelError(
                f"The model {rerank_model} is no reranker: it does not give one score for a pair"
            )
        return cls(reranker, embedding_model or EMBEDDING_MODEL, on_event)

    def score_pairs(self, question: str, texts: Sequence[str]) -> list[float]:
        return self._reranker.logits(question, texts)

    def embed_groups(self, groups: Sequence[Sequence[str]]) -> list[list[Vector]]:
        if self._embedder is None:  # every text is then equally far from the question
            return [[np.zeros(1, np.float32)] * len(group) for group in groups]
        return self._embedder.vectors(groups)

    async def rerank(self, question: str, texts: Sequence[str]) -> list[float]:
        logits = await self._spread(lambda some: self.score_pairs(question, some), texts)
        return [0.5 + 0.5 * math.tanh(logit / (2 * _TEMPERATURE)) for logit in logits]

    async def embed_question(self, question: str) -> Vector:
        return (await self.embed([[question]]))[0][0]

    async def embed(self, groups: Sequence[Sequence[str]]) -> list[list[Vector]]:
        await self._load_embedder()
        return await self._spread(self.embed_groups, groups)

    async def count_tokens(self, texts: Sequence[str]) -> list[int]:
        await self._load_embedder()
        model = self._embedder or self._reranker
        return await self._spread(lambda some: [len(model.tokens(text)) for text in some], texts)

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)

    async def _load_embedder(self) -> None:
        async with self._loading:
            if not self._embedder_tried:
                try:
                    self._embedder = await _load(self._embedding_model, self._on_event)
                except ModelError as error:
                    self.calibrated = False
                    self._on_event(Notice(f"{error}. Going on with words and the reranker alone."))
                self._embedder_tried = True

    async def _spread(
        self, work: Callable[[Sequence[_Item]], list[_Result]], items: Sequence[_Item]
    ) -> list[_Result]:
        loop = asyncio.get_running_loop()
        jobs = [
            loop.run_in_executor(self._threads, work, items[start : start + _TEXTS_PER_JOB])
            for start in range(0, len(items), _TEXTS_PER_JOB)
        ]
        return [result for results in await asyncio.gather(*jobs) for result in results]


async def _load(model: str, on_event: Listener) -> encoder.Encoder:
    """Load on a daemon thread, so that Ctrl-C need not wait for a download to end."""
    loop = asyncio.get_running_loop()
    loaded: Future[encoder.Encoder] = Future()
    loaded.set_running_or_notify_cancel()

    def report(event: Event) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(on_event, event)

    def work() -> None:
        try:
            loaded.set_result(encoder.load(converted(model, report)))
        except Exception as error:  # noqa: BLE001 (the waiting task raises it)
            loaded.set_exception(error)

    threading.Thread(target=work, name="forage-model-loader", daemon=True).start()
    try:
        return await asyncio.wrap_future(loaded)
    except (ModelError, OSError, ValueError, KeyError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"The model {model} could not be loaded: {error}") from error
