"""Asking search engines where to start, once for each engine and question."""

from collections.abc import Mapping
from typing import cast

from crawler.discovery.web_search import Engine, search
from crawler.engine import candidates
from crawler.engine.setup import Plan
from crawler.events import Listener, Notice
from crawler.fetch.http.client import DirectFetcher
from crawler.services.jina import JinaClient
from policies.errors import BudgetError, OutageError, RunError, ServiceError
from policies.urls.networks import AddressSpace
from storage import state
from storage.db.database import Database


async def search_for_leads(
    database: Database,
    plan: Plan,
    engines: Mapping[str, str | None],
    jina: JinaClient,
    direct: DirectFetcher,
    on_event: Listener,
) -> None:
    """Queue the results of every search not yet made. `engines` maps each to its address, or to None."""
    assert plan.stored
    wanted, rules = plan.settings.preferences, plan.rules(refreshing=False)
    seeds = await database.read(state.seeds)
    failure: RunError | None = None
    for engine, url in engines.items():
        # An engine of the user's own may list pages beside it; a public one may not point inward.
        realm = (await direct.realm_of(url) if url else None) or AddressSpace.PUBLIC
        for question in plan.questions:
            if [engine, question] in plan.stored.searches:
                continue
            try:
                leads = await search(
                    cast(Engine, engine),
                    question,
                    jina=jina,
                    url=url,
                    seeds=seeds,
                    since=wanted.since,
                    until=wanted.until,
                )
            except (ServiceError, BudgetError) as error:
                if failure:
                    on_event(Notice(f"Search failed: {failure}"))
                failure = error
                break
            on_event(Notice(f"Searched {engine} for {question!r}: {len(leads)} found"))
            if leads:
                links = candidates.from_leads(leads, realm)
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
