"""Keys, headers and passwords: gathered for one run, and never stored."""

import os
from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from policies import urls
from policies.errors import UsageError
from policies.text import credentials

Headers = dict[str, dict[str, str]]

KEY_VARIABLES = {
    "jina": "JINA_API_KEY",
    "tavily": "TAVILY_API_KEY",
    "openai": "FORAGE_MODELS_KEY",
    "llm": "FORAGE_LLM_KEY",
}


@dataclass(frozen=True)
class Secrets:
    """The API keys and the headers of one run."""

    keys: dict[str, str] = field(repr=False)  # by provider
    headers: Headers = field(repr=False)

    @classmethod
    def gather(cls, given: Mapping[str, Mapping[str, str]] | None, typed_urls: Iterable[str]) -> "Secrets":
        """Collect the secrets from the environment, the caller's headers, and passwords written in URLs."""
        headers = parse_headers(os.environ.get("FORAGE_HEADERS", "").splitlines())
        for url, login in map(urls.typed, typed_urls):
            if login:
                basic = b64encode(":".join(login).encode()).decode()
                headers.setdefault(urls.key(url).origin, {})["Authorization"] = f"Basic {basic}"
        for host, values in (given or {}).items():
            if not isinstance(values, Mapping) or not all(
                isinstance(it, str) for it in (host, *values.values())
            ):
                raise UsageError("headers takes a dictionary of the form {host: {name: value}}")
            headers.setdefault(credentials.without_logins(host), {}).update(values)
        keys = {name: os.environ.get(variable, "").strip() for name, variable in KEY_VARIABLES.items()}
        return cls({name: key for name, key in keys.items() if key}, headers)

    @property
    def header_names(self) -> set[tuple[str, str]]:
        """Which host gets which header: all that a database may know of them."""
        return {
            (urls.hostname(urls.typed(host if "://" in host else f"http://{host}")[0]), name.lower())
            for host, values in self.headers.items()
            for name in values
        }

    @property
    def hostnames(self) -> frozenset[str]:
        """The hosts that are sent a header or password, and so may take the crawl for the user."""
        return frozenset(host for host, _ in self.header_names)


def parse_headers(lines: Iterable[str]) -> Headers:
    """Parse headers written as HOST=NAME:VALUE. An error never quotes one."""
    headers: Headers = {}
    for line in filter(str.strip, lines):
        host, _, header = line.partition("=")
        name, colon, value = header.partition(":")
        if not (host.strip() and name.strip() and colon) or " " in host.strip():
            raise UsageError("write a header as HOST=NAME:VALUE, such as 'example.org=Cookie: id=1'")
        headers.setdefault(host.strip(), {})[name.strip()] = value.strip()
    return headers
