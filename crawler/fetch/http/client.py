"""Fetching from the site itself: one request, with no redirect followed."""

import logging
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import cast
from urllib.parse import quote

import aiohttp
from cachetools import LRUCache
from yarl import URL

from crawler.fetch.base import Request, Response
from crawler.fetch.http import bodies
from crawler.fetch.http.auth import HostHeaders
from crawler.fetch.http.connections import LimitedConnector, WatchedRequest
from crawler.fetch.http.network import CONNECT_SECONDS, Endpoint, Network
from crawler.fetch.http.ssrf import enforce
from crawler.services import failures
from policies.urls.networks import AddressSpace

DEADLINE_SECONDS = 60.0

_ACCEPT = {"Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
_NOT_TEXT = re.compile("[\0-\x08\n-\x1f\x7f\udc80-\udcff]+")  # surrogates stand for bytes that are not UTF-8

# With no handler, Python would print aiohttp's remarks on each malformed cookie.
logging.getLogger("aiohttp.internal").addHandler(logging.NullHandler())


class HttpFetcher:
    """Gets URLs over HTTP, and keeps the cookies that sites set for as long as it lives.

    `headers` go to the hosts that they are listed under; `seeds` tell which of those the user
    chose to reach over plain http.
    """

    def __init__(
        self, network: Network, headers: Mapping[str, Mapping[str, str]] = {}, seeds: Iterable[str] = ()
    ) -> None:
        self.network = network
        self._host_headers = HostHeaders(headers, seeds)
        self._cookies = aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # "unsafe": hosts named by address
        self._sessions: dict[tuple[AddressSpace | None, bool], aiohttp.ClientSession] = {}
        self._sloppy: LRUCache[URL, bool] = LRUCache(4096)  # origins whose replies need mending

    async def __call__(self, request: Request, /) -> Response:
        endpoint = self.network.endpoint(request.url)
        try:
            try:
                return await self._get(request, endpoint)
            except aiohttp.ClientResponseError as error:
                if endpoint.origin in self._sloppy or isinstance(error, aiohttp.ClientHttpProxyError):
                    raise
                self._sloppy[endpoint.origin] = True
                return await self._get(request, endpoint)
        except failures.NETWORK_ERRORS as error:
            raise failures.explain(error, DEADLINE_SECONDS) from None

    async def _get(self, request: Request, endpoint: Endpoint) -> Response:
        guard, proxies, linked_from = self.network.guard, self.network.proxies, request.linked_from
        space = await guard.vet(endpoint.hostname, linked_from) if endpoint.proxy else None
        if endpoint.literal:  # aiohttp asks no resolver about these
            enforce(linked_from, guard.classify(endpoint.literal))
        session = self._session(
            None if endpoint.proxy else linked_from, lenient=endpoint.origin in self._sloppy
        )
        exchange = _Exchange(request.on_sent)
        async with session.get(
            _exactly(request.url),
            headers={
                **_ACCEPT,
                **self._host_headers.for_request(endpoint.origin, linked_from),
                **request.headers,
            },
            allow_redirects=False,
            middlewares=(exchange, proxies.send) if endpoint.proxy else (exchange,),
        ) as reply:
            body = await _body(reply, request.first_bytes)
        space = space or (guard.classify(exchange.peer) if exchange.peer else AddressSpace.PUBLIC)
        return Response(request.url, body, reply.status, _storable(reply.headers), space)

    def _session(self, linked_from: AddressSpace | None, *, lenient: bool) -> aiohttp.ClientSession:
        """Return the session of an address space, so that no link reuses a connection it could not open."""
        if (linked_from, lenient) not in self._sessions:
            self._sessions[linked_from, lenient] = self.network.open_session(
                linked_from,
                _lenient_connector() if lenient else LimitedConnector,
                cookie_jar=self._cookies,
                request_class=WatchedRequest,
                auto_decompress=False,
                timeout=aiohttp.ClientTimeout(total=DEADLINE_SECONDS, sock_connect=CONNECT_SECONDS),
            )
        return self._sessions[linked_from, lenient]


@dataclass(slots=True)
class _Exchange:
    """An aiohttp middleware for one request, which notes when it leaves and which address gets it."""

    on_sent: Callable[[], None]
    peer: str | None = None
    is_reused: bool = False

    async def __call__(
        self, request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        cast(WatchedRequest, request).on_connect = self._note_connection
        try:
            return await handler(request)
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError) as error:
            if self.is_reused:  # the server had closed it while idle, and aiohttp rightly asks again
                raise
            raise failures.explain(error, DEADLINE_SECONDS) from None

    def _note_connection(self, peer: str | None, is_reused: bool) -> None:
        self.peer, self.is_reused = peer, is_reused
        self.on_sent()


def _lenient_connector() -> type[LimitedConnector]:
    """Load the one module that leans on aiohttp's internals. Should they go, sloppy replies just fail."""
    try:
        from crawler.fetch.http.lenient import LenientConnector
    except ImportError:
        return LimitedConnector
    return LenientConnector


def _exactly(url: str) -> URL:
    """Return the URL in a form that aiohttp sends unchanged."""
    page = url.partition("#")[0]
    parsed = URL(page, encoded=True)
    if page.endswith("?") and not parsed.raw_query_string:  # yarl would drop the mark
        return parsed.with_path(parsed.raw_path + "?", encoded=True)
    return parsed


async def _body(reply: aiohttp.ClientResponse, first_bytes: int | None) -> bytes:
    if not 200 <= reply.status < 300:  # the status says it all, even if the body is broken or endless
        return b""
    if first_bytes is None:
        return await bodies.read_body(reply)
    return await bodies.read_start(reply, first_bytes)


def _storable(headers: Mapping[str, str]) -> dict[str, str]:
    """Return headers by lower-case name, without cookies, and with raw bytes escaped as browsers do."""
    lowered = {
        name.lower(): value if value.isprintable() else _NOT_TEXT.sub(_escape, value)
        for name, value in headers.items()
    }
    lowered.pop("set-cookie", None)
    return lowered


def _escape(run: re.Match[str]) -> str:
    return quote(run[0], errors="surrogateescape")
