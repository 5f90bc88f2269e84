"""Forage: crawl toward the answer to a question, and keep only the passages that bear on it.

Names are imported on first use, so that importing the package costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crawler.api import Stream, acrawl, aresume, crawl, refresh, resume, stream, work
    from crawler.events import Download, Notice, Progress
    from crawler.exports import export
    from crawler.fetching.messages import Fetcher, Request, Response
    from crawler.models import Scorer
    from crawler.naming import default_db
    from crawler.options import Options
    from crawler.page import Link, Page
    from crawler.reading.html import read_html
    from crawler.single import apick_from, pick, pick_from
    from crawler.stored import Result, StoredCrawl, copy, open_crawl
    from policies.dates import Dated
    from policies.errors import (
        BudgetError,
        Fault,
        ForageError,
        ModelError,
        OutageError,
        PageError,
        RunError,
        ServiceError,
        StorageError,
        UsageError,
    )
    from policies.obstacles import Obstacle
    from policies.windows import Passage
    from storage.records import Change, CitedPassage, Explanation, Status, UrlRecord

_NAMES = {
    "crawler.api": "Stream acrawl aresume crawl refresh resume stream work",
    "crawler.events": "Download Notice Progress",
    "crawler.exports": "export",
    "crawler.fetching.messages": "Fetcher Request Response",
    "crawler.naming": "default_db",
    "crawler.models": "Scorer",
    "crawler.options": "Options",
    "crawler.page": "Link Page",
    "crawler.reading.html": "read_html",
    "crawler.single": "apick_from pick pick_from",
    "crawler.stored": "Result StoredCrawl copy open_crawl",
    "policies.dates": "Dated",
    "policies.errors": "BudgetError Fault ForageError ModelError OutageError PageError RunError "
    "ServiceError StorageError UsageError",
    "policies.windows": "Passage",
    "policies.obstacles": "Obstacle",
    "storage.records": "Change CitedPassage Explanation Status UrlRecord",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}

__all__ = [
    "BudgetError",
    "Change",
    "CitedPassage",
    "Dated",
    "Download",
    "Explanation",
    "Fault",
    "Fetcher",
    "ForageError",
    "Link",
    "ModelError",
    "Notice",
    "Obstacle",
    "Options",
    "OutageError",
    "Page",
    "PageError",
    "Passage",
    "Progress",
    "Request",
    "Response",
    "Result",
    "RunError",
    "Scorer",
    "ServiceError",
    "Status",
    "StorageError",
    "StoredCrawl",
    "Stream",
    "UrlRecord",
    "UsageError",
    "acrawl",
    "apick_from",
    "aresume",
    "copy",
    "crawl",
    "default_db",
    "export",
    "open_crawl",
    "pick",
    "pick_from",
    "read_html",
    "refresh",
    "resume",
    "stream",
    "work",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'crawler' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
