"""Opening what a run works with: connections, the fetcher of its route, its parser and its models."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from crawler.config.options import Options
from crawler.engine import providers as engine_providers
from crawler.engine.job import Job
from crawler.engine.providers import Providers
from crawler.extract.pool import ParserPool
from crawler.fetch.base import Fetcher, Fetchers
from crawler.fetch.browser.fetcher import BrowserFetcher
from crawler.fetch.http.client import HttpFetcher
from crawler.fetch.http.network import Network
from crawler.fetch.jina_reader import ReaderFetcher
from crawler.models import Models
from crawler.services.client import ServiceClient
from crawler.services.jina import JinaClient
from crawler.services.openai import ChatModel
from crawler.services.quota import Quota
from policies.errors import UsageError


@dataclass(frozen=True)
class Resources:
    """All that a run has opened. The run hands each stage the parts that it needs."""

    providers: Providers
    network: Network
    fetchers: Fetchers
    browser: BrowserFetcher | None  # the page fetcher, if that may render
    parser: ParserPool
    services: ServiceClient
    keys: Mapping[str, str] = field(repr=False)  # by provider, those that this run may send
    models: Models | None
    chat_model: ChatModel | None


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
    """Choose the providers, and open them. Under `auto`, the user's `own_text` reaches no outside service."""
    seeds, secrets = [*job.named_in_questions, *job.seeds], job.secrets
    async with AsyncExitStack() as stack:
        network = Network(engine_providers.user_agent(options), options["concurrency"])
        http = HttpFetcher(await stack.enter_async_context(network), secrets.headers, [*stored_seeds, *seeds])
        private = own_text or (
            "jina" in secrets.keys and await engine_providers.is_private(seeds, secrets, network)
        )
        must_search = not (seeds or stored or own_text)
        chosen = engine_providers.choose(
            options, job.given, stored, secrets, private=private, must_search=must_search, seeds=seeds
        )
        services = ServiceClient(network.api_session, quota, job.on_event)
        keys = engine_providers.permitted_keys(chosen, options, job.given, secrets)
        chat_model = engine_providers.chat_model(options, services, keys.get("llm", ""))
        jina = JinaClient(services, keys.get("jina"))
        chosen, models = await engine_providers.load_models(
            chosen, options, services, keys, job.scorer, job.on_event
        )
        if models:
            stack.push_async_callback(models.close)
        parser = ParserPool()
        stack.push_async_callback(parser.close)
        page_fetcher: Fetcher = http
        browser = None
        if job.fetcher:
            page_fetcher = job.fetcher
        elif chosen.reader == "jina":
            page_fetcher = ReaderFetcher(jina, options["reader_url"], http)
        elif options["render"] != "never":
            page_fetcher = browser = BrowserFetcher(http, parser, options, job.on_event)
            stack.push_async_callback(browser.close)
        if options["render"] == "always" and not own_text and not (browser and await browser.is_available()):
            raise UsageError(
                "--render always needs direct fetching, and not Jina Reader or a fetcher of your own"
            )
        fetchers = Fetchers(page=page_fetcher, file=job.fetcher or http)
        yield Resources(chosen, network, fetchers, browser, parser, services, keys, models, chat_model)
