"""Asking a new question of the passages that a crawl has saved."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from crawler.api import stored
from crawler.api.portal import run_awaited, run_blocking
from crawler.config.checks import checked_question
from crawler.events import Listener, Notice, ignore
from crawler.models import open_models
from crawler.models.local.cache import is_at_hand
from crawler.passages.search import Backlog, PassageSearch, local_embedder
from policies import urls
from policies.answers.results import shortlist
from policies.answers.verdicts import Verdict, judge
from policies.errors import StorageError, UsageError
from policies.passages.duplicates import restates
from policies.passages.search_index import MIN_SHOWN
from storage.db.backends import Location
from storage.db.database import Database, connect
from storage.records import CitedPassage

AskModels = Literal["auto", "local", "none"]


@dataclass(frozen=True)
class SearchResult:
    """What a crawl's saved passages say to a new question."""

    verdict: Verdict
    passages: list[CitedPassage]  # best first, with the new question and their scores for it


def ask(
    db: Location, question: str, *, top: int = 5, models: AskModels = "auto", on_event: Listener | None = None
) -> SearchResult:
    """Search a crawl's saved passages, and return the best `top` with a verdict. Nothing is fetched.

    The first call indexes the passages. With `models="auto"` their meaning is searched too if the
    local embedder has been downloaded; "local" downloads it, and "none" searches by words alone.
    """
    return run_blocking(_ask(db, question, top, models, on_event or ignore))


async def aask(
    db: Location, question: str, *, top: int = 5, models: AskModels = "auto", on_event: Listener | None = None
) -> SearchResult:
    """`ask`, under asyncio or trio."""
    return await run_awaited(_ask(db, question, top, models, on_event or ignore))


async def _ask(db: Location, question: str, top: int, choice: AskModels, on_event: Listener) -> SearchResult:
    question = urls.redact(checked_question(question))
    if not isinstance(top, int) or top < 1:
        raise UsageError(f"--top must be a whole number of at least 1, not {top!r}")
    if choice not in get_args(AskModels):
        raise UsageError(f"--models must be one of {', '.join(get_args(AskModels))}, not {choice!r}")
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(connect(db, "read"))
        embedder = local_embedder(await database.read(stored.required_state, database.name))
        if choice == "auto" and not is_at_hand(embedder):
            on_event(
                Notice("Searching by words alone. --models local downloads a model to search by meaning too")
            )
            choice = "none"
        models = (
            None
            if choice == "none"
            else await open_models("local", embedding_model=embedder, on_event=on_event)
        )
        if models:
            stack.push_async_callback(models.close)
        search = PassageSearch(models, embedder if models else None)
        backlog = await database.read(search.backlog)
        if any(backlog):
            database = await stack.enter_async_context(_indexed(db, database, search, backlog, on_event))
        matches = await search.find(database, question)
    passages = {each.passage.id: each.passage for each in matches}
    findings = [each.finding for each in matches if each.passage.score >= MIN_SHOWN]
    shown = shortlist(question, findings)
    verdict = judge(question, shown)
    for finding in findings:  # the user has said how many to show, so weaker ones follow
        if len(shown) < top and not any(restates(finding.text, better.text) for better in shown):
            shown.append(finding)
    labels: dict[str, Any] = {"verdict": verdict.verdict, "missing": verdict.missing}
    return SearchResult(verdict, [replace(passages[each.id], **labels) for each in shown[:top]])


@asynccontextmanager
async def _indexed(
    db: Location, reader: Database, search: PassageSearch, backlog: Backlog, on_event: Listener
) -> AsyncIterator[Database]:
    """Bring the index up to date, in the database itself or else in a private copy, and yield that."""
    async with AsyncExitStack() as stack:
        try:
            database = await stack.enter_async_context(connect(db, "annotate"))
            await search.index(database, backlog, on_event)
        except StorageError as error:
            on_event(Notice(f"The index will not be kept: {error}"))
            await (database := reader).move_to_copy()
            await search.index(database, backlog, on_event)
        yield database
