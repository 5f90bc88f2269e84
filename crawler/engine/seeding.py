"""Asking search engines where to start, once for each engine and question."""

from crawler.discovery.web_search import search_web
from crawler.discovery.web_search.base import Search
from crawler.engine import candidates
from crawler.engine.providers import search_urls
from crawler.engine.resources import Resources
from crawler.engine.setup import Plan
from crawler.events import Listener, Notice
from policies.errors import BudgetError, OutageError, RunError, ServiceError
from policies.urls.networks import AddressSpace
from storage import state
from storage.db.database import Database
from storage.frontier import inspection


async def queue_search_hits(database: Database, plan: Plan, resources: Resources, on_event: Listener) -> None:
    """Queue the hits of every search not yet made. Raises `RunError` if the crawl then has no URL."""
    assert plan.stored
    wanted, rules = plan.settings.preferences, plan.rules(refreshing=False)
    seeds = await database.read(inspection.seeds)
    failure: RunError | None = None
    for engine, url in search_urls(resources.providers, plan.settings.options).items():
        # An engine of the user's own may list pages beside it; a public one may not point inward.
        space = (await resources.network.address_space_of(url) if url else None) or AddressSpace.PUBLIC
        key = resources.keys.get(engine, "")
        for question in plan.questions:
            if [engine, question] in plan.stored.searches:
                continue
            search = Search(question, resources.services, url, key, seeds, wanted.since, wanted.until)
            try:
                hits = await search_web(engine, search)
            except (ServiceError, BudgetError) as error:
                if failure:
                    on_event(Notice(f"Search failed: {failure}"))
                failure = error
                break
            on_event(Notice(f"Searched {engine} for {question!r}: {len(hits)} found"))
            if hits:
                links = candidates.from_hits(hits, space)
                await database.write(state.add_search_results, rules, engine, question, links)

    current = await database.read(state.load_state)
    if current and not current.has_urls:
        if isinstance(failure, OutageError):
            raise OutageError(f"{failure}. With a seed URL, a crawl needs no search")
        raise failure or RunError(
            "the search found nothing to start from. Try fewer or other words, another engine with "
            "--search, or give the URL of a site that may know the answer"
        )
    if failure:
        on_event(Notice(f"Going on without that search: {failure}"))
