"""Search engines, for a crawl that has no seed or wants more."""

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from datetime import UTC, date, datetime
from functools import partial
from itertools import chain, zip_longest
from typing import Any, Literal
from urllib.parse import urlencode

from crawler.discovery.base import Hit, web_url
from crawler.discovery.keywords import by_rank, queries_for, web_queries_for
from crawler.discovery.payloads import evidence, label, objects_in
from crawler.discovery.site_search.endpoints import MAX_RESULTS, MEDIAWIKI, mediawiki_leads, mediawiki_stem
from crawler.services.client import Service, ServiceClient
from crawler.services.jina import JinaClient
from policies import urls
from policies.errors import OutageError, PageError, ServiceError, UsageError
from policies.text.query import query_for

Engine = Literal["jina", "searxng", "wikipedia"]

JINA_SEARCH_URL = "https://s.jina.ai/"
JINA_SEARCH_TOKENS = 10_000  # the price of ten results
WIKIPEDIA_URL = "https://{language}.wikipedia.org"

_WIKIPEDIA_HOST = re.compile(r"(?!www\.)([a-z-]+)\.(?:m\.)?wikipedia\.org")
_SEARXNG_RANGE_DAYS = {"day": 0, "month": 27, "year": 364}  # the oldest `since` that each surely covers
_SEARXNG_ADVICE = {
    403: "add `json` to `search.formats` in its settings.yml",
    429: "its limiter allows few JSON requests, so turn that off or run an instance of your own",
}
_WIKIPEDIA_ADVICE = dict.fromkeys(
    (403, 429), "it wants to know who is asking, so give your e-mail address with --contact or FORAGE_CONTACT"
)


async def search(
    engine: Engine,
    question: str,
    *,
    jina: JinaClient,
    url: str | None = None,
    seeds: Sequence[str] = (),
    since: date | None = None,
    until: date | None = None,
) -> list[Hit]:
    """An engine's results, best first, for the fullest of the question's queries that has any.

    `url` replaces the engine's address. Raises `ServiceError` if the engine refuses, and its subclass
    `OutageError` if it may answer later.
    """
    if not queries_for(question):
        return []
    queries = queries_for(question) if engine == "wikipedia" else web_queries_for(question)
    ask: Callable[[str], Awaitable[list[Hit]]]
    if engine == "jina":
        ask = partial(_ask_jina, jina, url or JINA_SEARCH_URL)
    elif engine == "wikipedia":
        # The language of a few words is only a guess, so the largest edition is asked as well.
        languages = wikipedia_editions(seeds) or dict.fromkeys([query_for(question).language, "en"])
        wikis = [url] if url else [WIKIPEDIA_URL.format(language=language) for language in languages]
        ask = partial(_ask_wikis, jina.client, wikis)
    elif url:
        ask = partial(_ask_searxng, jina.client, url, since, queries[-1])
    else:
        raise UsageError("SearXNG has no public address; name your instance with --search-url")
    for loosenings, query in enumerate(queries):
        if results := await ask(query):
            results.sort(key=lambda lead: _is_later(lead, until))
            return by_rank(results[:MAX_RESULTS], question, loosenings)
    return []


def wikipedia_editions(seeds: Iterable[str]) -> list[str]:
    """The language codes of the seeds that are on Wikipedia."""
    hosts = (_WIKIPEDIA_HOST.fullmatch(urls.hostname(seed)) for seed in seeds)
    return list(dict.fromkeys(host[1] for host in hosts if host))


async def _ask_jina(jina: JinaClient, url: str, query: str) -> list[Hit]:
    headers = {"X-Respond-With": "no-content"}  # or it would read, and bill, every page that it finds
    reply = await jina.post("search", url, {"q": query}, ceiling=JINA_SEARCH_TOKENS, headers=headers)
    if reply.status == 422 and reply.message.startswith("No search results"):
        return []
    if reply.status != 200 or not isinstance(reply.json.get("data"), list):
        raise ServiceError(f"Jina Search at {urls.redact(url)} sent no list of results ({reply.summary})")
    return _leads(reply.json["data"], url, snippet="description", dated="date")


async def _ask_searxng(
    client: ServiceClient, url: str, since: date | None, loosest: str, query: str
) -> list[Hit]:
    """One of its engines is nearly always down, so that is blamed only once the loosest query fails."""
    fields = {"q": query, "format": "json", **_time_range(since)}
    endpoint = url.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"
    service = Service("searxng", "SearXNG", f"{endpoint}?{urlencode(fields)}", advice=_SEARXNG_ADVICE)
    match (await client.request(service)).json:
        case {"results": [], "unresponsive_engines": [[engine, reason], *_]} if query == loosest:
            raise OutageError(
                f"{service} found nothing, and its engine {label(engine)} failed: {label(reason)}"
            )
        case {"results": list(results)}:
            return _leads(results, url, snippet="content", dated="publishedDate")
    raise ServiceError(f"{service} sent no list of results; check --search-url")


async def _ask_wikis(client: ServiceClient, wikis: Sequence[str], query: str) -> list[Hit]:
    """The results of several wikis, taken in turns. A failure is raised only if nothing is found."""
    found, failures = [], []
    for wiki in wikis:
        try:
            found.append(await _ask_wiki(client, wiki, query))
        except ServiceError as error:
            failures.append(error)
    if failures and not any(found):
        raise failures[0]
    return [lead for lead in chain(*zip_longest(*found)) if lead]


async def _ask_wiki(client: ServiceClient, url: str, query: str) -> list[Hit]:
    api_url = url if url.partition("?")[0].endswith(".php") else url.rstrip("/") + "/w/api.php"
    request = MEDIAWIKI.request(mediawiki_stem(api_url), query)
    service = Service("wikipedia", "Wikipedia", request, advice=_WIKIPEDIA_ADVICE)
    try:
        return mediawiki_leads(urls.typed(api_url)[0], (await client.request(service)).json)
    except PageError as error:
        raise ServiceError(f"{service}: {error}") from None


def _leads(results: list[Any], url: str, *, snippet: str, dated: str) -> list[Hit]:
    return [
        Hit(
            found,
            label(hit.get("title")),
            label(hit.get(snippet)),
            evidence(hit.get(dated), "search", "either"),
        )
        for hit in objects_in(results)
        if (found := web_url(hit.get("url"), url))
    ]


def _time_range(since: date | None) -> dict[str, str]:
    """SearXNG's narrowest range that hides nothing from `since` on."""
    if since:
        for name, days in _SEARXNG_RANGE_DAYS.items():
            if (datetime.now(UTC).date() - since).days <= days:
                return {"time_range": name}
    return {}


def _is_later(lead: Hit, until: date | None) -> bool:
    """No engine takes an end date. A result dated after it goes last, and its page has the last word."""
    return bool(until and lead.date and lead.date.value > until.isoformat())
