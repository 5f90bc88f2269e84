"""What a caller asks for, checked before any database is touched."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from crawler.api.naming import default_db
from crawler.config.secrets import Secrets
from crawler.config.settings import checked, checked_question, checked_seeds
from crawler.events import Listener, ignore
from crawler.fetch.base import Fetcher
from crawler.models import Scorer
from policies import urls
from policies.errors import UsageError
from storage.db.backends import Location, is_postgresql

Action = Literal["crawl", "resume", "refresh", "work"]
_ADDRESS = re.compile(r"https?://[!-~]+", re.IGNORECASE)


@dataclass(frozen=True)
class RunLimits:
    """When one run is to stop, whatever the crawl's own settings say. None of it is stored."""

    max_minutes: float
    patience: int
    named_only: bool = False


@dataclass(frozen=True)
class Job:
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
    db_is_default: bool
    run_limits: RunLimits | None = None

    @classmethod
    def of(
        cls,
        action: Action,
        db: Location | None,
        question: str | None,
        seeds: Iterable[str],
        options: Mapping[str, Any],
    ) -> "Job":
        options = dict(options)
        on_event, scorer, fetcher = (options.pop(name, None) for name in ("on_event", "scorer", "fetcher"))
        if not all(part is None or callable(part) for part in (on_event, scorer, fetcher)):
            raise UsageError("on_event, scorer and fetcher each take a function")
        given = checked(options)
        asked = [_checked_main_question(question)] if action == "crawl" else []
        typed_seeds = checked_seeds(seeds)
        named = [url for text in (*asked, *(given.get("also") or ())) for url in urls.named_in(text)]
        secrets = Secrets.gather(given.pop("headers", None), [*typed_seeds, *named])
        if given.get("also"):
            given["also"] = list(map(urls.redact, given["also"]))
        question = urls.redact(asked[0]) if asked else None
        if db is None and not asked:
            raise UsageError("name the crawl's database")
        location = default_db(asked[0], typed_seeds) if db is None else os.fspath(db)
        if action == "work" or given.get("workers") or given.get("ray"):
            if not is_postgresql(location):
                raise UsageError(
                    "several workers need PostgreSQL; `forage copy` moves a crawl to a postgresql:// URL"
                )
            if action != "work" and (scorer or fetcher):
                raise UsageError("a scorer or fetcher of your own cannot be sent to other workers")
        typed_seeds, named = ([urls.typed(url)[0] for url in group] for group in (typed_seeds, named))
        return cls(
            action,
            location,
            question,
            typed_seeds,
            named,
            given,
            secrets,
            on_event or ignore,
            scorer,
            fetcher,
            db_is_default=db is None,
        )


def _checked_main_question(question: object) -> str:
    text = checked_question(question)
    if _ADDRESS.fullmatch(text):
        raise UsageError("a web address is not a question; say first what you want to find out there")
    return text
