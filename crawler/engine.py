"""One run of a crawl: it opens the resources, sets the crawl up, works until it is over, and closes them."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path

from crawler import routes, stored
from crawler.equipment import Equipment, equip
from crawler.events import Notice, ignore
from crawler.job import Job
from crawler.judging import Judge
from crawler.logins import LoginWatch
from crawler.parsing import storable
from crawler.plan import Plan, enact
from crawler.reporting import Reporter
from crawler.searching import search_for_leads
from crawler.setbacks import Setbacks
from crawler.settings import SERVICE_URLS
from crawler.stored import Result
from crawler.visit import Visitor
from crawler.worker import Worker
from policies import stopping
from policies.errors import ForageError, RunError, StorageError
from storage import listing, losses, queries, rewrites, steering, workers
from storage.claiming import Offer
from storage.database import Database, Transaction
from storage.frontier import Committed, Frontier
from storage.records import StopReason
from storage.shortlist import Shortlist
from storage.spending import SharedAccount

_POLL_SECONDS = 1.0
_SHARED_POLL_SECONDS = 0.1  # other workers free hosts and add links without telling us
_LEAVING_SECONDS = 3.0


async def run(job: Job) -> Result:
    async with AsyncExitStack() as resources:
        database = Database(job.db)
        resources.push_async_callback(lambda: asyncio.shield(database.close()))
        account = SharedAccount(database)
        # A new file is made only once the call has proved right and the models are there.
        makes_file = job.action == "crawl" and _is_missing_file(database)
        if makes_file:
            database.backend.check_access(write=True, create=True)
        else:
            await database.open("create" if job.action == "crawl" else "write")
        charter = None if makes_file else await database.read(steering.charter)
        plan = Plan.of(job, charter, database.name)
        seeds = await database.read(steering.seeds) if charter and job.secrets.headers else []
        equipment = await resources.enter_async_context(
            equip(job, plan.settings.options, account, stored=plan.stored_routes, stored_seeds=seeds)
        )
        if makes_file:
            await database.open("create")
        reason, detail = await _Run(job, plan, database, account, equipment).run()
        result = await database.read(stored.result, job.db, database.name, refreshed=job.action == "refresh")
        # Other workers may still be leaving, and until they have, the status gives no reason.
        return replace(result, status=replace(result.status, stop_reason=reason, stop_detail=detail))


def _is_missing_file(database: Database) -> bool:
    return not database.backend.shared and not Path(database.name).expanduser().exists()


class _Run:
    def __init__(
        self, job: Job, plan: Plan, database: Database, account: SharedAccount, equipment: Equipment
    ) -> None:
        self.job, self.plan, self.database, self.account, self.use = job, plan, database, account, equipment
        self.logins = LoginWatch(job.secrets.hostnames, job.on_event)

    async def run(self) -> tuple[StopReason, str]:
        await self._set_up()
        await self.database.write(workers.join, self.plan.settings.pace)
        try:
            reason = await self._with_heartbeat()
        except asyncio.CancelledError:
            await self._leave_quickly("interrupted", stopping.INTERRUPTED)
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
        await self.database.write(workers.leave, self.plan.settings.pace, reason, detail)
        return reason, detail

    async def _set_up(self) -> None:
        job = self.job
        if self.use.routes.uses_jina:
            most = self.plan.settings.budget.max_tokens
            job.on_event(Notice(f"Using Jina, for at most {most:,} tokens in all (--max-tokens)"))
        if job.action != "work":
            for text in await self.database.write(enact, job, self.plan, self.use.routes):
                job.on_event(Notice(text))
            self.job = replace(job, given=self._own_options())

    def _own_options(self) -> dict[str, object]:
        """The given options that the database does not hold. The rest may be changed there by others."""
        own = {*SERVICE_URLS, "allow_private", "workers", "ray"}
        own |= {"max_minutes"} if self.job.action == "refresh" else set()
        return {name: value for name, value in self.job.given.items() if name in own}

    async def _with_heartbeat(self) -> StopReason:
        work, heart = asyncio.create_task(self._crawl()), asyncio.create_task(self._beat())
        try:
            await asyncio.wait([work, heart], return_when=asyncio.FIRST_COMPLETED)
            return (work if work.done() else heart).result()
        finally:
            work.cancel()
            heart.cancel()
            await asyncio.gather(work, heart, return_exceptions=True)

    async def _beat(self) -> StopReason:
        while True:
            await asyncio.sleep(workers.HEARTBEAT_SECONDS)
            await self.database.write(workers.beat, self.plan.settings.pace)

    async def _crawl(self) -> StopReason:
        await self._reload()
        options = self.plan.settings.options
        if self.job.action in ("crawl", "resume") and self.use.routes.engines:
            engines = routes.search_urls(self.use.routes, options)
            await search_for_leads(
                self.database, self.plan, engines, self.use.jina, self.use.direct, self.job.on_event
            )
        if options["workers"] or options["ray"]:
            from crawler.cluster import supervise

            reason = await supervise(self.job, self.database)
        else:
            reason = await self._work()
        assert self.plan.stored
        is_last = self.job.action != "work" or await self._is_last_worker()
        if is_last and (count := await self.database.write(rewrites.settle)):
            self.job.on_event(
                Notice(f"A notice seems to stand in for {count:,} of the pages. Their passages are kept")
            )
        if self.plan.stored.refreshing:
            if is_last:
                await self.database.write(steering.end_refresh, self.plan.rules(refreshing=False))
        elif reason in ("exhausted", "max_pages") and (
            why := await self.database.read(listing.why_nothing_read)
        ):
            raise RunError(f"no seed could be read. {why}")
        return reason

    async def _work(self) -> StopReason:
        while self.plan.stored and not self.plan.stored.has_urls and not await self._is_last_worker():
            await asyncio.sleep(_POLL_SECONDS)  # another worker is still searching for where to start
            await self._reload()
        while (reason := await (await self._worker()).run()) is None:
            await self._reload()
        return reason

    async def _is_last_worker(self) -> bool:
        return await self.database.read(Transaction.live_workers) == [self.database.worker]

    async def _reload(self) -> None:
        self.plan = Plan.of(self.job, await self.database.read(steering.charter), self.database.name)
        self.account.max_tokens = self.plan.settings.budget.max_tokens

    async def _worker(self) -> Worker:
        plan, settings, database, models = self.plan, self.plan.settings, self.database, self.use.models
        assert plan.stored
        rules = plan.rules(refreshing=plan.stored.refreshing)
        frontier = Frontier(database, rules, plan.budget, settings.pace)
        setbacks = Setbacks(await frontier.answering_origins(), self.use.direct.reachable, self.job.on_event)
        visitor = Visitor(
            plan.questions,
            settings,
            self.use,
            setbacks,
            self.logins,
            stored_robots=frontier.robots,
            mask=rules.ranker.mask,
            sitemaps_read=await database.read(steering.count_indexes, "sitemap"),
        )
        reporter = await self._reporter()

        async def after_commit(committed: Sequence[Committed], offer: Offer) -> None:
            if cleared := setbacks.take_cleared():
                await database.write(steering.pardon, rules, cleared)
            if walled := setbacks.refusals.take_walled():
                await database.write(losses.fail_after_all, walled)
            if reporter:
                await reporter.tell(committed, offer)

        judge = None
        if models and not plan.stored.refreshing:
            judge = Judge(plan.questions, rules.ranker, models, Shortlist(database, rules))
        return Worker(
            frontier,
            visitor,
            judge,
            after_commit,
            max_claims=settings.pace.claims,
            revision=plan.stored.revision,
            poll_seconds=_SHARED_POLL_SECONDS if database.backend.shared else _POLL_SECONDS,
        )

    async def _reporter(self) -> Reporter | None:
        if self.job.on_event is ignore:
            return None
        passages = await self.database.read(queries.count_passages)
        return Reporter(self.job.on_event, self.database, self.use.routes.scorer, passages)

    async def _describe(self, reason: StopReason) -> str:
        assert self.plan.stored
        found = await self.database.read(queries.count_passages)
        obstacle = await self.database.write(losses.record_obstacle, out_of_time=reason == "max_minutes")
        return stopping.describe(
            reason,
            self.plan.settings.budget,
            obstacle,
            found_any=found > 0,
            refresh=self.plan.stored.refreshing,
        )

    async def _leave_quickly(self, reason: StopReason, detail: str) -> None:
        """If the database is the trouble, the next run takes our leases back instead."""
        with suppress(StorageError, TimeoutError):
            async with asyncio.timeout(_LEAVING_SECONDS):
                await self.database.write(workers.leave, self.plan.settings.pace, reason, detail)
