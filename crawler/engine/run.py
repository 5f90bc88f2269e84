"""One run of a crawl: it opens the resources, sets the crawl up, works until it is over, and closes them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from crawler.config.garbage import seldom_collected
from crawler.config.options import SERVICE_URLS
from crawler.engine import endings
from crawler.engine.collector import PassageCollector
from crawler.engine.indexes import SiteIndexes
from crawler.engine.job import Job
from crawler.engine.link_scoring import LinkScorer
from crawler.engine.logins import LoginWatch
from crawler.engine.pipeline import PagePipeline
from crawler.engine.planning import Planner
from crawler.engine.progress import Reporter
from crawler.engine.recall import recall
from crawler.engine.resources import Resources, open_resources
from crawler.engine.retry import RetryPolicy
from crawler.engine.seeding import Searcher
from crawler.engine.setup import Plan, apply_plan
from crawler.engine.stalls import StallWatch
from crawler.engine.worker import Worker
from crawler.events import Notice, ignore
from policies.errors import BudgetError, ForageError, RunError, StorageError
from policies.politeness.obstacles import Obstacle
from policies.reasons import Code
from policies.text.strings import counted, storable
from storage import state, stats
from storage.corpus import rewrites
from storage.db.database import Database, Transaction
from storage.frontier import inspection, leasing, losses, refresh, requeue
from storage.frontier.claiming import ClaimBatch
from storage.frontier.queue import Committed, Frontier
from storage.frontier.shortlist import Shortlist
from storage.quota import SharedQuota
from storage.records import StopReason

Supervisor = Callable[[Job, Database], Awaitable[StopReason]]

_POLL_SECONDS = 1.0
_LEAVING_SECONDS = 3.0


class Ending(NamedTuple):
    """How a run ended, with its database still open."""

    reason: StopReason
    detail: str
    database: Database


@asynccontextmanager
async def finished_run(job: Job, supervise: Supervisor | None = None) -> AsyncIterator[Ending]:
    """Run a job to its end. With `supervise`, other processes do the fetching while this one watches."""
    async with AsyncExitStack() as stack:
        stack.enter_context(seldom_collected())
        database = Database(job.db)
        stack.push_async_callback(lambda: asyncio.shield(database.close()))
        quota = SharedQuota(database)
        # A new file is made only once the call has proved right and the models are there.
        makes_file = job.action == "crawl" and _is_missing_file(database)
        if makes_file:
            database.backend.check_access(write=True, create=True)
        else:
            await database.open("create" if job.action == "crawl" else "write")
        crawl_state = None if makes_file else await database.read(state.load_state)
        plan = Plan.of(job, crawl_state, database.name)
        seeds = await database.read(inspection.seeds) if crawl_state and job.secrets.headers else []
        resources = await stack.enter_async_context(
            open_resources(
                job, plan.settings.options, quota, stored=plan.stored_providers, stored_seeds=seeds
            )
        )
        if makes_file:
            await database.open("create")
        yield await _Run(job, plan, database, quota, resources).run(supervise)


def _is_missing_file(database: Database) -> bool:
    return not database.backend.shared and not Path(database.name).expanduser().exists()


class _Run:
    """The steps of one run, between opening its resources and closing them."""

    def __init__(
        self, job: Job, plan: Plan, database: Database, quota: SharedQuota, resources: Resources
    ) -> None:
        self.job, self.plan, self.database, self.quota, self.resources = job, plan, database, quota, resources
        self.planner: Planner | None = None
        self.logins = LoginWatch(job.secrets.hostnames, job.on_event)

    async def run(self, supervise: Supervisor | None) -> Ending:
        await self._set_up()
        await self.database.write(leasing.join, self.plan.settings.politeness)
        try:
            reason = await self._with_heartbeat(supervise)
        except asyncio.CancelledError:
            await self._leave_quickly("interrupted", endings.INTERRUPTED)
            raise
        except Exception as error:
            said = (
                storable(str(error))
                if isinstance(error, ForageError)
                else f"It met a {type(error).__name__}."
            )
            await self._leave_quickly("error", said)
            raise
        detail = await self._describe(reason)
        await self.database.write(leasing.leave, self.plan.settings.politeness, reason, detail)
        return Ending(reason, detail, self.database)

    async def _set_up(self) -> None:
        job = self.job
        if self.resources.providers.uses_jina:
            most = self.plan.settings.budget.max_tokens
            job.on_event(Notice(f"Using Jina, for at most {most:,} tokens in all (--max-tokens)"))
        if job.action != "work":
            for text in await self.database.write(apply_plan, job, self.plan, self.resources.providers):
                job.on_event(Notice(text))
            await self._retry_unrendered()
            self.job = replace(job, given=self._own_options())

    async def _retry_unrendered(self) -> None:
        """Queue the pages that an earlier run left for want of a browser, if there is one now."""
        browser, rules = self.resources.browser, self.plan.rules(refreshing=False)
        has_unrendered = await self.database.read(losses.any_failed, Code.JAVASCRIPT)
        if has_unrendered and browser and await browser.is_available():
            count = await self.database.write(requeue.by_reason, rules, Code.JAVASCRIPT)
            self.job.on_event(Notice(f"Queued {counted(count, 'page')} to be rendered"))

    def _own_options(self) -> dict[str, object]:
        """Return the given options that the database does not hold. Others may change the rest."""
        own = {*SERVICE_URLS, "allow_private", "browser", "workers", "ray"}
        own |= {"max_minutes"} if self.job.action == "refresh" else set()
        return {name: value for name, value in self.job.given.items() if name in own}

    async def _with_heartbeat(self, supervise: Supervisor | None) -> StopReason:
        work, heart = asyncio.create_task(self._crawl(supervise)), asyncio.create_task(self._beat())
        try:
            await asyncio.wait([work, heart], return_when=asyncio.FIRST_COMPLETED)
            return (work if work.done() else heart).result()
        finally:
            work.cancel()
            heart.cancel()
            await asyncio.gather(work, heart, return_exceptions=True)

    async def _beat(self) -> StopReason:
        while True:
            await asyncio.sleep(leasing.HEARTBEAT_SECONDS)
            await self.database.write(leasing.beat, self.plan.settings.politeness)

    async def _crawl(self, supervise: Supervisor | None) -> StopReason:
        await self._reload()
        if self.resources.models and self.plan.stored and not self.plan.stored.has_read:
            with suppress(BudgetError):  # the worker meets that too, and ends the run in the usual way
                await self.resources.models.calibrate()  # now, a mistyped address is not taken for an outage
        await self._recall()
        if self.job.action in ("crawl", "resume") and self.resources.chat_model:
            self.planner = Planner(self.resources.chat_model, self.job, self.database)
            await self.planner.advise()
            await self._follow_plans()
        if self.job.action in ("crawl", "resume") and self.resources.providers.engines:
            await self._searcher().start()
        work = partial(supervise, self.job, self.database) if supervise else self._work
        while (reason := await work()) == "exhausted" and await self._look_further():
            pass
        assert self.plan.stored
        is_last = self.job.action != "work" or await self._is_last_worker()
        if is_last and (count := await self.database.write(rewrites.settle)):
            self.job.on_event(
                Notice(f"A notice seems to stand in for {count:,} of the pages. Their passages are kept")
            )
        if self.plan.stored.refreshing:
            if is_last:
                await self.database.write(refresh.end, self.plan.rules(refreshing=False))
        elif reason in ("exhausted", "max_pages") and (
            why := await self.database.read(inspection.why_nothing_read)
        ):
            obstacle = await self._record_obstacle(reason)
            advice = f". {obstacle.advice}" if obstacle and obstacle.advice else ""
            raise RunError(f"no seed could be read. {why}{advice}")
        return reason

    async def _work(self) -> StopReason:
        while self.plan.stored and not self.plan.stored.has_urls and not await self._is_last_worker():
            await asyncio.sleep(_POLL_SECONDS)  # another worker is still searching for where to start
            await self._reload()
        while (reason := await (await self._worker()).run()) is None:
            await self._follow_plans()
        return reason

    async def _look_further(self) -> bool:
        """Search or plan again, now that the frontier is empty. Tell whether there may be more to fetch."""
        if self.planner and await self.planner.advise(exhausted=True):
            await self._follow_plans()
            return True
        return (stalls := self._stall_watch()) is not None and await stalls.search()

    def _searcher(self) -> Searcher:
        return Searcher(self.database, self.plan, self.resources, self.job.on_event)

    def _stall_watch(self) -> StallWatch | None:
        """Return the watch, unless this run is only to read URLs that it already has."""
        if not self.plan.stored or self.plan.stored.refreshing or self.plan.settings.budget.named_only:
            return None
        return StallWatch(self.database, self.plan.questions, self._searcher())

    async def _follow_plans(self) -> None:
        """Read the crawl's state again, and make the searches that its plans call for."""
        await self._reload()
        await self._recall()
        if self.planner and self.plan.stored:
            queries = [query for plan in self.plan.stored.plans for query in (*plan.searches, *plan.gaps)]
            await self._searcher().again(queries)

    async def _recall(self) -> None:
        plan, models = self.plan, self.resources.models
        if plan.stored and self.job.action in ("crawl", "resume"):
            rules = plan.rules(refreshing=False)
            await recall(self.database, plan.stored, plan.questions, rules, models, self.job.on_event)

    async def _is_last_worker(self) -> bool:
        return await self.database.read(Transaction.live_workers) == [self.database.worker]

    async def _reload(self) -> None:
        self.plan = Plan.of(self.job, await self.database.read(state.load_state), self.database.name)
        self.quota.max_tokens = self.plan.settings.budget.max_tokens

    async def _worker(self) -> Worker:
        plan, settings, database, resources = self.plan, self.plan.settings, self.database, self.resources
        assert plan.stored
        rules = plan.rules(refreshing=plan.stored.refreshing)
        frontier = Frontier(database, rules, settings.budget, settings.politeness)
        retry_policy = RetryPolicy(
            await frontier.answering_origins(), resources.network.is_reachable, self.job.on_event
        )
        pipeline = PagePipeline(
            plan.questions,
            settings,
            resources.fetchers,
            resources.parser,
            PassageCollector(plan.questions, settings, resources.models, plan.stored.plans),
            retry_policy,
            self.logins,
            SiteIndexes(
                plan.questions,
                (query for made in plan.stored.plans for query in made.searches),
                settings,
                await database.read(inspection.count_indexes, "sitemap"),
            ),
            stored_robots=frontier.robots,
            address_space_of=resources.network.address_space_of,
            mask=rules.ranker.mask,
            stored_waivers=frontier.waived,
        )
        reporter, stalls = await self._reporter(), self._stall_watch()

        async def after_commit(committed: Sequence[Committed], batch: ClaimBatch) -> None:
            if cleared := retry_policy.take_cleared():
                await database.write(requeue.reset_attempts, rules, cleared)
            if walled := retry_policy.refusals.take_walled():
                await database.write(losses.fail_after_all, walled)
            if reporter:
                await reporter.tell(committed, batch)
            if stalls:
                await stalls.note(committed)
            if self.planner and committed:
                await self.planner.advise()  # no page is claimed meanwhile, so none is spent without the plan

        link_scorer = None
        if resources.models and not plan.stored.refreshing:
            link_scorer = LinkScorer(
                plan.questions, rules.ranker, resources.models, Shortlist(database, rules)
            )
        return Worker(
            frontier,
            pipeline,
            link_scorer,
            after_commit,
            max_claims=settings.politeness.claims,
            revision=plan.stored.revision,
            is_shared=database.backend.shared,
        )

    async def _reporter(self) -> Reporter | None:
        if self.job.on_event is ignore:
            return None
        passages = await self.database.read(stats.count_passages)
        return Reporter(self.job.on_event, self.database, self.resources.providers.scorer, passages)

    async def _record_obstacle(self, reason: StopReason) -> Obstacle | None:
        advice = endings.advice(self.plan.settings.options, self.database.name)
        return await self.database.write(losses.record_obstacle, advice, out_of_time=reason == "max_minutes")

    async def _describe(self, reason: StopReason) -> str:
        assert self.plan.stored
        found = await self.database.read(stats.count_passages)
        obstacle = await self._record_obstacle(reason)
        return endings.describe(
            reason,
            self.plan.settings.budget,
            obstacle,
            found_any=found > 0,
            refresh=self.plan.stored.refreshing,
        )

    async def _leave_quickly(self, reason: StopReason, detail: str) -> None:
        """Leave the crawl, if the database answers soon. Otherwise the next run takes our leases back."""
        with suppress(StorageError, TimeoutError):
            async with asyncio.timeout(_LEAVING_SECONDS):
                await self.database.write(leasing.leave, self.plan.settings.politeness, reason, detail)
