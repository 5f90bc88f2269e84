"""Forage: crawl toward the answer to a question, and keep only the passages that bear on it.

Names are imported on first use, so that importing the package costs next to nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crawler.api.crawl import Stream, acrawl, aresume, crawl, refresh, resume, stream, work
    from crawler.api.naming import default_db
    from crawler.api.pick import apick_from, pick, pick_from
    from crawler.api.stored import Result, StoredCrawl, copy, open_crawl
    from crawler.config.options import Options
    from crawler.events import Download, Notice, Progress
    from crawler.exports import export
    from crawler.extract.html.page import read_html
    from crawler.fetch.base import Fetcher, Request, Response
    from crawler.models import Scorer
    from crawler.page import Link, Page
    from policies.dates.evidence import Dated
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
    from policies.passages.selection import Passage
    from policies.politeness.obstacles import Obstacle
    from storage.records import Change, CitedPassage, Explanation, Status, UrlRecord

_NAMES = {
    "crawler.api.crawl": "Stream acrawl aresume crawl refresh resume stream work",
    "crawler.events": "Download Notice Progress",
    "crawler.exports": "export",
    "crawler.fetch.base": "Fetcher Request Response",
    "crawler.api.naming": "default_db",
    "crawler.models": "Scorer",
    "crawler.config.options": "Options",
    "crawler.page": "Link Page",
    "crawler.extract.html.page": "read_html",
    "crawler.api.pick": "apick_from pick pick_from",
    "crawler.api.stored": "Result StoredCrawl copy open_crawl",
    "policies.dates.evidence": "Dated",
    "policies.errors": "BudgetError Fault ForageError ModelError OutageError PageError RunError "
    "ServiceError StorageError UsageError",
    "policies.passages.selection": "Passage",
    "policies.politeness.obstacles": "Obstacle",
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
