"""Opening what a run works with: connections, the fetcher of its route, its parser and its models."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from crawler import routes
from crawler.account import Account
from crawler.fetching.direct import DirectFetcher
from crawler.fetching.messages import Fetcher
from crawler.fetching.reader import ReaderFetcher
from crawler.jina import JinaClient
from crawler.job import Job
from crawler.models import Models
from crawler.parsing import Parser
from crawler.routes import Routes


@dataclass(frozen=True)
class Equipment:
    routes: Routes
    direct: DirectFetcher
    jina: JinaClient
    models: Models | None
    fetch_file: Fetcher  # gives a site's own bytes, as robots.txt and indexes need
    reader: ReaderFetcher | None
    parser: Parser

    @property
    def fetch_page(self) -> Fetcher:
        return self.reader or self.fetch_file


@asynccontextmanager
async def equip(
    job: Job,
    options: Mapping[str, Any],
    account: Account,
    *,
    stored: Routes | None = None,
    stored_seeds: Sequence[str] = (),
    own_text: bool = False,
) -> AsyncIterator[Equipment]:
    """The user's `own_text` is private, like a private seed: under `auto` it reaches no outside service."""
    seeds, secrets = [*job.named_in_questions, *job.seeds], job.secrets
    async with AsyncExitStack() as resources:
        direct = DirectFetcher(
            routes.user_agent(options),
            secrets.headers,
            seeds=[*stored_seeds, *seeds],
            concurrency=options["concurrency"],
        )
        await resources.enter_async_context(direct)
        private = own_text or (bool(secrets.key) and await routes.is_private(seeds, secrets, direct))
        must_search = not (seeds or stored or own_text)
        chosen = routes.choose(
            options, job.given, stored, secrets, private=private, must_search=must_search, seeds=seeds
        )
        jina = JinaClient(direct.api_session, secrets.key if chosen.keyed else None, account, job.on_event)
        chosen, models = await routes.load_models(chosen, options, jina, job.scorer, job.on_event)
        if models:
            resources.push_async_callback(models.close)
        through_reader = chosen.reader == "jina" and not job.fetcher
        reader = ReaderFetcher(jina, options["reader_url"], direct) if through_reader else None
        parser = Parser()
        resources.push_async_callback(parser.close)
        yield Equipment(chosen, direct, jina, models, job.fetcher or direct, reader, parser)
