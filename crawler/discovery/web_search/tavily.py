"""Tavily, a web search that works with a key, or without one at a low rate."""

from crawler.discovery.base import MAX_HITS, Hit
from crawler.discovery.keywords import web_queries_for
from crawler.discovery.web_search.base import Search, hits_in
from crawler.services.client import Key, Service
from policies.errors import ServiceError

HOSTED_URL = "https://api.tavily.com/search"

_PLAN_LIMITS = dict.fromkeys((403, 432, 433), "the plan of the key in TAVILY_API_KEY allows no more")
_KEYLESS_LIMITS = dict.fromkeys((403, 429, 432, 433), "few searches are free of a key, so set TAVILY_API_KEY")

queries = web_queries_for


async def ask(search: Search, query: str) -> list[Hit]:
    """Make a basic search, which costs one credit. It is given no dates, lest it drop undated pages."""
    url = (search.url or HOSTED_URL).rstrip("/").removesuffix("/search") + "/search"
    advice = _PLAN_LIMITS if search.key else _KEYLESS_LIMITS
    service = Service("tavily", "Tavily", url, Key("TAVILY_API_KEY", search.key), advice=advice)
    headers = {"X-Client-Source": "forage"} | ({} if search.key else {"X-Tavily-Access-Mode": "keyless"})
    body = {"query": query, "search_depth": "basic", "max_results": MAX_HITS}
    reply = await search.client.request(service, body, headers=headers)
    if reply.status != 200 or not isinstance(reply.json.get("results"), list):
        raise ServiceError(f"{service} sent no list of results ({reply.summary})")
    return hits_in(reply.json["results"], url, snippet="content", dated="published_date")
