"""Asking search engines where to start, and asking them and sites' own searches again with other words."""

from collections.abc import Sequence

from crawler.discovery.keywords import queries_for
from crawler.discovery.site_search import endpoint, kinds_of
from crawler.discovery.site_search.base import Source
from crawler.discovery.web_search import search_web
from crawler.discovery.web_search.base import Search
from crawler.engine import candidates
from crawler.engine.providers import search_urls
from crawler.engine.resources import Resources
from crawler.engine.setup import Plan
from crawler.events import Listener, Notice
from policies import urls
from policies.errors import BudgetError, OutageError, RunError, ServiceError
from policies.ranking.candidate import Candidate
from policies.urls.networks import AddressSpace
from storage import state
from storage.db.database import Database
from storage.frontier import inspection

_SITES = "sites"  # stands for sites' own searches, where an engine's name is stored
_MAX_SITES_ASKED_AGAIN = 3


class Searcher:
    """Makes each search once in a crawl, and queues its hits."""

    def __init__(self, database: Database, plan: Plan, resources: Resources, on_event: Listener) -> None:
        self._database, self._plan, self._resources, self._on_event = database, plan, resources, on_event
        self._policy = plan.rules(refreshing=False)
        self._engines = search_urls(resources.providers, plan.settings.options)

    async def start(self) -> None:
        """Put each question to each engine. Raises `RunError` if the crawl then has no URL."""
        _, failures = await self._ask_engines(self._plan.questions)
        current = await self._database.read(state.load_state)
        fatal = failures.pop() if failures and current and not current.has_urls else None
        self._report(failures)
        if isinstance(fatal, OutageError):
            raise OutageError(f"{fatal}. With a seed URL, a crawl needs no search")
        if current and not current.has_urls:
            raise fatal or RunError(
                "the search found nothing to start from. Try fewer or other words, another engine with "
                "--search, or give the URL of a site that may know the answer"
            )

    async def again(self, queries: Sequence[str]) -> int:
        """Put queries to the engines and to the site searches in use, and return how many URLs are new."""
        added, failures = await self._ask_engines(queries)
        self._report(failures)
        return added + await self._ask_sites(queries)

    async def has_any(self) -> bool:
        """Tell whether there is an engine or a site's search to ask."""
        return bool(self._engines or await self._site_searches())

    async def _ask_engines(self, queries: Sequence[str]) -> tuple[int, list[RunError]]:
        """Return the number of new URLs, and the error of each engine that failed. It is not asked again."""
        added, failures = 0, list[RunError]()
        for engine in list(self._engines):
            try:
                for query in queries:
                    added += await self._ask_engine(engine, query)
            except (ServiceError, BudgetError) as error:
                failures.append(error)
                del self._engines[engine]
        return added, failures

    async def _ask_engine(self, engine: str, query: str) -> int:
        if await self._database.read(state.has_searched, engine, query):
            return 0
        resources, url, wanted = self._resources, self._engines[engine], self._plan.settings.preferences
        key, seeds = resources.keys.get(engine, ""), await self._database.read(inspection.seeds)
        hits = await search_web(
            engine, Search(query, resources.services, url, key, seeds, wanted.since, wanted.until)
        )
        self._on_event(Notice(f"Searched {engine} for {query!r}: {len(hits)} found"))
        if not hits and query in self._plan.questions:  # not recorded, so that the next run asks again
            return 0
        # An engine of the user's own may list pages beside it; a public one may not point inward.
        space = (await resources.network.address_space_of(url) if url else None) or AddressSpace.PUBLIC
        links = candidates.from_hits(hits, space)
        return await self._database.write(state.add_search_results, self._policy, engine, query, links)

    async def _ask_sites(self, queries: Sequence[str]) -> int:
        """Queue a request to each site's search for each query, and return how many are new."""
        added, searches = 0, await self._site_searches()
        for query in queries:
            links = [
                link._replace(url=endpoint.url(endpoint.stem_of(link.url), words), attempts=0)
                for link in searches
                for words in queries_for(query)[:1]
            ]
            if links:
                added += await self._database.write(
                    state.add_search_results, self._policy, _SITES, query, links
                )
        return added

    async def _site_searches(self) -> list[Candidate]:
        """Return an earlier request to each of the first few sites whose own search has answered."""
        answered = await self._database.read(inspection.read_indexes, kinds_of(Source.ENDPOINT))
        by_site = {urls.key(link.url).origin: link for link in reversed(answered) if not link.hops}
        return list(reversed(by_site.values()))[:_MAX_SITES_ASKED_AGAIN]

    def _report(self, failures: Sequence[RunError]) -> None:
        for failure in failures:
            self._on_event(Notice(f"Going on without that search: {failure}"))
