"""A stand-in for Jina's Embeddings and Rerank APIs.

It keeps the published limits and formats, counts tokens with the same vocabulary, and answers with the
local models. Those read 512 tokens at most, so it chunks late within that much of a request at a time.
"""

import asyncio
import time
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field

import numpy as np
from aiohttp import web

from crawler.events import ignore
from crawler.models.local.backend import RERANK_MODEL, LocalBackend
from policies.passages.chunking import macro_chunks

KEY = "jina_test_key"
MODELS = {
    "embeddings": ("jina-embeddings-v3", "jina-embeddings-v5-text-small"),
    "rerank": ("jina-reranker-v2-base-multilingual",),
}
TASKS = (None, "retrieval.query", "retrieval.passage", "text-matching", "classification", "separation")
MAX_INPUTS = 2048
PREFIX_TOKENS = 10  # the task's instruction, and the special tokens
COUNTED_CHARS = 400  # the local tokenizer stops at its model's length, so long texts are counted in slices


@dataclass
class Ledger:
    """What the stand-in has seen, as `app[LEDGER]`."""

    tokens: Counter = field(default_factory=Counter)  # billed, by service
    requests: list = field(default_factory=list)  # (service, body) of each one that was answered
    refusals: list = field(default_factory=list)  # the code of each error


LEDGER = web.AppKey("ledger", Ledger)


class Refusal(Exception):
    def __init__(self, status, code, detail):
        self.status, self.code, self.detail = status, code, detail


def application(key=KEY, **limits):
    """An aiohttp application with `/v1/embeddings` and `/v1/rerank`. `key=None` accepts any key."""
    service = Service(key, **limits)
    app = web.Application(client_max_size=2**26)
    app[LEDGER] = service.ledger
    app.router.add_post("/v1/{service:embeddings|rerank}", service.answer)
    app.on_cleanup.append(service.close)
    return app


@dataclass
class Service:
    key: str | None
    balance: float = float("inf")
    context_tokens: int = 8192
    concurrent: int = 2
    requests_per_minute: float = float("inf")  # a free key has 100, and 100,000 tokens
    tokens_per_minute: float = float("inf")
    failures: tuple = ()  # HTTP statuses with which to answer the first requests
    drops_overflow: bool = False  # past the context, leave vectors out rather than refuse

    def __post_init__(self):
        self.ledger = Ledger()
        self._failures = deque(self.failures)
        self._under_way = Counter()
        self._recent = defaultdict(deque)
        self._opening = None

    async def answer(self, request):
        service = request.match_info["service"]
        self._under_way[service] += 1
        try:
            body = await request.json()
            self._admit(service, request.headers.get("Authorization"), body)
            reply = await getattr(self, f"_{service}")(body)
            self.ledger.requests.append((service, body))
            return web.json_response({"model": body["model"], **reply}, headers=self._remaining(service))
        except Refusal as refusal:
            self.ledger.refusals.append(refusal.code)
            headers = {"Retry-After": "1"} if refusal.status == 429 and "TOKEN" not in refusal.code else {}
            error = {"detail": refusal.detail, "code": refusal.code}
            return web.json_response(error, status=refusal.status, headers=headers)
        finally:
            self._under_way[service] -= 1

    async def close(self, app):
        if self._opening:
            await (await self._opening).close()

    def _remaining(self, service):
        recent = self._recent[service]
        left = {
            "Requests": self.requests_per_minute - len(recent),
            "Tokens": self.tokens_per_minute - sum(spent for _, spent in recent),
        }
        return {f"X-RateLimit-Remaining-{unit}": str(n) for unit, n in left.items() if n != float("inf")}

    def _admit(self, service, authorization, body):
        if not authorization or (self.key and authorization != f"Bearer {self.key}"):
            raise Refusal(401, "AUTH_INVALID_API_KEY", "Invalid API key")
        if self._failures:
            raise Refusal(self._failures.popleft(), "SERVICE_UNAVAILABLE", "Try again")
        if self._under_way[service] > self.concurrent:
            raise Refusal(429, "RATE_CONCURRENCY_LIMIT_EXCEEDED", "Too many requests at once")
        if body.get("model") not in MODELS[service]:
            raise Refusal(400, "INPUT_MODEL_NOT_FOUND", f"Model {body.get('model')} not found")
        texts = body.get("input" if service == "embeddings" else "documents")
        if not texts or len(texts) > MAX_INPUTS or not all(isinstance(text, str) and text for text in texts):
            raise Refusal(422, "VALIDATION_ERROR", f"Send 1 to {MAX_INPUTS} texts, none of them empty")
        if "late_chunking" in body and "v5" in body["model"]:
            raise Refusal(422, "VALIDATION_ERROR", "This model has no late_chunking")
        if body.get("task") not in TASKS or not 1 <= body.get("dimensions", 1024) <= 1024:
            raise Refusal(422, "VALIDATION_ERROR", "No such task or size")

    def _bill(self, service, tokens):
        recent = self._recent[service]
        while recent and recent[0][0] < time.monotonic() - 60:
            recent.popleft()
        if len(recent) >= self.requests_per_minute:
            raise Refusal(429, "RATE_REQUEST_LIMIT_EXCEEDED", "Too many requests a minute")
        if tokens + sum(spent for _, spent in recent) > self.tokens_per_minute:
            raise Refusal(429, "RATE_TOKEN_LIMIT_EXCEEDED", "Too many tokens a minute")
        if self.ledger.tokens.total() + tokens > self.balance:
            raise Refusal(403, "AUTHZ_INSUFFICIENT_BALANCE", "Insufficient balance")
        recent.append((time.monotonic(), tokens))
        self.ledger.tokens[service] += tokens
        return {"total_tokens": tokens}

    async def _backend(self):
        self._opening = self._opening or asyncio.create_task(LocalBackend.open(RERANK_MODEL, None, ignore))
        return await asyncio.shield(self._opening)

    async def _count(self, texts):
        backend = await self._backend()
        slices = (
            [text[at : at + COUNTED_CHARS] for at in range(0, len(text), COUNTED_CHARS)] for text in texts
        )
        return [sum(await backend.count_tokens(parts)) for parts in slices]

    async def _rerank(self, body):
        asked, *sizes = await self._count([body["query"], *body["documents"]])
        usage = self._bill("rerank", sum(asked + size for size in sizes))
        scores = await (await self._backend()).rerank(body["query"], body["documents"])
        results = [
            {"index": index, "relevance_score": _as_published(score)} for index, score in enumerate(scores)
        ]
        if body.get("return_documents", True):
            for result, text in zip(results, body["documents"], strict=True):
                result["document"] = {"text": text}
        results.sort(key=lambda result: -result["relevance_score"])
        return {"results": results[: body.get("top_n")], "usage": usage}

    async def _embeddings(self, body):
        backend = await self._backend()
        texts, late = body["input"], body.get("late_chunking", False)
        sizes = await self._count(texts)
        room = self.context_tokens - PREFIX_TOKENS
        if (sum(sizes) if late else max(sizes)) > room and not (body.get("truncate") or self.drops_overflow):
            raise Refusal(400, "INPUT_TOKEN_LIMIT_EXCEEDED", f"Input exceeds {self.context_tokens} tokens")
        if late:
            sizes = [sizes[index] for index in macro_chunks(sizes, room)[0]]
            groups = [texts[run.start : run.stop] for run in macro_chunks(sizes, backend.context_tokens)]
        else:
            groups = [[text] for text in texts]
        prefixes = PREFIX_TOKENS * (1 if late else len(texts))
        usage = self._bill("embeddings", prefixes + sum(min(size, room) for size in sizes))
        vectors = [vector for group in await backend.embed(groups) for vector in group]
        data = [
            {"object": "embedding", "index": index, "embedding": _sized(vector, body.get("dimensions", 1024))}
            for index, vector in enumerate(vectors)
        ]
        # The order is not promised, so a client that relies on it must fail here.
        return {
            "object": "list",
            "data": data[::-1],
            "usage": usage | {"prompt_tokens": usage["total_tokens"]},
        }


def _as_published(score):
    """The local reranker's misses (0.05) and hits (0.9), moved to where Jina's examples put them."""
    return 0.04 + 0.7 * score


def _sized(vector, dimensions):
    sized = np.pad(vector, (0, 1024))[:dimensions]
    return (sized / (np.linalg.norm(sized) or 1)).tolist()
