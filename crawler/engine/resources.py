"""Opening what a run works with: connections, the fetcher of its route, its parser and its models."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from crawler.config.options import Options
from crawler.engine import providers as engine_providers
from crawler.engine.job import Job
from crawler.engine.parser_pool import ParserPool
from crawler.engine.providers import Providers
from crawler.fetch.base import Fetcher
from crawler.fetch.http.client import DirectFetcher
from crawler.fetch.jina_reader import ReaderFetcher
from crawler.models import Models
from crawler.services.client import ServiceClient
from crawler.services.jina import JinaClient
from crawler.services.quota import Quota


@dataclass(frozen=True)
class Resources:
    providers: Providers
    direct: DirectFetcher
    services: ServiceClient
    keys: Mapping[str, str] = field(repr=False)  # by provider, those that this run may send
    models: Models | None
    fetch_file: Fetcher  # gives a site's own bytes, as robots.txt and indexes need
    reader: ReaderFetcher | None
    parser: ParserPool

    @property
    def fetch_page(self) -> Fetcher:
        return self.reader or self.fetch_file


@asynccontextmanager
async def open_resources(
    job: Job,
    options: Options,
    quota: Quota,
    *,
    stored: Providers | None = None,
    stored_seeds: Sequence[str] = (),
    own_text: bool = False,
) -> AsyncIterator[Resources]:
    """The user's `own_text` is private, like a private seed: under `auto` it reaches no outside service."""
    seeds, secrets = [*job.named_in_questions, *job.seeds], job.secrets
    async with AsyncExitStack() as stack:
        direct = DirectFetcher(
            engine_providers.user_agent(options),
            secrets.headers,
            seeds=[*stored_seeds, *seeds],
            concurrency=options["concurrency"],
        )
        await stack.enter_async_context(direct)
        private = own_text or (
            bool(secrets.key) and await engine_providers.is_private(seeds, secrets, direct)
        )
        must_search = not (seeds or stored or own_text)
        chosen = engine_providers.choose(
            options, job.given, stored, secrets, private=private, must_search=must_search, seeds=seeds
        )
        services = ServiceClient(direct.api_session, quota, job.on_event)
        keys = {"jina": secrets.key} if secrets.key and chosen.keyed else {}
        jina = JinaClient(services, keys.get("jina"))
        chosen, models = await engine_providers.load_models(chosen, options, jina, job.scorer, job.on_event)
        if models:
            stack.push_async_callback(models.close)
        through_reader = chosen.reader == "jina" and not job.fetcher
        reader = ReaderFetcher(jina, options["reader_url"], direct) if through_reader else None
        parser = ParserPool()
        stack.push_async_callback(parser.close)
        yield Resources(chosen, direct, services, keys, models, job.fetcher or direct, reader, parser)
