"""One tab: it shows a document that was already fetched, waits for its text, and returns the HTML."""

import asyncio
import time
from base64 import b64decode, b64encode
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.client import responses
from importlib.resources import files
from typing import Any, NamedTuple, Self

from playwright.async_api import Browser, CDPSession, Error, Page, WebSocketRoute
from w3lib.encoding import html_to_unicode

from crawler.fetch.base import Response
from crawler.fetch.browser.relay import CACHE_SECONDS, Relay
from crawler.fetch.http.bodies import MAX_PAGE_BYTES
from policies import rendering, urls
from policies.errors import Fault, ForageError, PageError

SETTLE_SECONDS = 10.0  # for text that keeps changing, or a request that never ends
HANG_SECONDS = 10.0  # how much longer than it should a tab may take to answer
EXTEND_SECONDS = 40.0
MAX_EXTENSIONS = 30  # presses of "Load more", or scrolls to the end

_MAX_FAILED_ROUTINGS = 2
_QUIET_MS = 100
_WEBSOCKET_QUIET_MS = 1000  # nothing tells when a server will next send something
_TIMER_MS = 3000
_SCRIPT = (files(__package__) / "page.js").read_text(encoding="utf-8")
# A sandboxed document can submit no form, open no window or dialog, and start no download.
_POLICY = (
    "sandbox allow-scripts allow-same-origin; "
    "img-src 'none'; media-src 'none'; font-src 'none'; frame-src 'none'; object-src 'none'"
)
_RELAYED_TYPES = frozenset({"Script", "XHR", "Fetch", "Preflight", "Other"})  # a worker's script is "Other"
_REUSABLE = {"cache-control": f"max-age={CACHE_SECONDS}"}  # so that Chromium keeps a script compiled
_WIRE_HEADERS = frozenset({"content-encoding", "content-length", "transfer-encoding", "alt-svc", "link"})


class StaleTabError(Exception):
    """The page before this one has left the tab unusable."""


class Rendering(NamedTuple):
    """What a page came to: its HTML, or the URL that its scripts went on to."""

    html: str = ""
    moved_to: str | None = None


@dataclass
class _Visit:
    """The state of the page that a tab is showing."""

    document: Response
    relay: Relay
    is_served: bool = True  # the document; any request for one is then the page's own navigation
    moved_to: str | None = None
    requests: int = 0
    fetches: set[asyncio.Task[None]] = field(default_factory=set)
    websockets: set[asyncio.Task[None]] = field(default_factory=set)


class Tab:
    """A tab in a context of its own. Every request of its page stops here, and is answered or refused."""

    def __init__(self, page: Page, session: CDPSession, origin: str) -> None:
        self._page, self._session = page, session
        self._visit: _Visit | None = None
        self._tasks: set[asyncio.Task[None]] = set()  # that refuse requests made between two visits
        self.origin = origin
        self.pages_shown = 0
        self._app: bytes | None = None  # the document that is running
        self._failed_routings = 0  # in a row

    @classmethod
    async def open(cls, browser: Browser, origin: str, user_agent: str) -> Self:
        context = await browser.new_context(
            user_agent=user_agent, service_workers="block", accept_downloads=False
        )
        page = await context.new_page()
        page.set_default_timeout(0)
        tab = cls(page, session := await context.new_cdp_session(page), origin)
        await page.add_init_script(_SCRIPT)
        await page.route_web_socket(lambda url: True, tab._on_websocket)
        # Playwright's own routing would hide redirects from us, and let any page read across origins.
        session.on("Fetch.requestPaused", tab._on_request)
        await session.send("Fetch.enable")
        return tab

    async def close(self) -> None:
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self._page.context.close(), HANG_SECONDS)

    async def render(self, document: Response, relay: Relay, *, expects_text: bool) -> Rendering:
        """Run a document's scripts. A hang raises `TimeoutError`, and a crash Playwright's `Error`."""
        visit = self._visit = _Visit(document, relay)
        self.pages_shown += 1
        try:
            length = await self._route(visit, expects_text) or await self._load(visit, expects_text)
            if visit.moved_to:
                return Rendering(moved_to=visit.moved_to)
            await self._extend(visit, length)
            html = await self._call("html", MAX_PAGE_BYTES + 1)
        finally:
            self._visit = None
            for task in (*visit.fetches, *visit.websockets):
                task.cancel()
        if not isinstance(html, str) or len(html) > MAX_PAGE_BYTES:
            raise PageError(
                Fault.UNFIT, f"larger than the limit of {MAX_PAGE_BYTES // 2**20} MB once rendered"
            )
        return Rendering(html)

    async def _route(self, visit: _Visit, expects_text: bool) -> int:
        """If the document is the app that is running, let its router show the URL, which is half the work.

        Return the text's length, or 0 if there is any doubt that the last page has wholly gone.
        """
        if visit.document.body != self._app or self._failed_routings >= _MAX_FAILED_ROUTINGS:
            return 0
        try:
            await self._call("route", visit.document.url)
            length = await self._settle(visit, expects_text=expects_text)
            is_sound = not visit.moved_to and await self._call("isReplaced")
        except (Error, TimeoutError):
            raise StaleTabError from None
        self._failed_routings = 0 if is_sound else self._failed_routings + 1
        return length if is_sound else 0

    async def _load(self, visit: _Visit, expects_text: bool) -> int:
        """Load the document afresh, and return the length of its text once that has settled."""
        url, self._app = visit.document.url, visit.document.body
        visit.is_served, visit.moved_to, visit.relay.failure = False, None, None
        try:
            async with asyncio.timeout(HANG_SECONDS):
                if self.pages_shown > 1 and "#" in url:  # a plain navigation might only change the fragment
                    await self._call("rename", url)
                    await self._page.reload(wait_until="commit")
                else:
                    await self._page.goto(url, wait_until="commit")
        except (Error, TimeoutError):
            raise StaleTabError from None
        return await self._settle(visit, expects_text=expects_text)

    async def _call(self, function: str, argument: object = None, seconds: float = 0.0) -> Any:
        """Call a function of page.js that takes about so many seconds."""
        async with asyncio.timeout(seconds + HANG_SECONDS):
            return await self._page.evaluate(f"argument => forage.{function}(argument)", argument)

    async def _settle(self, visit: _Visit, *, expects_text: bool = False) -> int:
        """Wait until no request is under way and the text stands still. Return the text's length."""
        deadline = time.monotonic() + SETTLE_SECONDS
        while True:
            if visit.fetches:
                await asyncio.wait(visit.fetches, timeout=max(deadline - time.monotonic(), 0))
            before = (visit.requests, len(visit.websockets))
            seconds_left = max(deadline - time.monotonic(), 0)
            limits = {
                "quietMs": _WEBSOCKET_QUIET_MS if visit.websockets else _QUIET_MS,
                "timerMs": _TIMER_MS,
                "maxMs": 1000 * seconds_left,
                "expectsText": expects_text,
            }
            length: int = await self._call("settle", limits, seconds_left)
            is_quiet = not visit.fetches and before == (visit.requests, len(visit.websockets))
            if is_quiet or visit.moved_to or time.monotonic() >= deadline:
                return length

    async def _extend(self, visit: _Visit, length: int) -> None:
        """Have a listing load more for as long as it grows, within bounds and at the host's pace."""
        deadline, delay_seconds = time.monotonic() + EXTEND_SECONDS, visit.relay.delay_seconds
        for _ in range(MAX_EXTENSIONS):
            if not await self._call("extend"):
                return
            before, length = length, await self._settle(visit)
            if length == before or time.monotonic() + delay_seconds >= deadline:
                return
            await asyncio.sleep(delay_seconds)

    def _on_request(self, event: dict[str, Any]) -> None:
        _spawn(self._answer(event, self._visit), self._visit.fetches if self._visit else self._tasks)

    def _on_websocket(self, route: WebSocketRoute) -> None:
        if self._visit:
            _spawn(self._visit.relay.connect(route), self._visit.websockets)

    async def _answer(self, event: dict[str, Any], visit: _Visit | None) -> None:
        response = await self._response_to(event["request"], event["resourceType"], visit) if visit else None
        answer: dict[str, Any] = {"requestId": event["requestId"]}
        if response is None:
            await self._session.send("Fetch.failRequest", answer | {"errorReason": "Aborted"})
            return
        answer["responseCode"], answer["responsePhrase"] = (
            response.status,
            responses.get(response.status, "Unknown"),
        )
        answer["responseHeaders"] = [{"name": name, "value": it} for name, it in response.headers.items()]
        await self._session.send("Fetch.fulfillRequest", answer | {"body": b64encode(response.body).decode()})

    async def _response_to(self, request: dict[str, Any], kind: str, visit: _Visit) -> Response | None:
        url = request["url"]
        if kind == "Document":
            return _navigation(request, visit)
        if kind == "Stylesheet":  # an empty one, since some apps stop when a style sheet fails
            return Response(
                url, headers={"content-type": "text/css", "access-control-allow-origin": "*", **_REUSABLE}
            )
        if kind not in _RELAYED_TYPES or request["headers"].get("Accept") == "text/event-stream":
            return None
        visit.requests += 1
        body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
        is_script = kind == "Script"
        response = await visit.relay.fetch(
            url, request["method"], request["headers"], body or None, is_script=is_script
        )
        if response is None:
            return None
        headers = {name: value for name, value in response.headers.items() if name not in _WIRE_HEADERS}
        if is_script and rendering.is_shared(response.status, response.headers, is_script=True):
            headers |= _REUSABLE
        return replace(response, headers=headers)


def _navigation(request: Mapping[str, Any], visit: _Visit) -> Response | None:
    """Serve the document once. Any later navigation is not made, but noted as a redirect."""
    if not visit.is_served:
        visit.is_served = True
        content_type = visit.document.headers.get("content-type", "text/html")
        if html_to_unicode(content_type, visit.document.body)[0] == "utf-8":  # Chromium never guesses it
            content_type = content_type.partition(";")[0] + "; charset=utf-8"
        return replace(
            visit.document, headers={"content-type": content_type, "content-security-policy": _POLICY}
        )
    target = urls.resolve(request["url"] + request.get("urlFragment", ""), visit.document.url)
    if request["method"] == "GET" and target and urls.key(target) != urls.key(visit.document.url):
        visit.moved_to = target
    return None


def _spawn(work: Coroutine[Any, Any, None], tasks: set[asyncio.Task[None]]) -> None:
    """Start a task that is in `tasks` while it runs. It may fail as its page goes away, which is no fault."""

    def finish(task: asyncio.Task[None]) -> None:
        tasks.discard(task)
        with suppress(Error, ForageError, asyncio.CancelledError):
            task.result()

    tasks.add(task := asyncio.create_task(work))
    task.add_done_callback(finish)
