"""SearXNG, a metasearch engine that users run themselves."""

from datetime import UTC, date, datetime
from urllib.parse import urlencode

from crawler.discovery.base import Hit
from crawler.discovery.keywords import web_queries_for
from crawler.discovery.payloads import label
from crawler.discovery.web_search.base import Search, hits_in
from crawler.services.client import Service
from policies.errors import OutageError, ServiceError, UsageError

_RANGE_DAYS = {"day": 0, "month": 27, "year": 364}  # the oldest `since` that each surely covers
_ADVICE = {
    403: "add `json` to `search.formats` in its settings.yml",
    429: "its limiter allows few JSON requests, so turn that off or run an instance of your own",
}

queries = web_queries_for


async def ask(search: Search, query: str) -> list[Hit]:
    if not search.url:
        raise UsageError("SearXNG has no public address; name your instance with --search-url")
    fields = {"q": query, "format": "json", **_time_range(search.since)}
    endpoint = search.url.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"
    service = Service("searxng", "SearXNG", f"{endpoint}?{urlencode(fields)}", advice=_ADVICE)
    is_last = query == queries(search.question)[-1]  # one of its engines is nearly always down
    match (await search.client.request(service)).json:
        case {"results": [], "unresponsive_engines": [[name, reason], *_]} if is_last:
            raise OutageError(
                f"{service} found nothing, and its engine {label(name)} failed: {label(reason)}"
            )
        case {"results": list(results)}:
            return hits_in(results, search.url, snippet="content", dated="publishedDate")
    raise ServiceError(f"{service} sent no list of results; check --search-url")


def _time_range(since: date | None) -> dict[str, str]:
    """Return the field for the narrowest range that hides nothing from `since` on."""
    for name, days in _RANGE_DAYS.items():
        if since and (datetime.now(UTC).date() - since).days <= days:
            return {"time_range": name}
    return {}
