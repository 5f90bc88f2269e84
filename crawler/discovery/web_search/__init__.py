"""Search engines, for a crawl that has no seed or wants more. To add one, list its module in `ENGINES`."""

from collections.abc import Mapping

from crawler.discovery.base import MAX_HITS, Hit
from crawler.discovery.keywords import by_rank
from crawler.discovery.web_search import jina, searxng, tavily, wikipedia
from crawler.discovery.web_search.base import Engine, Search

ENGINES: Mapping[str, Engine] = {"jina": jina, "searxng": searxng, "tavily": tavily, "wikipedia": wikipedia}


async def search_web(engine: str, search: Search) -> list[Hit]:
    """Return an engine's results, best first, for the fullest of the question's queries that has any.

    No engine is given an end date, so a result dated after it goes last, and its page has the last word.
    """
    until = search.until.isoformat() if search.until else None
    for loosenings, query in enumerate(ENGINES[engine].queries(search.question)):
        if hits := await ENGINES[engine].ask(search, query):
            hits.sort(key=lambda hit: bool(until and hit.date and hit.date.value > until))
            return by_rank(hits[:MAX_HITS], search.question, loosenings)
    return []
