"""Short cited answers, which a language model writes from a crawl's saved passages."""

from collections.abc import Mapping
from contextlib import AsyncExitStack
from typing import Any, Unpack

from crawler.api.crawl import Keywords
from crawler.api.portal import run_awaited, run_blocking
from crawler.engine.job import Job
from crawler.engine.providers import chat_model, user_agent
from crawler.engine.setup import Plan
from crawler.events import Notice
from crawler.fetch.http.network import Network
from crawler.services.client import ServiceClient
from crawler.services.openai import ChatModel
from crawler.services.quota import LocalQuota, Quota
from policies.errors import RunError, UsageError
from policies.research import answers
from storage import research, state, stats
from storage.db.backends import Location
from storage.db.database import Database, connect
from storage.quota import SharedQuota
from storage.research import Answer, Evidence


def answer(db: Location, **options: Unpack[Keywords]) -> list[Answer]:
    """Return a short cited answer to each of a crawl's questions. No page is fetched.

    `llm_url` and `llm_model` name the model, unless the crawl was planned by one. The answers are stored, so
    the same model is not asked again until the best passages change.
    """
    return run_blocking(_answer(db, options))


async def aanswer(db: Location, **options: Unpack[Keywords]) -> list[Answer]:
    """`answer`, under asyncio or trio."""
    return await run_awaited(_answer(db, options))


async def _answer(db: Location, keywords: Mapping[str, Any]) -> list[Answer]:
    job = Job.of("resume", db, None, (), keywords)
    async with AsyncExitStack() as stack:
        try:
            database, can_write = await stack.enter_async_context(connect(db, "write")), True
        except RunError:  # the file is read-only, or its crawl is running
            database, can_write = await stack.enter_async_context(connect(db, "read")), False
        plan = Plan.of(job, crawl := await database.read(state.load_state), database.name)
        assert crawl
        options = plan.settings.options
        network = await stack.enter_async_context(Network(user_agent(options), options["concurrency"]))
        quota = await _quota(database, plan.settings.budget.max_tokens, can_write)
        key = job.secrets.keys.get("llm", "") if "llm_url" in job.given else ""
        if not (model := chat_model(options, ServiceClient(network.api_session, quota, job.on_event), key)):
            raise UsageError("an answer needs a language model; name one with --llm-url and --llm-model")
        if not can_write:
            job.on_event(
                Notice(f"{database.name} cannot be written now, so answers and tokens are not saved")
            )

        stored, written = await database.read(research.current_answers, crawl), []
        for question in crawl.own_questions:
            if question in stored and stored[question].model == model.name:
                written.append(stored[question])
                continue
            evidence = await database.read(research.evidence_for, crawl, question)
            reply = await _ask(model, evidence) if evidence.passages else ""
            if can_write:
                await database.write(research.save_reply, evidence, model.name, reply)
            written.append(evidence.answer(model.name, reply))
        return written


async def _quota(database: Database, max_tokens: int, can_write: bool) -> Quota:
    """Return the crawl's own quota, or else one in memory with what is left of it."""
    if not can_write:
        _, spent, *_ = await database.read(stats.ledger)
        return LocalQuota(max_tokens - spent)
    quota = SharedQuota(database)
    quota.max_tokens = max_tokens
    return quota


async def _ask(model: ChatModel, evidence: Evidence) -> str:
    message = answers.message(evidence.question, evidence.texts)
    if reply := await model.reply(answers.INSTRUCTIONS, message, answers.MAX_REPLY_TOKENS):
        return reply
    raise RunError(f"{model.name} gave an empty reply. If it thinks at length first, turn that off")
