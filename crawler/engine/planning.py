"""The search, read and reason loop: a language model plans a crawl, and reviews it a few times."""

import asyncio
from dataclasses import replace

from crawler.config.checks import MAX_QUESTIONS
from crawler.engine.job import Job
from crawler.engine.setup import Plan, add_questions
from crawler.events import Notice
from crawler.services.openai import ChatModel
from policies.errors import BudgetError, ServiceError
from policies.ranking.candidate import Tier
from policies.research import plans
from policies.research.plans import ResearchPlan
from policies.text.credentials import redact
from storage import research, state
from storage.db.database import Database, Transaction
from storage.frontier import feedback, inspection, requeue, rows
from storage.frontier.rows import StoredLink
from storage.schema import Stage

_LINKS_SHOWN = 30
_SHARE_OF_TIME_LEFT = 0.5  # that one reply may take


class Planner:
    """Asks for the plans that are due, and applies them. After a failure the run goes on without it."""

    def __init__(self, model: ChatModel, job: Job, database: Database) -> None:
        self._model, self._job, self._database = model, job, database
        self._is_done = False

    async def advise(self, *, exhausted: bool = False) -> bool:
        """Get and apply every plan that is due. Return whether there was any."""
        if self._is_done:
            return False
        plan, count = await self._database.read(self._current), 0
        assert plan.stored
        crawl, budget = plan.stored, plan.settings.budget
        waiting = plans.open_questions(crawl.own_questions, crawl.plans)
        self._is_done = not waiting or budget.named_only or crawl.pages >= budget.max_pages
        for question, earlier in () if self._is_done else waiting.items():
            if plans.is_due(earlier, crawl.pages, exhausted=exhausted):
                try:
                    await self._consult(plan, question, earlier)
                except (ServiceError, BudgetError, TimeoutError) as error:
                    self._is_done = True
                    why = str(error) or "too little time is left for it"
                    self._job.on_event(Notice(f"Going on without the planner: {why}"))
                    break
                plan, count = await self._database.read(self._current), count + 1
        return count > 0

    async def _current(self, tx: Transaction) -> Plan:
        return Plan.of(self._job, await state.load_state(tx), self._database.name)

    async def _consult(self, plan: Plan, question: str, earlier: list[ResearchPlan]) -> None:
        crawl, max_minutes = plan.stored, plan.settings.budget.max_minutes
        assert crawl
        links = await self._database.read(_unread, plan)
        evidence = await self._database.read(research.evidence_for, crawl, question)
        seeds = await self._database.read(inspection.seeds)
        described = [(redact(it.link.url), it.link.label) for it in links]
        message = plans.message(question, [*map(redact, seeds)], earlier, evidence.texts, described)
        async with asyncio.timeout(max_minutes and (60 * max_minutes - crawl.seconds) * _SHARE_OF_TIME_LEFT):
            reply = await self._model.reply(plans.INSTRUCTIONS, message, plans.MAX_REPLY_TOKENS, plans.SCHEMA)
        blank = ResearchPlan(question, self._model.name, crawl.pages)
        made = plans.read_plan(reply, blank, [url for url, _ in described], crawl.questions, earlier)
        made = replace(made, gaps=made.gaps[: MAX_QUESTIONS - len(crawl.questions)])
        chosen = [it.id for it in links if redact(it.link.url) in made.read]
        await self._database.write(self._apply, made, chosen)
        for label, text in made.entries:
            self._job.on_event(Notice(f"Plan: {label.lower()}: {text}"))

    async def _apply(self, tx: Transaction, made: ResearchPlan, chosen: list[int]) -> None:
        """Store a plan together with its effects. Its searches are made from what is stored."""
        await tx.lock_frontier()
        await state.add_plan(tx, made)
        plan = await add_questions(tx, self._job, made.gaps)
        assert plan.stored
        policy = plan.rules(refreshing=False)
        queries = plans.queries_of(plan.stored.plans, made.question)
        await feedback.steer(tx, policy, plan.questions.index(made.question), queries, "llm")
        queued = (it for it in await rows.load_links(tx, chosen) if it.stage == Stage.QUEUED)
        ahead = ((it, it.link._replace(tier=max(it.link.tier, Tier.REREAD))) for it in queued)
        await requeue.amend(tx, policy, ahead, reopen=False)


async def _unread(tx: Transaction, plan: Plan) -> list[StoredLink]:
    """Read the best queued links to pages. The seeds need no choosing."""
    best = await rows.shortlist(tx, _LINKS_SHOWN, plan.settings.preferences.diversity)
    return [it for it, _ in best if not it.link.kind and it.link.tier < Tier.REREAD]
