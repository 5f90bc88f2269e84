"""The options of a crawl, as the keywords that callers pass and the database stores."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypedDict

VERSION = "0.1.0"


class Options(TypedDict, total=False):
    """Each is the command-line option of the same name; see the reference for meanings and defaults."""

    max_pages: int
    max_tokens: int
    max_minutes: float | None
    patience: int
    page_chars: int
    min_score: float
    also: Sequence[str]
    include: Sequence[str]
    exclude: Sequence[str]
    same_host: bool
    max_depth: int | None
    blocklist: Sequence[str]
    gated: Sequence[str]
    since: str | date | None
    until: str | date | None
    recent: bool
    reader: Literal["auto", "jina", "direct"]
    reader_url: str | None
    models: Literal["auto", "local", "jina", "none"]
    models_url: str | None
    rerank_model: str | None
    embedding_model: str | None
    chunking: Literal["auto", "none", "naive", "late", "long-late"]
    search: Sequence[Literal["jina", "searxng", "wikipedia"]]
    search_url: str | Sequence[str] | None
    site_index: bool
    diversity: int
    weights: Mapping[str, float]
    delay: float
    concurrency: int
    host_concurrency: int
    user_agent: str
    contact: str | None
    # These hold for one run, and are never stored.
    headers: Mapping[str, Mapping[str, str]]
    retry_failed: bool
    allow_private: bool
    workers: int
    ray: str | None


# None leaves the choice to the stage that reads the option, or means no limit.
DEFAULTS: dict[str, Any] = dict.fromkeys(Options.__annotations__) | {
    "max_pages": 100,
    "max_tokens": 1_000_000,
    "patience": 25,
    "page_chars": 3000,
    "same_host": False,
    "recent": False,
    "reader": "auto",
    "models": "auto",
    "chunking": "auto",
    "site_index": True,
    "diversity": 8,
    "delay": 0.5,
    "concurrency": 16,
    "host_concurrency": 2,
    "user_agent": f"Forage/{VERSION} (question-driven research crawler)",
    "retry_failed": False,
    "allow_private": True,
}
