"""Reading a stored crawl, also while it runs."""

import asyncio
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from typing import Any, Self, TypeVar

from crawler.api.ordering import Ordering
from crawler.api.portal import Portal, run_blocking
from crawler.config.checks import checked_question
from crawler.config.settings import Settings
from crawler.engine import endings
from policies import urls
from policies.errors import UsageError
from policies.ranking.features import Ranker
from storage import research, stats
from storage import state as stored_state
from storage.corpus import changes, citing, results
from storage.db import copying
from storage.db.backends import Location
from storage.db.database import Database, Transaction, connect
from storage.frontier import inspection, losses
from storage.records import (
    Change,
    CitedPassage,
    EarlierPassage,
    Explanation,
    State,
    Status,
    StopReason,
    UrlRecord,
    Visit,
)
from storage.research import Answer
from storage.state import CrawlState

T = TypeVar("T")


@dataclass(frozen=True)
class Result:
    """How a run ended, and what the crawl has saved."""

    status: Status
    changes: tuple[Change, ...]  # of a refresh
    unchanged: int
    _location: str = field(repr=False)

    @property
    def db(self) -> str:
        return self.status.db

    @property
    def stop_reason(self) -> StopReason | None:
        return self.status.stop_reason

    @cached_property
    def passages(self) -> list[CitedPassage]:
        """The results, best first. They are read from the database on first use."""
        with StoredCrawl(self._location) as crawl:
            return list(crawl.passages())


class StoredCrawl:
    """A crawl opened for reading. Use it in `with`, or call `close`."""

    def __init__(self, db: Location) -> None:
        self._database = Database(db)
        self._portal = Portal(asyncio.Event().wait())  # it only lends its loop, until it is cancelled
        try:
            self._call(self._database.open("read"))
            self._crawl_state()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._portal.future.done():
            self._call(self._database.close())
            self._portal.cancel()
            self._portal.join()

    def status(self) -> Status:
        """Return the crawl's progress and spending, and why it stopped."""
        return self._call(self._database.read(status, self._database.name))

    def passages(
        self, question: str | None = None, limit: int | None = None, min_score: float | None = None
    ) -> Iterator[CitedPassage]:
        """Yield the results, best first and each once, as they stood when the first was read.

        Results leave out restatements, and weak passages beside which better ones were found. With a
        `min_score`, every saved passage that reaches it is yielded instead, in order of score.
        """
        _check_limit(limit or 0)
        with self._snapshot():
            crawl_state = self._crawl_state()
            asked = range(len(crawl_state.questions))
            if question is not None:
                question = urls.redact(checked_question(question))
                if question not in crawl_state.questions:
                    raise UsageError(f"{question!r} is not a question of this crawl")
                asked = asked[crawl_state.questions.index(question) :][:1]
            ordering = Ordering(self._read, crawl_state, min(limit or citing.BATCH, citing.BATCH))
            found = ordering.results(asked) if min_score is None else ordering.by_score(asked, min_score)
            yield from ordering.with_verdicts(islice(found, limit))

    def changes(self) -> list[Change]:
        """Return what the latest refresh added, removed and failed to read."""
        return self._call(self._database.read(changes.latest))[0]

    def history(self) -> Iterator[EarlierPassage]:
        """Yield the passages that refreshes have replaced, as they were, oldest replacement first."""
        with self._snapshot():
            scorer, after = self._crawl_state().settings["routes"]["scorer"], 0
            while batch := self._call(self._database.read(citing.earlier_passages, scorer, after)):
                yield from (passage for _, passage in batch)
                after = batch[-1][0]

    def urls(self, state: State | None = None) -> Iterator[UrlRecord]:
        """Yield the known URLs, or those in one state, in the order that they were found."""
        with self._snapshot():
            for stage in inspection.stages_of(state):
                after = 0
                while batch := self._call(self._database.read(inspection.url_records, stage, after)):
                    yield from (record for _, record in batch)
                    after = batch[-1][0]

    def shortlist(self, limit: int = 20) -> list[UrlRecord]:
        """Return the queued pages most worth fetching, with no host crowding out the others."""
        _check_limit(limit)
        per_host = Settings.of(self._crawl_state().settings["options"]).preferences.diversity
        return self._call(self._database.read(inspection.shortlist, limit, per_host))

    def explain(self, url: str) -> Explanation:
        """Return the parts of a URL's score, and the links that led to it."""
        crawl_state = self._crawl_state()
        settings = Settings.of(crawl_state.settings["options"])
        questions = list(map(settings.question, crawl_state.questions))
        ranker = Ranker(questions, settings.preferences, datetime.now(UTC).date())
        return self._call(self._database.read(inspection.explain, urls.typed(url)[0], ranker))

    def answers(self) -> dict[str, Answer]:
        """Return what `answer` has written, by question, unless the best passages have changed since."""
        return self._call(self._database.read(research.current_answers, self._crawl_state()))

    def visits(self) -> Iterator[Visit]:
        """Yield each page that was read, in order, with what it added."""
        return iter(self._call(self._database.read(stats.visits)))

    def reasons(self) -> list[tuple[State, str, int]]:
        """Return why URLs failed or were skipped, with counts, commonest first."""
        found = self._call(self._database.read(stats.reasons))
        return [(state, urls.redact(reason), count) for state, reason, count in found]

    def spending(self) -> dict[str, int]:
        """Return the paid tokens that each service was sent."""
        return self._call(self._database.read(stats.spending))

    def _read(self, work: Callable[..., Coroutine[Any, Any, T]], *arguments: Any) -> T:
        return self._call(self._database.read(work, *arguments))

    def _crawl_state(self) -> CrawlState:
        return self._call(self._database.read(required_state, self._database.name))

    @contextmanager
    def _snapshot(self) -> Iterator[None]:
        self._call(self._database.hold_snapshot())
        try:
            yield
        finally:
            if not self._portal.future.done():
                self._call(self._database.drop_snapshot())

    def _call(self, work: Coroutine[Any, Any, T]) -> T:
        if self._portal.future.done():
            work.close()
            raise UsageError("this crawl has been closed; read from it inside its `with` block")
        return self._portal.call(work)


def open_crawl(db: Location) -> StoredCrawl:
    """Open a crawl for reading. Nothing is changed, and the crawl may be running."""
    return StoredCrawl(db)


def copy(source: Location, target: Location) -> Status:
    """Copy a crawl between files and PostgreSQL. The target must hold none, and the source is not changed."""

    async def run() -> Status:
        async with connect(source, "read") as old:
            await old.read(required_state, old.name)
            async with connect(target, "create") as new:
                await copying.copy(old, new)
                return await new.read(status, new.name)

    return run_blocking(run())


async def status(tx: Transaction, name: str) -> Status:
    crawl_state = await required_state(tx, name)
    settings = Settings.of(crawl_state.settings["options"])
    pages, tokens, seconds, reason, detail = await stats.ledger(tx)
    running = bool(await tx.live_workers())
    if running:
        reason, detail = None, "The crawl is running."
    elif reason is None:  # it was killed
        reason, detail = "interrupted", endings.INTERRUPTED
    is_filtered = settings.preferences.since or settings.preferences.until
    return Status(
        db=name,
        questions=tuple(crawl_state.questions),
        scorer=crawl_state.settings["routes"]["scorer"],
        running=running,
        stop_reason=reason,
        stop_detail=detail,
        pages=pages,
        max_pages=settings.budget.max_pages,
        tokens=tokens,
        max_tokens=settings.budget.max_tokens,
        minutes=seconds / 60,
        max_minutes=settings.budget.max_minutes,
        urls=await stats.count_urls(tx),
        passages=await stats.count_passages(tx),
        undated_kept=await stats.count_undated(tx) if is_filtered else None,
        options=crawl_state.settings["options"],
        plans=crawl_state.plans,
        verdicts=await results.verdicts(tx, crawl_state.questions),
        obstacle=None if reason in (None, "interrupted", "error") else await losses.last_obstacle(tx),
    )


async def result(tx: Transaction, location: str, name: str, *, refreshed: bool) -> Result:
    found, unchanged = await changes.latest(tx) if refreshed else ([], 0)
    return Result(await status(tx, name), tuple(found), unchanged, location)


def _check_limit(limit: int) -> None:
    if not isinstance(limit, int) or limit < 0:
        raise UsageError(f"a limit is a whole number of at least 0, not {limit!r}")


async def required_state(tx: Transaction, name: str) -> CrawlState:
    """Read a crawl's state, or raise `UsageError` if the database holds none."""
    crawl_state = await stored_state.load_state(tx)
    if crawl_state is None:
        raise UsageError(f"{name} holds no crawl; `forage crawl` starts one")
    return crawl_state
