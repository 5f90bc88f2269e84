"""Fetching through Jina Reader, whose own failures must be told from the site's."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from crawler.extract.dates import metadata_evidence
from crawler.extract.html.head import as_title
from crawler.extract.html.page import read_html
from crawler.extract.markdown import read_markdown
from crawler.fetch.base import Request, Response
from crawler.fetch.http.client import HttpFetcher
from crawler.page import HeadLink, Page
from crawler.services.client import Reply
from crawler.services.jina import JinaClient
from policies import urls
from policies.dates.evidence import Evidence
from policies.errors import BudgetError, Fault, OutageError, PageError, ServiceError
from policies.text import credentials
from policies.text.strings import storable

HOSTED_URL = "https://r.jina.ai/"
MAX_PAGE_TOKENS = 50_000

_LAST_CEILINGS = (12_000, 3_000, 1_000, 500)  # to spend the end of a budget on pages that fit in it
_UNTRIMMED_TOKENS = 1_000  # room for what Reader bills beside the text that it trims
_OPTIONS = {"X-Base": "final", "X-Retain-Images": "none", "X-Timeout": "15"}  # 20 s would wait for idleness
_TARGET_ERROR = re.compile(r"^Target URL returned error (\d{3})", re.M)
_NO_SUCH_HOST = re.compile(r"could not be resolved|ERR_NAME_NOT_RESOLVED|ERR_CERT_")
_LASTING = re.compile(
    r"Failed to interpret|content type|too.many.redirects|too large|empty file|meaningful content|No content",
    re.I,
)
_BEFORE_URL = re.compile(r",(?=https?://|(?:mailto|javascript|tel|data):\S)", re.I)
_ADDRESS = re.compile(r"https?://\S+")


class ReaderFetcher:
    """Gets pages as Markdown from the Reader at `url`, which follows redirects itself."""

    def __init__(self, jina: JinaClient, url: str | None, http: HttpFetcher) -> None:
        self._jina, self._url, self._http = jina, url or HOSTED_URL, http

    async def __call__(self, request: Request, /) -> Response:
        if credentials.holds_secret(request.url):  # which Reader must not see
            return await self._http(request)
        try:
            return await self._get(request)
        except OutageError as error:  # one page that Reader cannot serve looks just the same
            await asyncio.sleep(request.delay_seconds)
            if not await self._is_up(request.url):
                raise
            fault = Fault.UNFIT if request.is_retry else Fault.BUSY  # the outage may only just have ended
            raise PageError(fault, f"{error}, for this page alone") from None

    async def _get(self, request: Request) -> Response:
        guard = self._http.network.guard
        space = await guard.vet(urls.hostname(request.url), request.linked_from)
        options = {"X-With-Links-Summary": "all"}
        if any(name.lower() == "cache-control" and "no-cache" in it for name, it in request.headers.items()):
            options["X-No-Cache"] = "true"
        data = await self._ask(request.url, options)
        final_url = urls.resolve(str(data.get("url") or request.url), request.url)
        if final_url is None:
            raise PageError(Fault.UNFIT, "Jina Reader ended up on something that is not a web address")
        if urls.key(final_url).origin != urls.key(request.url).origin:
            space = await guard.vet(urls.hostname(final_url), space)
        status = _target_status(data)
        if status < 400 and not (data.get("content") or data.get("links")):
            raise PageError(Fault.UNFIT, "Jina Reader found the page empty")
        return Response(
            final_url,
            status=status,
            address_space=space,
            relayed=True,
            parse=partial(read_data, data, final_url),
            more_dates=partial(self._date_evidence, final_url, request.delay_seconds),
        )

    async def _date_evidence(self, url: str, delay_seconds: float) -> Sequence[Evidence]:
        """Return the dates in a page's markup, which Markdown loses, or none if that fails.

        This pays for the page again. Reader keeps the HTML for an hour, so the site is rarely asked.
        """
        if credentials.holds_secret(url):
            return []
        await asyncio.sleep(delay_seconds)
        with suppress(PageError, BudgetError, OutageError):  # a date is not worth losing the passages for
            data = await self._ask(url, {"X-Respond-With": "html"})
            if _target_status(data) < 400:
                return (await asyncio.to_thread(read_html, str(data.get("html") or ""), url)).date_evidence
        return []

    async def _is_up(self, url: str) -> bool:
        """Tell whether Reader gets anywhere with the robots.txt beside a page that it could not serve."""
        options = {"X-Max-Tokens": str(_LAST_CEILINGS[-1]), "X-No-Cache": "true"}
        try:
            reply = await self._post(urls.key(url).origin + "/robots.txt", options, _LAST_CEILINGS[-1])
        except OutageError:
            return False
        return reply.status < 400 or reply.json.get("name") == "BudgetExceededError"

    async def _ask(self, url: str, options: Mapping[str, str]) -> dict[str, Any]:
        trim = {"X-Max-Tokens": str(MAX_PAGE_TOKENS - _UNTRIMMED_TOKENS)}
        try:
            reply = await self._post(url, {**options, **trim}, MAX_PAGE_TOKENS)
        except BudgetError:
            if (cheap := await self._post_within_budget(url, options)) is None:
                raise
            reply = cheap
        if reply.status >= 400:
            raise _refusal(reply)
        data = reply.json.get("data")
        if not isinstance(data, dict):
            raise ServiceError(f"{urls.redact(self._url)} does not answer as Jina Reader does")
        return data

    async def _post_within_budget(self, url: str, options: Mapping[str, str]) -> Reply | None:
        """Ask for the whole page, if what is left pays for it. A larger budget may follow, so none is cut."""
        for ceiling in _LAST_CEILINGS:
            try:
                reply = await self._post(url, options, ceiling)
            except BudgetError:
                continue
            return None if reply.json.get("name") == "BudgetExceededError" else reply
        return None

    async def _post(self, url: str, options: Mapping[str, str], ceiling: int) -> Reply:
        headers = {**_OPTIONS, **options, "X-Token-Budget": str(ceiling)}
        return await self._jina.post("reader", self._url, {"url": url}, ceiling=ceiling, headers=headers)


def _target_status(data: Mapping[str, Any]) -> int:
    """Return what the site answered. Reader reports a failure there as a success with a warning."""
    warning = str(data.get("warning") or "")
    status = data.get("httpStatus")
    if not isinstance(status, int):
        status = int(error[1]) if (error := _TARGET_ERROR.search(warning)) else 200
    if "CAPTCHA" in warning and status not in (404, 410, 429) and not _links_to_own_site(data):
        raise PageError(Fault.WALL, "bot check")
    return status if status >= 400 else 200


def _links_to_own_site(data: Mapping[str, Any]) -> bool:
    """Tell a short page that merely loads a CAPTCHA script from a bot check, which leads nowhere."""
    page = urls.without_fragment(str(data.get("url") or ""))
    site = "/".join(page.split("/")[:3]) + "/"
    links = (urls.without_fragment(url) for _, url in link_pairs(data.get("links")))
    return any(link.startswith(site) and link != page for link in links)


def _refusal(reply: Reply) -> PageError | ServiceError:
    name, option = reply.json.get("name"), reply.json.get("path", "url")
    if name == "ParamValidationError" and option != "url":  # it would fail every page alike
        return ServiceError(f"Jina Reader does not accept our {option} option; try --reader direct")
    said = _ADDRESS.sub("the page", reply.message)[:200]  # no word in a URL may pass for a cause
    if "Abuse detected" in said:  # what this one page did in Reader's browser
        return PageError(Fault.UNFIT, f"Jina Reader: {said}")
    if reply.status == 451 or name in ("AbuseAlleviationError", "SecurityCompromiseError"):
        return PageError(Fault.HOST_CLOSED, f"Jina Reader refuses this host; try --reader direct ({said})")
    if _NO_SUCH_HOST.search(said):
        fault = Fault.HOST_CLOSED
    elif name == "AssertionFailureError" and not _LASTING.search(said):
        fault = Fault.BUSY
    else:
        fault = Fault.UNFIT
    return PageError(fault, f"Jina Reader: {said or f'HTTP {reply.status}'}")


def read_data(data: Mapping[str, Any], url: str) -> Page:
    """Read the page that Reader found at `url`."""
    metadata = {name: _text(value) for name, value in _mapping(data.get("metadata")).items()}
    page = read_markdown(
        _text(data.get("content")),
        url,
        title=_text(data.get("title")),
        links=list(link_pairs(data.get("links"))),
        language=metadata.get("lang", ""),
        evidence=metadata_evidence(metadata, _text(data.get("publishedTime"))),
    )
    head_links = list(_head_links(_mapping(data.get("external")), url))
    return replace(page, generator=as_title(metadata.get("generator", "")), head_links=head_links)


def link_pairs(summary: object) -> Iterator[tuple[str, str]]:
    """Yield (text, URL) from a list of pairs, from {number: "text,URL"}, or from {text: URL}."""
    if isinstance(summary, list):
        for pair in summary:
            if isinstance(pair, list) and len(pair) == 2:
                yield _text(pair[0]), _text(pair[1])
        return
    entries = _mapping(summary)
    numbered = all(name.isdecimal() for name in entries)
    for name, value in entries.items():
        halves = _BEFORE_URL.split(_text(value), maxsplit=1) if numbered else []
        if len(halves) == 2:
            yield halves[0], halves[1]
        elif _text(value).startswith(("http://", "https://")):
            yield _text(name), _text(value)


def _head_links(external: Mapping[str, Any], url: str) -> Iterator[HeadLink]:
    for rel, targets in external.items():
        for href, attributes in _mapping(targets).items():
            if target := urls.resolve(_text(href), url):
                yield HeadLink(_text(rel).lower(), target, _text(_mapping(attributes).get("type")).lower())


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    """Return a JSON value as text. It may hold half a character, as when Reader trims a page."""
    return storable(value) if isinstance(value, str) else ""
