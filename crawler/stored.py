"""Reading a stored crawl, also while it runs."""

import asyncio
import threading
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Self, TypeVar

from crawler.bridge import run_blocking
from crawler.settings import Settings, checked_question
from policies import stopping, urls
from policies.errors import UsageError
from policies.ranking import Ranker
from storage import citing, copying, listing, losses, queries, steering
from storage.backends import Location
from storage.database import Database, Transaction, connect
from storage.records import Change, CitedPassage, Explanation, State, Status, StopReason, UrlRecord, Visit
from storage.steering import Charter

T = TypeVar("T")


@dataclass(frozen=True)
class Result:
    """How a run ended."""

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
        """Every saved passage, best first. They are read from the database on first use."""
        with StoredCrawl(self._location) as crawl:
            return list(crawl.passages())


class StoredCrawl:
    """A crawl opened for reading. Use it in `with`, or call `close`."""

    def __init__(self, db: Location) -> None:
        self._database = Database(db)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="forage", daemon=True)
        self._thread.start()
        try:
            self._call(self._database.open("read"))
            self._charter()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if not self._loop.is_closed():
            self._call(self._database.close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def status(self) -> Status:
        return self._call(self._database.read(status, self._database.name))

    def passages(self, question: str | None = None, limit: int | None = None) -> Iterator[CitedPassage]:
        """Best first, as they stood when the first was read. A repeated passage comes once."""
        _check_limit(limit or 0)
        with self._snapshot():
            charter = self._charter()
            asked = range(len(charter.questions))
            if question is not None:
                question = urls.redact(checked_question(question))
                if question not in charter.questions:
                    raise UsageError(f"{question!r} is not a question of this crawl")
                asked = asked[charter.questions.index(question) :][:1]
            scorer, last, left = charter.settings["routes"]["scorer"], None, limit
            while left != 0:
                size = min(left or citing.BATCH, citing.BATCH)
                batch = self._call(self._database.read(citing.best_passages, scorer, asked, last, size))
                yield from batch
                if len(batch) < size:
                    return
                last, left = batch[-1], left and left - size

    def urls(self, state: State | None = None) -> Iterator[UrlRecord]:
        """In the order that they were found."""
        with self._snapshot():
            for stage in listing.stages_of(state):
                after = 0
                while batch := self._call(self._database.read(listing.url_records, stage, after)):
                    yield from (record for _, record in batch)
                    after = batch[-1][0]

    def shortlist(self, limit: int = 20) -> list[UrlRecord]:
        """The queued pages most worth fetching, with no host crowding out the others."""
        _check_limit(limit)
        per_host = Settings.of(self._charter().settings["options"]).preferences.diversity
        return self._call(self._database.read(listing.shortlist, limit, per_host))

    def explain(self, url: str) -> Explanation:
        charter = self._charter()
        preferences = Settings.of(charter.settings["options"]).preferences
        ranker = Ranker(charter.questions, preferences, datetime.now(UTC).date())
        return self._call(self._database.read(listing.explain, urls.typed(url)[0], ranker))

    def visits(self) -> Iterator[Visit]:
        return iter(self._call(self._database.read(queries.visits)))

    def reasons(self) -> list[tuple[State, str, int]]:
        """Why URLs failed or were skipped, commonest first."""
        found = self._call(self._database.read(queries.reasons))
        return [(state, urls.redact(reason), count) for state, reason, count in found]

    def spending(self) -> dict[str, int]:
        """Tokens by service."""
        return self._call(self._database.read(queries.spending))

    def _charter(self) -> Charter:
        return self._call(self._database.read(_charter, self._database.name))

    @contextmanager
    def _snapshot(self) -> Iterator[None]:
        self._call(self._database.hold_snapshot())
        try:
            yield
        finally:
            if not self._loop.is_closed():
                self._call(self._database.drop_snapshot())

    def _call(self, work: Coroutine[Any, Any, T]) -> T:
        if self._loop.is_closed():
            work.close()
            raise UsageError("this crawl has been closed; read from it inside its `with` block")
        running = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return running.result()
        finally:
            running.cancel()  # after Ctrl-C


def open_crawl(db: Location) -> StoredCrawl:
    """Open a crawl for reading. Nothing is changed, and the crawl may be running."""
    return StoredCrawl(db)


def copy(source: Location, target: Location) -> Status:
    """Copy a crawl between files and PostgreSQL. The target must hold none, and the source is not changed."""

    async def run() -> Status:
        async with connect(source, "read") as old:
            await old.read(_charter, old.name)
            async with connect(target, "create") as new:
                await copying.copy(old, new)
                return await new.read(status, new.name)

    return run_blocking(run())


async def status(tx: Transaction, name: str) -> Status:
    charter = await _charter(tx, name)
    settings = Settings.of(charter.settings["options"])
    pages, tokens, seconds, reason, detail = await queries.ledger(tx)
    running = bool(await tx.live_workers())
    if running:
        reason, detail = None, "The crawl is running."
    elif reason is None:  # it was killed
        reason, detail = "interrupted", stopping.INTERRUPTED
    is_filtered = settings.preferences.since or settings.preferences.until
    return Status(
        db=name,
        questions=tuple(charter.questions),
        scorer=charter.settings["routes"]["scorer"],
        running=running,
        stop_reason=reason,
        stop_detail=detail,
        pages=pages,
        max_pages=settings.budget.max_pages,
        tokens=tokens,
        max_tokens=settings.budget.max_tokens,
        minutes=seconds / 60,
        max_minutes=settings.budget.max_minutes,
        urls=await queries.count_urls(tx),
        passages=await queries.count_passages(tx),
        undated_kept=await queries.count_undated(tx) if is_filtered else None,
        options=charter.settings["options"],
        obstacle=None if reason in (None, "interrupted", "error") else await losses.last_obstacle(tx),
    )


async def result(tx: Transaction, location: str, name: str, *, refreshed: bool) -> Result:
    changes, unchanged = await queries.changes(tx) if refreshed else ([], 0)
    return Result(await status(tx, name), tuple(changes), unchanged, location)


def _check_limit(limit: int) -> None:
    if not isinstance(limit, int) or limit < 0:
        raise UsageError(f"a limit is a whole number of at least 0, not {limit!r}")


async def _charter(tx: Transaction, name: str) -> Charter:
    charter = await steering.charter(tx)
    if charter is None:
        raise UsageError(f"{name} holds no crawl; `forage crawl` starts one")
    return charter
