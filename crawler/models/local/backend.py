"""Models that run on this machine's processors."""

import asyncio
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import TypeVar

from safetensors import SafetensorError

from crawler.events import Event, Listener
from crawler.models.base import EMBEDDING_MODEL, LateMatch, Role, Vector
from crawler.models.local import encoder
from crawler.models.local.cache import converted
from policies.errors import ModelError
from policies.passages.chunking import Chunking
from policies.passages.scores import probability

RERANK_MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"  # it sets the scale of every reranker

# The reranker's logits run from about -10 to 10. A plain sigmoid would press them against 0 and 1.
_TEMPERATURE = 3.0
_TEXTS_PER_JOB = 16  # small enough that a long page uses every core, and that Ctrl-C is quick

_Item = TypeVar("_Item", bound=Sequence[str])
_Result = TypeVar("_Result")


class LocalBackend:
    """An embedder, and a reranker if the user names one, run on a thread for each core."""

    name = "local"
    context_tokens = 510
    chunking: Chunking = "naive"
    calibrated = True

    def __init__(
        self, embedder: encoder.Encoder, reranker: encoder.Encoder | None, unmeasured: Mapping[Role, str]
    ) -> None:
        self._embedder, self._reranker, self.unmeasured = embedder, reranker, unmeasured
        self.has_reranker = reranker is not None
        self.token_table = None if "embedder" in unmeasured else embedder.token_table
        self._threads = ThreadPoolExecutor(encoder.THREADS, thread_name_prefix="forage-model")

    @classmethod
    async def open(
        cls, rerank_model: str | None, embedding_model: str | None, on_event: Listener
    ) -> "LocalBackend":
        """Load the models, downloading and converting them first if need be."""
        reranker = await _load(rerank_model, on_event) if rerank_model else None
        if reranker and not reranker.is_reranker:
            raise ModelError(
                f"The model {rerank_model} is no reranker: it does not give one score for a pair"
            )
        name = embedding_model or EMBEDDING_MODEL
        named: dict[Role, str | None] = {"embedder": name, "reranker": rerank_model}
        unknown = {role: it for role, it in named.items() if it and it not in (EMBEDDING_MODEL, RERANK_MODEL)}
        return cls(await _load(name, on_event), reranker, unknown)

    async def rerank(self, question: str, texts: Sequence[str]) -> list[float]:
        if self._reranker is None:
            raise ModelError("No reranker is loaded; name one with --rerank-model")
        logits = await self._spread(partial(self._reranker.logits, question), texts)
        return [probability(logit / _TEMPERATURE) for logit in logits]

    async def embed_question(self, question: str) -> Vector:
        return (await self.embed([[question]]))[0][0]

    async def embed(self, groups: Sequence[Sequence[str]]) -> list[list[Vector]]:
        return await self._spread(self._embedder.vectors, groups)

    async def late_matches(self, question: str, texts: Sequence[tuple[str, str]]) -> list[LateMatch]:
        return await self._spread(partial(self._embedder.late_matches, question), texts)

    async def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return await self._spread(lambda some: [len(self._embedder.tokens(text)) for text in some], texts)

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)

    async def _spread(
        self, work: Callable[[Sequence[_Item]], list[_Result]], items: Sequence[_Item]
    ) -> list[_Result]:
        loop = asyncio.get_running_loop()
        # Texts of about one length share a batch, and small batches cost a third more.
        order = sorted(range(len(items)), key=lambda index: sum(map(len, items[index])))
        shares = [order[start : start + _TEXTS_PER_JOB] for start in range(0, len(items), _TEXTS_PER_JOB)]
        jobs = [loop.run_in_executor(self._threads, work, [items[at] for at in share]) for share in shares]
        results = dict(zip(order, chain.from_iterable(await asyncio.gather(*jobs)), strict=True))
        return [results[index] for index in range(len(items))]


async def _load(model: str, on_event: Listener) -> encoder.Encoder:
    """Return a model. It is loaded on a daemon thread, so that Ctrl-C need not wait for a download."""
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
