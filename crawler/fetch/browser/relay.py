"""Making a rendered page's requests for it, under the same rules as the crawl's own."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import aiohttp
from cachetools import TTLCache

from crawler.fetch.base import Request, Response
from crawler.fetch.http.bodies import MAX_PAGE_BYTES
from crawler.fetch.http.client import HttpFetcher
from crawler.fetch.status import raise_for_status
from crawler.services.failures import NETWORK_ERRORS
from policies import rendering, urls
from policies.errors import Fault, PageError
from policies.urls.networks import AddressSpace

if TYPE_CHECKING:
    from playwright.async_api import WebSocketRoute

MAX_REQUESTS = 300  # of one page
MAX_BYTES = 2 * MAX_PAGE_BYTES  # of all that one page loads
CACHE_SECONDS = 600

_CACHE_BYTES = 32 * 2**20
_NOT_PASSED_ON = ("user-agent", "accept-encoding", "host", "content-length", "connection", "sec-", "if-")


class Subresources:
    """Gets scripts and data for all the pages of a run, and keeps those that pages share."""

    def __init__(self, http: HttpFetcher, host_concurrency: int) -> None:
        self._http, self._anonymous = http, HttpFetcher(http.network)
        self._host_concurrency = host_concurrency
        self._slots: TTLCache[str, asyncio.Semaphore] = TTLCache(1024, CACHE_SECONDS)
        self.cache: TTLCache[tuple[str, AddressSpace | None, HttpFetcher], Response] = TTLCache(
            _CACHE_BYTES, CACHE_SECONDS, getsizeof=lambda response: len(response.body) + 1024
        )

    def client(self, page_url: str, url: str) -> HttpFetcher:
        """Return the client for a page's request. A stranger's page must not borrow the user's login."""
        page_host = urls.hostname(page_url)
        is_trusted = page_host == urls.hostname(url) or self._http.has_headers_for(page_host)
        return self._http if is_trusted else self._anonymous

    def slot(self, url: str) -> asyncio.Semaphore:
        """Return the semaphore that keeps requests to this URL's host within `--host-concurrency`."""
        return self._slots.setdefault(urls.key(url).origin, asyncio.Semaphore(self._host_concurrency))


class Relay:
    """Serves the requests of one page. Each passes the gate and the SSRF guard as a link on it would."""

    def __init__(self, subresources: Subresources, request: Request, document: Response) -> None:
        self._subresources, self._page, self._linked_from = subresources, request, document.address_space
        self._asked: list[str] = []
        self._bytes_left = MAX_BYTES
        self.delay_seconds = request.delay_seconds
        self.failure: PageError | None = None  # the likeliest cause, should the page stay empty

    async def fetch(
        self, url: str, method: str, headers: Mapping[str, str], body: bytes | None, *, is_script: bool
    ) -> Response | None:
        """Return the reply to a request that the page makes, or None if it is refused or fails."""
        response = None
        try:
            if not rendering.only_reads(method, body):
                raise PageError(Fault.FORBIDDEN, f"a {method} request may change the site, and is not sent")
            response = await self._fetch(url, method, headers, body, is_script)
            raise_for_status(response)
        except PageError as error:
            self._note_failure(url, error)
        return response

    async def connect(self, route: "WebSocketRoute") -> None:
        """Pass a WebSocket's messages both ways, until either end closes it or the page is done."""
        outgoing: asyncio.Queue[str | bytes] = asyncio.Queue()
        route.on_message(outgoing.put_nowait)
        with suppress(PageError, *NETWORK_ERRORS):
            origin = {"Origin": urls.key(self._page.url).origin}
            request = await self._admitted("http" + route.url.removeprefix("ws"), origin)
            client = self._subresources.client(self._page.url, request.url)
            async with await client.websocket(request, route.protocols) as socket:
                sending = asyncio.create_task(_send_all(outgoing, socket))
                try:
                    async for message in socket:
                        if message.type is not aiohttp.WSMsgType.ERROR:
                            self._spend(len(message.data))
                            route.send(message.data)
                finally:
                    sending.cancel()
        await route.close()

    async def _fetch(
        self, url: str, method: str, headers: Mapping[str, str], body: bytes | None, is_script: bool
    ) -> Response:
        may_share = method == "GET" and url not in self._asked  # a page that asks again expects news
        request = await self._admitted(url, headers)
        client, cache = self._subresources.client(self._page.url, request.url), self._subresources.cache
        key = (request.url, request.linked_from, client)
        if may_share and (cached := cache.get(key)):
            return cached
        async with self._subresources.slot(request.url):
            self._spend(0)
            response = await client(request, method=method, body=body)
        self._spend(len(response.body))
        if may_share and rendering.is_shared(response.status, response.headers, is_script=is_script):
            with suppress(ValueError):  # it is larger than the cache
                cache[key] = response
        return response

    async def _admitted(self, url: str, headers: Mapping[str, str]) -> Request:
        self._asked.append(url)
        if len(self._asked) > MAX_REQUESTS:
            raise PageError(Fault.UNFIT, f"its scripts make more than {MAX_REQUESTS} requests")
        if (target := urls.resolve(url, self._page.url)) is None:
            raise PageError(Fault.UNFIT, "not a web address")
        passed_on = {name: it for name, it in headers.items() if not name.lower().startswith(_NOT_PASSED_ON)}
        request = Request(target, passed_on, self._linked_from, first_bytes=MAX_PAGE_BYTES + 1)
        await self._page.admit(request)
        return request

    def _note_failure(self, url: str, error: PageError) -> None:
        """Keep the first failure, unless the page's own host is failing, which is worth another try."""
        is_own = url.startswith(urls.key(self._page.url).origin + "/")
        reason = f"a request of its scripts failed: {error}"
        if is_own and error.fault in (Fault.BUSY, Fault.UNREACHABLE):
            self.failure = PageError(Fault.BUSY, reason, error.retry_after_seconds)
        elif error.fault is not Fault.GONE:
            self.failure = self.failure or PageError(Fault.UNFIT, reason, code=error.code)

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if size > MAX_PAGE_BYTES or self._bytes_left < 0:
            raise PageError(Fault.UNFIT, "its scripts load more than the limit on size")


async def _send_all(outgoing: asyncio.Queue[str | bytes], socket: aiohttp.ClientWebSocketResponse) -> None:
    with suppress(*NETWORK_ERRORS):
        while True:
            message = await outgoing.get()
            await (socket.send_str(message) if isinstance(message, str) else socket.send_bytes(message))
