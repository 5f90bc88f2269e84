"""Setting a crawl up for a run: what is stored, overlaid with what the caller gives now."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from typing import Any

from crawler.config.checks import MAX_QUESTIONS
from crawler.config.options import OPTIONS, SERVICE_URLS, flag
from crawler.config.settings import Settings
from crawler.discovery.site_search import kinds_of
from crawler.discovery.site_search.base import Source
from crawler.engine import candidates
from crawler.engine.job import Job, fingerprint
from crawler.engine.providers import Providers
from policies.errors import UsageError
from policies.ranking.candidate import Tier
from policies.ranking.features import Preferences, Ranker
from policies.reasons import Code
from policies.text import credentials
from policies.text.strings import counted
from policies.urls.scope import Scope
from storage import state
from storage.db.database import Transaction
from storage.frontier import inspection, refresh, requeue
from storage.frontier.batch import FrontierPolicy
from storage.state import CrawlState

_NEW_PAGES_IN_REFRESH = 100
_ROOM_FOR_GAPS = 6  # pages, half of which may go on reading again for the gap questions of a plan
_DATE_RANGE = frozenset({"since", "until"})
_RANKING_OPTIONS = {"language", *(field.name for group in (Scope, Preferences) for field in fields(group))}


@dataclass(frozen=True)
class Plan:
    questions: list[str]
    options: dict[str, Any]  # those ever given, without defaults
    settings: Settings
    stored: CrawlState | None

    @classmethod
    def of(cls, job: Job, stored: CrawlState | None, db_name: str) -> "Plan":
        if stored is None and job.question is None:
            raise UsageError(f"{db_name} holds no crawl; `forage crawl` starts one")
        known = stored.questions if stored else [job.question or ""]
        if job.question not in (None, known[0]):
            raise UsageError(
                f"{db_name} holds the crawl of another question, {known[0]!r}, and was left as it is. "
                "Choose another --db, or add yours to that crawl with `forage resume --also`"
            )
        questions = list(dict.fromkeys([*known, *(job.given.get("also") or ())]))
        if len(questions) > MAX_QUESTIONS:
            raise UsageError(f"one crawl takes at most {MAX_QUESTIONS} questions")
        before = stored.settings["options"] if stored else {}
        options = {**before, **{name: value for name, value in job.given.items() if name != "also"}}
        if stored and stored.has_read and bool(options.get("harvest")) != bool(before.get("harvest")):
            raise UsageError(
                f"{db_name} began {'with' if before.get('harvest') else 'without'} --harvest, and the pages "
                "that it has read would not be read again. Start another crawl with a new --db"
            )
        if options.get("weights"):
            options["weights"] = (before.get("weights") or {}) | options["weights"]
        settings = Settings.of(options, job.secrets.hostnames)
        budget = settings.budget
        if stored and stored.refreshing and budget.max_minutes:  # a refresh has its own time
            budget = replace(budget, max_minutes=budget.max_minutes + stored.seconds / 60)
        settings = replace(settings, budget=job.limited(budget, stored.seconds if stored else 0))
        return cls(list(map(settings.question, questions)), options, settings, stored)

    @property
    def stored_providers(self) -> Providers | None:
        return Providers(**self.stored.settings["routes"]) if self.stored else None

    def rules(self, *, refreshing: bool) -> FrontierPolicy:
        ranker = Ranker(self.questions, self.settings.preferences, datetime.now(UTC).date())
        return FrontierPolicy(ranker, self.settings.scope, refreshing)


async def apply_plan(tx: Transaction, job: Job, plan: Plan, providers: Providers) -> list[str]:
    """Write the plan to the database and bring the queue into line with it. Return what to tell the user."""
    await tx.lock_frontier()
    stored = await state.load_state(tx)
    plan = Plan.of(job, stored, "the database")  # another process may have got here first
    rules = plan.rules(refreshing=False)
    before = stored.settings["options"] if stored else {}
    options = _storable(plan.options, before, refreshing=job.action == "refresh")
    settings = json.loads(json.dumps({"options": options, "routes": asdict(providers)}))
    if start := stored.settings.get("start") if stored else fingerprint(job.seeds):
        settings["start"] = start
    new_questions = plan.questions[len(stored.questions) :] if stored else []
    if stored is None or new_questions or settings != stored.settings:
        await state.save_state(tx, plan.questions, settings)

    has_new_parts = await state.register_score_parts(tx)
    notices = [f"Saving to {job.db}"] if job.db_is_default else []
    changed = [name for name in options if options[name] != before.get(name)]
    if stored:
        notices += [_changed(name, options[name], before) for name in changed]
        notices += [f"New question: {question}" for question in new_questions]
        if stored.refreshing and job.action != "refresh":
            await refresh.end(tx, rules, abandon=True)
        if has_new_parts or new_questions or _RANKING_OPTIONS.intersection(changed):
            recounted = plan.questions if "language" in changed else new_questions  # its terms differ
            await requeue.rescore(tx, rules, len(recounted))
        if "max_pages" in changed:
            await requeue.by_reason(tx, rules, Code.SITEMAP_SHARE)
        notices += await _retry(tx, rules, plan.settings.options["retry_failed"] or not stored.has_read)

    if (count := await _add_seeds(tx, rules, job, plan.settings)) and stored:
        notices.append(f"Added {counted(count, 'new seed')}")

    if job.action == "refresh":
        due = await refresh.begin(tx, rules, job.given.get("max_pages"), _NEW_PAGES_IN_REFRESH)
        notices.append(f"Checking {counted(due, 'page')} for changes")
    elif stored and (new_questions or _may_read_more_again(plan, changed)):
        notices += await _read_again(tx, rules, plan.settings.budget.max_pages - stored.pages, new_questions)
    return notices


async def add_questions(tx: Transaction, job: Job, questions: Sequence[str]) -> Plan:
    """Add questions to a running crawl, make its workers read its state again, and return the new plan."""
    stored = await state.load_state(tx)
    assert stored
    await state.save_state(tx, [*stored.questions, *questions], stored.settings)
    plan = Plan.of(job, await state.load_state(tx), "the database")
    if questions:
        rules = plan.rules(refreshing=False)
        await requeue.rescore(tx, rules, len(questions))
        await _read_again(
            tx, rules, min(plan.settings.budget.max_pages - stored.pages, _ROOM_FOR_GAPS), list(questions)
        )
    return plan


async def _retry(tx: Transaction, rules: FrontierPolicy, everything: bool) -> list[str]:
    """What failed only because its host was down or refusing gets another chance in every run."""
    count = await (requeue.all_failed if everything else requeue.transient_failures)(tx, rules)
    return [f"Queued {counted(count, 'failed URL')} again"] if count else []


async def _add_seeds(tx: Transaction, rules: FrontierPolicy, job: Job, settings: Settings) -> int:
    named = [(Tier.IN_QUESTION, job.named_in_questions), (Tier.SEED, job.seeds)]
    links = [
        candidates.from_user(
            await inspection.unmasked(tx, url), tier, allow_private=settings.options["allow_private"]
        )
        for tier, group in named
        for url in group
    ]
    if count := await state.add_links(tx, rules, links):
        await state.renew_patience(tx)
        if settings.scope.same_host:
            await requeue.rescore(tx, rules)
    return count


def _may_read_more_again(plan: Plan, changed: list[str]) -> bool:
    """A plain resume queues none: each interruption would hand them another half of the budget."""
    has_gaps = len(plan.questions) > 1 or not _DATE_RANGE.isdisjoint(plan.options)
    has_room = "max_pages" in changed or not _DATE_RANGE.isdisjoint(changed)
    return has_gaps and has_room and not plan.settings.budget.named_only


async def _read_again(
    tx: Transaction, rules: FrontierPolicy, pages_left: int, new_questions: list[str]
) -> list[str]:
    """Page text is not stored, so pages read before a question was asked take up to half of what is left."""
    if pages_left <= 0:
        return ["No pages are left in the budget for it; raise --max-pages"] if new_questions else []
    count = await requeue.promising_pages(
        tx, rules, (pages_left + 1) // 2, kinds_of(Source.FULL_TEXT), kinds_of(Source.ENDPOINT)
    )
    return [f"Queued {counted(count, 'promising page')} to be read again"] if count else []


def _storable(options: Mapping[str, Any], before: Mapping[str, Any], *, refreshing: bool) -> dict[str, Any]:
    own_limits = ("max_pages", "max_minutes") if refreshing else ()
    kept = {name: value for name, value in options.items() if OPTIONS[name].stored and name not in own_limits}
    kept |= {name: before[name] for name in own_limits if name in before}
    return kept | {
        name: json.loads(credentials.without_logins(json.dumps(kept[name])))
        for name in SERVICE_URLS
        if name in kept
    }


def _changed(name: str, value: Any, before: Mapping[str, Any]) -> str:
    def shown(setting: Any) -> str:
        if isinstance(setting, list):
            return (
                counted(len(setting), "entry", "entries")
                if len(setting) > 3
                else ", ".join(setting) or "empty"
            )
        return "not set" if setting is None else str(setting)

    return f"{flag(name)} is now {shown(value)} (was {shown(dict(Settings.of(before).options)[name])})"
