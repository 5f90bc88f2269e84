"""Search engines, for a crawl that has no seed or wants more."""

from collections.abc import Awaitable, Callable
from datetime import UTC, date, datetime
from functools import partial
from typing import Any, Literal
from urllib.parse import urlencode

import aiohttp

from crawler.discovery.addresses import web_url
from crawler.discovery.endpoints import MAX_RESULTS, MEDIAWIKI, mediawiki_stem
from crawler.discovery.keywords import by_rank, queries_for
from crawler.discovery.leads import Lead
from crawler.discovery.payloads import evidence, json_value, label, objects_in
from crawler.jina import JinaClient
from policies import urls
from policies.errors import OutageError, PageError, ServiceError, UsageError
from policies.lexical import query_for

Engine = Literal["jina", "searxng", "wikipedia"]

JINA_SEARCH_URL = "https://s.jina.ai/"
JINA_SEARCH_TOKENS = 10_000  # the price of ten results
TIMEOUT_SECONDS = 30.0
MAX_REPLY_BYTES = 5_000_000

_SEARXNG_RANGE_DAYS = {"day": 0, "month": 27, "year": 364}  # the oldest `since` that each surely covers
_SEARXNG_ADVICE = {
    403: "add `json` to `search.formats` in its settings.yml",
    429: "its limiter allows few JSON requests, so turn that off or run an instance of your own",
}
_WIKIPEDIA_ADVICE = {403: "it wants a --user-agent that says who you are", 429: "try again in a minute"}


async def search(
    engine: Engine,
    question: str,
    *,
    jina: JinaClient,
    session: aiohttp.ClientSession,
    url: str | None = None,
    since: date | None = None,
    until: date | None = None,
) -> list[Lead]:
    """An engine's results, best first, for the fullest of the question's queries that has any.

    `url` replaces the engine's address. Raises `ServiceError` if the engine refuses, and its subclass
    `OutageError` if it may answer later.
    """
    if not (queries := queries_for(question)):
        return []
    language = query_for(question).language
    ask: Callable[[str], Awaitable[list[Lead]]]
    if engine == "jina":
        ask = partial(_ask_jina, jina, url or JINA_SEARCH_URL, language)
    elif engine == "wikipedia":
        ask = partial(_ask_wikipedia, session, url or f"https://{language}.wikipedia.org")
    elif url:
        ask = partial(_ask_searxng, session, url, language, since, queries[-1])
    else:
        raise UsageError("SearXNG has no public address; name your instance with --search-url")
    for loosenings, query in enumerate(queries):
        if results := await ask(query):
            results.sort(key=lambda lead: _is_later(lead, until))
            return by_rank(results[:MAX_RESULTS], question, loosenings)
    return []


async def _ask_jina(jina: JinaClient, url: str, language: str, query: str) -> list[Lead]:
    body = {"q": query, "hl": "zh-cn" if language == "zh" else language}
    headers = {"X-Respond-With": "no-content"}  # or it would read, and bill, every page that it finds
    reply = await jina.post("search", url, body, ceiling=JINA_SEARCH_TOKENS, headers=headers)
    if reply.status == 422 and reply.message.startswith("No search results"):
        return []
    if reply.status != 200 or not isinstance(reply.json.get("data"), list):
        said = label(reply.message) or "no list of results"
        raise ServiceError(f"Jina Search at {urls.redact(url)} answered HTTP {reply.status}: {said}")
    return _leads(reply.json["data"], url, snippet="description", dated="date")


async def _ask_searxng(
    session: aiohttp.ClientSession, url: str, language: str, since: date | None, loosest: str, query: str
) -> list[Lead]:
    """One of its engines is nearly always down, so that is blamed only once the loosest query fails."""
    name = f"SearXNG at {urls.redact(url)}"
    fields = {"q": query, "format": "json", "language": language, **_time_range(since)}
    endpoint = url.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"
    body = await _get(session, f"{endpoint}?{urlencode(fields)}", name, _SEARXNG_ADVICE)
    try:
        reply = json_value(body)
    except PageError as error:
        raise ServiceError(f"{name}: {error}; check --search-url") from None
    match reply:
        case {"results": [], "unresponsive_engines": [[engine, reason], *_]} if query == loosest:
            raise OutageError(f"{name} found nothing, and its engine {label(engine)} failed: {label(reason)}")
        case {"results": list(results)}:
            return _leads(results, url, snippet="content", dated="publishedDate")
    raise ServiceError(f"{name} sent no list of results; check --search-url")


async def _ask_wikipedia(session: aiohttp.ClientSession, url: str, query: str) -> list[Lead]:
    name = f"Wikipedia at {urls.redact(url)}"
    api_url = url if url.partition("?")[0].endswith(".php") else url.rstrip("/") + "/w/api.php"
    body = await _get(session, MEDIAWIKI.request(mediawiki_stem(api_url), query), name, _WIKIPEDIA_ADVICE)
    try:
        return MEDIAWIKI.results(urls.typed(api_url)[0], body)
    except PageError as error:
        raise ServiceError(f"{name}: {error}") from None


async def _get(session: aiohttp.ClientSession, url: str, name: str, advice: dict[int, str]) -> bytes:
    """The body of a successful reply. Redirects are refused: nobody has vetted where they lead."""
    timeout = aiohttp.ClientTimeout(total=TIMEOUT_SECONDS)
    body = bytearray()
    try:
        async with session.get(url, timeout=timeout, allow_redirects=False) as response:
            if (status := response.status) != 200:
                passing = status == 429 or status >= 500
                way_out = advice.get(status, "try again later" if passing else "check --search-url")
                raise (OutageError if passing else ServiceError)(f"{name} answered HTTP {status}; {way_out}")
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise ServiceError(f"{name} sent more than {MAX_REPLY_BYTES:,} bytes; check --search-url")
    except TimeoutError:
        raise OutageError(f"{name} gave no reply within {TIMEOUT_SECONDS:g} s") from None
    except aiohttp.ClientSSLError:
        raise ServiceError(
            f"{name} has no certificate that we trust; SSL_CERT_FILE names a CA file"
        ) from None
    except aiohttp.ClientError:  # its text may quote a proxy's password
        raise OutageError(f"{name} cannot be reached; check the network, or give a seed URL") from None
    return bytes(body)


def _leads(results: list[Any], url: str, *, snippet: str, dated: str) -> list[Lead]:
    return [
        Lead(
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


def _is_later(lead: Lead, until: date | None) -> bool:
    """No engine takes an end date. A result dated after it goes last, and its page has the last word."""
    return bool(until and lead.date and lead.date.value > until.isoformat())
