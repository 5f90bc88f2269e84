"""What a crawl was set up to do: its questions and settings, and the links that it starts from."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from sqlalchemy import select

from policies.ranking.candidate import Candidate
from policies.ranking.score import LINK_PARTS
from policies.research.plans import ResearchPlan
from policies.text.credentials import redact
from storage.db.database import Transaction
from storage.db.statements import Statement, inserting, params
from storage.frontier import progress, question_stats, rows
from storage.frontier.batch import FrontierBatch, FrontierPolicy
from storage.frontier.enqueue import merge
from storage.frontier.outcomes import Report
from storage.frontier.parts import PartLayout
from storage.schema import crawl, pages, plans, questions, urls

_STATE = Statement(
    select(
        *crawl.c["settings", "searches", "revision", "pages", "seconds"],
        crawl.c.refresh_max_pages.is_not(None),
        select(pages.c.url_id).exists(),
        select(urls.c.id).exists(),
    )
)
_QUESTIONS = Statement(select(questions.c.text).order_by(questions.c.id))
_CREATE = inserting(crawl, ["id", "settings", "score_parts"])
_revised = crawl.update().values(revision=crawl.c.revision + 1)
_SAVE_SETTINGS = Statement(_revised.values(params("settings")))
_SAVE_PARTS = Statement(_revised.values(params("score_parts")))
_PLANS = Statement(select(plans.c.plan).order_by(plans.c.id))
_ADD_PLAN = inserting(plans, ["plan"])
_SEARCHES = Statement(select(crawl.c.searches))
_SAVE_SEARCHES = Statement(crawl.update().values(params("searches")))
_RENEW_PATIENCE = Statement(
    questions.update().where(questions.c.pages_since_answer.is_not(None)).values(pages_since_answer=0)
)


class CrawlState(NamedTuple):
    """A crawl's questions and settings, and how far it has come."""

    questions: list[str]
    plans: tuple[ResearchPlan, ...]  # of a language model, oldest first
    settings: dict[str, Any]
    searches: list[list[str]]  # each engine and question already sent
    revision: int
    pages: int
    seconds: float
    refreshing: bool
    has_read: bool
    has_urls: bool

    @property
    def own_questions(self) -> list[str]:
        """The questions that the user asked, without the gap questions that plans added."""
        gaps = {gap for plan in self.plans for gap in plan.gaps}
        return [question for question in self.questions if question not in gaps]


async def load_state(tx: Transaction) -> CrawlState | None:
    """Read the crawl's state, or None if no crawl has begun in this database."""
    for settings, searches, *rest in await tx.run(_STATE):
        asked = [redact(text) for (text,) in await tx.run(_QUESTIONS)]  # 0.1.0 stored their tokens
        made = tuple(_parsed_plan(text) for (text,) in await tx.run(_PLANS))
        return CrawlState(asked, made, json.loads(settings), json.loads(searches), *rest)
    return None


async def save_state(tx: Transaction, asked: Sequence[str], settings: dict[str, Any]) -> None:
    """Begin a crawl, or change its settings and add the questions that are new."""
    known = await question_stats.load(tx)
    if known:
        await tx.run(_SAVE_SETTINGS, settings=json.dumps(settings))
    else:
        await tx.run(_CREATE, id=1, settings=json.dumps(settings), score_parts=json.dumps(LINK_PARTS))
    new = [await progress.begin(tx, at, asked[at]) for at in range(len(known), len(asked))]
    await question_stats.save(tx, known + new)


async def add_plan(tx: Transaction, plan: ResearchPlan) -> None:
    await tx.run(_ADD_PLAN, plan=json.dumps(asdict(plan)))


def _parsed_plan(text: str) -> ResearchPlan:
    fields: dict[str, Any] = {
        name: tuple(it) if isinstance(it, list) else it for name, it in json.loads(text).items()
    }
    return ResearchPlan(**fields)


async def register_score_parts(tx: Transaction) -> bool:
    """Name the score parts that are newer than the crawl. If there are any, its queue needs rescoring."""
    names = (await PartLayout.load(tx)).names
    if new := [name for name in LINK_PARTS if name not in names]:
        await tx.run(_SAVE_PARTS, score_parts=json.dumps([*names, *new]))
    return bool(new)


async def add_links(tx: Transaction, policy: FrontierPolicy, links: Sequence[Candidate]) -> int:
    """Queue seeds or search results, and return how many of them are new."""
    added = 0
    for first in range(0, len(links), rows.BATCH):
        batch = FrontierBatch(tx, policy)
        added += await merge(batch, [Report(links[first : first + rows.BATCH])])
        await batch.finish()
    return added


async def has_searched(tx: Transaction, engine: str, query: str) -> bool:
    return [engine, query] in json.loads((await tx.one(_SEARCHES))[0])


async def add_search_results(
    tx: Transaction, policy: FrontierPolicy, engine: str, query: str, links: Sequence[Candidate]
) -> int:
    """Queue an engine's results for a query, unless that has been done, and return how many are new."""
    await tx.lock_frontier()
    done = json.loads((await tx.one(_SEARCHES))[0])
    if [engine, query] in done:
        return 0
    await tx.run(_SAVE_SEARCHES, searches=json.dumps([*done, [engine, query]]))
    return await add_links(tx, policy, links)


async def renew_patience(tx: Transaction) -> None:
    """Let a crawl that seemed answered read as many pages again."""
    await tx.run(_RENEW_PATIENCE)
    await progress.renew(tx)
