"""Jina Search."""

from crawler.discovery.base import Hit
from crawler.discovery.keywords import web_queries_for
from crawler.discovery.web_search.base import Search, hits_in
from crawler.services.jina import JinaClient
from policies import urls
from policies.errors import ServiceError

HOSTED_URL = "https://s.jina.ai/"

_TOKENS = 10_000  # the price of ten results
_HEADERS = {"X-Respond-With": "no-content"}  # or it would read, and bill, every page that it finds

queries = web_queries_for


async def ask(search: Search, query: str) -> list[Hit]:
    url, jina = search.url or HOSTED_URL, JinaClient(search.client, search.key)
    reply = await jina.post("search", url, {"q": query}, ceiling=_TOKENS, headers=_HEADERS)
    if reply.status == 422 and reply.message.startswith("No search results"):
        return []
    if reply.status != 200 or not isinstance(reply.json.get("data"), list):
        raise ServiceError(f"Jina Search at {urls.redact(url)} sent no list of results ({reply.summary})")
    return hits_in(reply.json["data"], url, snippet="description", dated="date")
