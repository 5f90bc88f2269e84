"""What the client of a search engine is given, and what it returns."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple, Protocol

from crawler.discovery.base import Hit, web_url
from crawler.discovery.payloads import evidence, label, objects_in
from crawler.services.client import ServiceClient


class Search(NamedTuple):
    """One question for one engine."""

    question: str
    client: ServiceClient
    url: str | None = None  # replaces the engine's own address
    key: str = ""  # this engine's, if it may be sent to that address
    seeds: Sequence[str] = ()
    since: date | None = None
    until: date | None = None


class Engine(Protocol):
    """A module that asks one search engine."""

    def queries(self, question: str, /) -> Sequence[str]:
        """Return what to ask in turn, the fullest first, until something is found."""

    async def ask(self, search: Search, query: str) -> list[Hit]:
        """Return the results, best first. Raises `ServiceError`, or `OutageError` if it may answer later."""


def hits_in(results: object, base: str, *, snippet: str, dated: str) -> list[Hit]:
    """Return the hits in a JSON list of results, given the names of their snippet and date fields."""
    return [
        Hit(url, label(it.get("title")), label(it.get(snippet)), evidence(it.get(dated), "search", "either"))
        for it in objects_in(results)
        if (url := web_url(it.get("url"), base))
    ]
