"""One run of a crawl: it opens the resources, sets the crawl up, works until it is over, and closes them."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from crawler import routes, stored
from crawler.events import Notice, Progress, ignore
from crawler.fetching.direct import DirectFetcher
from crawler.fetching.reader import ReaderFetcher
from crawler.jina import JinaClient
from crawler.job import Job
from crawler.judging import Judge
from crawler.models import Models
from crawler.plan import Plan, enact
from crawler.routes import Routes
from crawler.searching import search_for_leads
from crawler.setbacks import Setbacks
from crawler.settings import SERVICE_URLS
from crawler.stored import Result
from crawler.visit import Equipment, Visitor
from crawler.worker import Worker
from policies import stopping
from policies.errors import ForageError, RunError, StorageError
from storage import queries, steering, workers
from storage.claiming import Offer
from storage.database import Database, connect
from storage.frontier import Committed, Frontier
from storage.records import StopReason
from storage.schema import Stage
from storage.spending import SharedAccount

_POLL_SECONDS = 1.0
_SHARED_POLL_SECONDS = 0.1  # other workers free hosts and add links without telling us
_LEAVING_SECONDS = 3.0


async def run(job: Job) -> Result:
    async with connect(job.db, "create" if job.action == "crawl" else "write") as database:
        await _Run(job, database).run()
        return await database.read(stored.result, job.db, database.name, refreshed=job.action == "refresh")


class _Run:
    plan: Plan
    routes: Routes
    direct: DirectFetcher
    jina: JinaClient
    models: Models | None

    def __init__(self, job: Job, database: Database) -> None:
        self.job, self.database = job, database
        self.account = SharedAccount(database)
        self._passages = 0

    async def run(self) -> None:
        async with AsyncExitStack() as resources:
            await self._equip(resources)
            if self.job.action != "work":
                for text in await self.database.write(enact, self.job, self.plan, self.routes):
                    self.job.on_event(Notice(text))
                self.job = replace(self.job, given=self._own_options())
            await self.database.write(workers.join, self.plan.settings.pace)
            try:
                reason = await self._with_heartbeat()
            except asyncio.CancelledError:
                await self._leave_quickly("interrupted", stopping.INTERRUPTED)
                raise
            except Exception as error:
                await self._leave_quickly(
                    "error", str(error) if isinstance(error, ForageError) else "a fault"
                )
                raise
            detail = await self._describe(reason)
            await self.database.write(workers.leave, self.plan.settings.pace, reason, detail)

    async def _equip(self, resources: AsyncExitStack) -> None:
        job = self.job
        self.plan = Plan.of(job, await self.database.read(steering.charter), self.database.name)
        options, before = self.plan.settings.options, self.plan.stored_routes
        seeds = [*job.named_in_questions, *job.seeds]
        self.direct = await resources.enter_async_context(
            DirectFetcher(options["user_agent"], job.secrets.headers, seeds=seeds)
        )
        private = bool(job.secrets.key) and await routes.is_private(seeds, job.secrets, self.direct)
        has_seeds = bool(seeds or (self.plan.stored and self.plan.stored.has_urls))
        chosen = routes.choose(options, job.given, before, job.secrets, private=private, has_seeds=has_seeds)
        routes.search_urls(chosen, options)
        self.jina = JinaClient(
            self.direct.api_session, job.secrets.key if chosen.keyed else None, self.account
        )
        self.routes, self.models = await routes.load_models(
            chosen, options, self.jina, job.scorer, job.on_event
        )
        if self.models:
            resources.push_async_callback(self.models.close)
        if self.routes.uses_jina:
            job.on_event(
                Notice(f"Using Jina, for at most {options['max_tokens']:,} tokens in all (--max-tokens)")
            )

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
        if self.job.action in ("crawl", "resume") and self.routes.engines:
            engines = routes.search_urls(self.routes, options)
            await search_for_leads(
                self.database, self.plan, engines, self.jina, self.direct, self.job.on_event
            )
        if options["workers"] or options["ray"]:
            from crawler.cluster import supervise

            reason = await supervise(self.job, self.database)
        else:
            while (reason := await (await self._worker()).run()) is None:
                await self._reload()
        assert self.plan.stored
        if self.plan.stored.refreshing:
            await self.database.write(steering.end_refresh, self.plan.rules(refreshing=False))
        elif reason in ("exhausted", "max_pages") and (
            why := await self.database.read(queries.why_nothing_read)
        ):
            raise RunError(f"no seed could be read. {why}")
        return reason

    async def _reload(self) -> None:
        self.plan = Plan.of(self.job, await self.database.read(steering.charter), self.database.name)
        self.account.max_tokens = self.plan.settings.budget.max_tokens

    async def _worker(self) -> Worker:
        plan, settings, job = self.plan, self.plan.settings, self.job
        assert plan.stored
        budget, rules = settings.budget, plan.rules(refreshing=plan.stored.refreshing)
        if (
            plan.stored.refreshing and budget.max_minutes
        ):  # a refresh has its own time, as it has its own pages
            budget = replace(budget, max_minutes=budget.max_minutes + plan.stored.seconds / 60)
        frontier = Frontier(self.database, rules, budget, settings.pace)
        reader = self.routes.reader == "jina" and ReaderFetcher(
            self.jina, settings.options["reader_url"], self.direct
        )
        setbacks = Setbacks(await frontier.answering_origins(), self.direct.reachable, job.on_event)
        equipment = Equipment(
            self.direct,
            job.fetcher or reader or self.direct,
            self.models,
            setbacks,
            frontier.robots,
            rules.ranker.mask,
        )
        if job.on_event is not ignore:
            self._passages = await self.database.read(queries.count_passages)
        judges = self.models and rules.ranker.weights.link.reranker and not plan.stored.refreshing
        return Worker(
            frontier,
            Visitor(plan.questions, settings, equipment),
            Judge(plan.questions, rules.ranker, self.models, frontier) if self.models and judges else None,
            self._tell,
            concurrency=settings.pace.concurrency,
            revision=plan.stored.revision,
            poll_seconds=_SHARED_POLL_SECONDS if self.database.backend.shared else _POLL_SECONDS,
        )

    async def _tell(self, committed: Sequence[Committed], offer: Offer) -> None:
        if self.job.on_event is ignore:
            return
        for each in committed:
            outcome, new = each.outcome, len(each.novelty.passages)
            if outcome.claim.for_robots and outcome.stage is Stage.QUEUED:
                continue
            self._passages += new
            found = f"{new} passage{'s' * (new != 1)}" if new else "nothing new" if outcome.passages else None
            said = found or outcome.reason or ("unchanged" if outcome.claim.known else "nothing relevant")
            url = outcome.claim.link.url
            self.job.on_event(Progress(url, said, offer.spent, offer.max_pages, self._passages, offer.tokens))
        places = {
            (each.outcome.claim.url_id, passage.question_id, passage.start)
            for each in committed
            for passage in each.novelty.passages
        }
        if places:
            for passage in await self.database.read(queries.passages_at, self.routes.scorer, places):
                self.job.on_event(passage)

    async def _describe(self, reason: StopReason) -> str:
        assert self.plan.stored
        found = await self.database.read(queries.count_passages)
        return stopping.describe(
            reason, self.plan.settings.budget, found_any=found > 0, refresh=self.plan.stored.refreshing
        )

    async def _leave_quickly(self, reason: StopReason, detail: str) -> None:
        """If the database is the trouble, the next run takes our leases back instead."""
        with suppress(StorageError, TimeoutError):
            async with asyncio.timeout(_LEAVING_SECONDS):
                await self.database.write(workers.leave, self.plan.settings.pace, reason, detail)
