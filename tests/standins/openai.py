"""A stand-in for an OpenAI-compatible server, for faults and replies that no real one gives at will.

Its chat replies come from a function. It embeds and reranks by the runs of three letters in a text.
"""

import asyncio
import json
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from aiohttp import web

_DIMENSIONS = 256


class Call(NamedTuple):
    path: str
    body: dict
    headers: dict


@dataclass
class Server:
    """How the stand-in behaves, which a test may change as it runs, and what it has seen.

    A failure is an HTTP status, "stall" or "not json"; None lets a request through.
    """

    chat: Callable[[str], object] = lambda message: ""  # what is not text is sent as JSON
    key: str | None = None
    failures: list = field(default_factory=list)  # one for each of the next requests
    outage: int | str | None = None  # the failure of every request after those
    refused_fields: tuple = ()
    calls: list = field(default_factory=list)
    tokens: int = 0


def application(server):
    async def answer(request):
        path, body = request.match_info["path"], await request.json()
        server.calls.append(Call(path, body, dict(request.headers)))
        failure = server.failures.pop(0) if server.failures else server.outage
        if failure == "stall":
            await asyncio.Event().wait()
        if failure == "not json":
            return web.Response(text="<h1>Bad gateway</h1>", content_type="text/html")
        if server.key and request.headers.get("Authorization") != f"Bearer {server.key}":
            return _error(401, f"Incorrect API key provided: {request.headers.get('Authorization')}")
        if failure or any(name in body for name in server.refused_fields):
            return _error(failure or 400, "The request cannot be served")
        reply, texts = _REPLIES[path](server, body)
        server.tokens += (tokens := sum(len(text.split()) for text in texts))
        return web.json_response({"model": body["model"], **reply, "usage": {"total_tokens": tokens}})

    app = web.Application()
    app.router.add_post("/v1/{path:chat/completions|embeddings|rerank}", answer)
    return app


def _error(status, message):
    return web.json_response({"error": {"message": message}}, status=status, headers={"Retry-After": "0"})


def _chat(server, body):
    messages = [message["content"] for message in body["messages"]]
    said = server.chat(messages[-1])
    text = said if isinstance(said, str) else json.dumps(said)
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return {"choices": [choice]}, [*messages, text]


def _embeddings(server, body):
    vectors = [[0.0] * _DIMENSIONS for _ in body["input"]]
    for vector, text in zip(vectors, body["input"], strict=True):
        for piece in _pieces(text):
            vector[zlib.crc32(piece.encode()) % _DIMENSIONS] += 1
    return {"data": [{"index": at, "embedding": it} for at, it in enumerate(vectors)][::-1]}, body["input"]


def _rerank(server, body):
    asked = _pieces(body["query"])
    shares = [len(asked & _pieces(text)) / len(asked) for text in body["documents"]]
    results = [{"index": at, "relevance_score": share} for at, share in enumerate(shares)]
    return {"results": sorted(results, key=lambda it: -it["relevance_score"])}, body["documents"]


def _pieces(text):
    return set(re.findall(r"(?=(\w{3}))", text.lower()))


_REPLIES = {"chat/completions": _chat, "embeddings": _embeddings, "rerank": _rerank}
