"""Servers that speak OpenAI's API: their addresses, and their chat completions."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from yarl import URL

from crawler.services.client import Key, Limits, Service, ServiceClient
from crawler.services.quota import estimate_tokens
from policies.errors import ServiceError
from policies.text.strings import storable

CHAT_TIMEOUT_SECONDS = 120.0  # a model on a laptop may take that long

_LIMITS = Limits(concurrent=4)
_RATE_WINDOW_SECONDS = 5.0
_TEMPLATE_TOKENS = 64  # what a server wraps around the messages
_THINKING = re.compile(r"\A.*</think>|<think>.*", re.S)


def endpoint(name: str, title: str, base_url: str, path: str, key: Key, flag: str) -> Service:
    """Return one endpoint of the server that the option `flag` names. A bare host stands for its `/v1`."""
    base = URL(base_url)
    url = base.with_path(f"{base.path.rstrip('/') or '/v1'}/{path}", keep_query=True)
    advice = dict.fromkeys((403, 404, 501), f"check {flag} and the name of the model")
    if not key.value:
        advice[401] = f"set {key.variable}, and give {flag} with it: a key goes to no address from a database"
    return Service(name, title, str(url), key, _LIMITS, advice, _RATE_WINDOW_SECONDS)


class ChatModel:
    """A language model behind `/chat/completions`."""

    def __init__(self, client: ServiceClient, url: str, name: str, key: str) -> None:
        self.name, self._client = name, client
        service = endpoint(
            "llm", "The language model", url, "chat/completions", Key("FORAGE_LLM_KEY", key), "--llm-url"
        )
        self._service = replace(service, timeout_seconds=CHAT_TIMEOUT_SECONDS)

    async def reply(
        self, instructions: str, message: str, max_tokens: int, schema: Mapping[str, Any] | None = None
    ) -> str:
        """Return the model's reply, without its thinking. It is asked to follow `schema`, and may not.

        Raises `ServiceError`, `OutageError` or `BudgetError`.
        """
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": message}]
        options: dict[str, Any] = {"max_tokens": max_tokens, "temperature": 0}
        if schema:
            shape = {"name": "reply", "strict": True, "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": shape}
        ceiling = estimate_tokens(instructions + message) + _TEMPLATE_TOKENS + max_tokens
        # Some servers take no schema, and OpenAI's reasoning models take neither of the other two options.
        for extras in (options, {"max_completion_tokens": max_tokens}):
            body = {"model": self.name, "messages": messages, **extras}
            reply = await self._client.request(self._service, body, ceiling=ceiling)
            if reply.status not in (400, 422):
                break
        match reply.json:
            case {"choices": [{"message": dict(said)}, *_]}:
                text = said.get("content")
                return _THINKING.sub("", storable(text)).strip() if isinstance(text, str) else ""
        raise ServiceError(f"{self._service} sent no completion ({reply.summary})")
