"""What a caller asks for, checked before any database is touched."""

import os
import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any, Literal

from crawler.config.checks import checked, checked_number, checked_question, checked_seeds
from crawler.config.secrets import Secrets
from crawler.events import Listener, ignore
from crawler.fetch.base import Fetcher
from crawler.models import Scorer
from policies import urls
from policies.errors import UsageError
from policies.stopping import Budget
from storage.db.backends import Location, is_postgresql

Action = Literal["crawl", "resume", "refresh", "work"]
_ADDRESS = re.compile(r"https?://[!-~]+", re.IGNORECASE)


@dataclass(frozen=True)
class RunLimits:
    """Limits for one run, which are not stored. The crawl's own budgets still hold."""

    seconds: float | None = None  # from the call, after which no further page is begun
    patience: int | None = None  # in place of the crawl's own
    named_only: bool = False  # read the URLs that were named as seeds, and follow no link

    def __post_init__(self) -> None:
        checked_number("seconds", self.seconds or 0, float, 0)
        checked_number("patience", self.patience or 0, int, 0)


@dataclass(frozen=True)
class Job:
    """One call of the API. Its questions and seeds hold no password: those are among the `secrets`."""

    action: Action
    db: str
    question: str | None  # None when the database is to tell
    seeds: list[str]
    named_in_questions: list[str]
    given: dict[str, Any]  # the options that the caller named
    secrets: Secrets
    on_event: Listener
    scorer: Scorer | None
    fetcher: Fetcher | None
    limits: RunLimits
    db_is_default: bool = False
    called_at: float = field(default_factory=time.time)

    @classmethod
    def of(
        cls,
        action: Action,
        db: Location,
        question: str | None,
        seeds: Iterable[str],
        keywords: Mapping[str, Any],
    ) -> "Job":
        """Check a call, and raise a `UsageError` if it is wrong."""
        options = dict(keywords)
        on_event, scorer, fetcher = (options.pop(name, None) for name in ("on_event", "scorer", "fetcher"))
        if not all(part is None or callable(part) for part in (on_event, scorer, fetcher)):
            raise UsageError("on_event, scorer and fetcher each take a function")
        if not isinstance(limits := options.pop("limits", None) or RunLimits(), RunLimits):
            raise UsageError("limits takes a RunLimits")
        if not isinstance(db, str | os.PathLike):
            raise UsageError("name the crawl's database: a file or a postgresql:// URL")
        given: dict[str, Any] = dict(checked(options))
        if listed := given.pop("questions", None):
            given["also"] = [*(given.get("also") or ()), *listed]
        asked = [_checked_main_question(question)] if action == "crawl" else []
        seeds = checked_seeds(seeds)
        named = [url for text in (*asked, *(given.get("also") or ())) for url in urls.named_in(text)]
        secrets = Secrets.gather(given.pop("headers", None), [*seeds, *named])
        if given.get("also"):
            given["also"] = list(map(urls.redact, given["also"]))
        if action == "work" or given.get("workers") or given.get("ray"):
            if not is_postgresql(os.fspath(db)):
                raise UsageError(
                    "several workers need PostgreSQL; `forage copy` moves a crawl to a postgresql:// URL"
                )
            if action != "work" and (scorer or fetcher):
                raise UsageError("a scorer or fetcher of your own cannot be sent to other workers")
        question = urls.redact(asked[0]) if asked else None
        seeds, named = ([urls.typed(url)[0] for url in group] for group in (seeds, named))
        listener = on_event or ignore
        return cls(
            action, os.fspath(db), question, seeds, named, given, secrets, listener, scorer, fetcher, limits
        )

    def limited(self, budget: Budget, spent_seconds: float) -> Budget:
        """Return the budget of a crawl that has run for `spent_seconds`, within this run's limits."""
        if self.limits.seconds is not None:
            minutes = (spent_seconds + max(self.called_at + self.limits.seconds - time.time(), 0)) / 60
            budget = replace(budget, max_minutes=min(minutes, budget.max_minutes or minutes))
        patience = budget.patience if self.limits.patience is None else self.limits.patience
        return replace(budget, patience=patience, named_only=self.limits.named_only)


def fingerprint(seeds: Iterable[str]) -> str:
    """Return a short hash of some seeds, which their order and spelling do not change."""
    return sha256(repr(sorted({tuple(urls.key(seed)) for seed in seeds})).encode()).hexdigest()[:8]


def _checked_main_question(question: object) -> str:
    text = checked_question(question)
    if _ADDRESS.fullmatch(text):
        raise UsageError("a web address is not a question; say first what you want to find out there")
    return text
