"""Fetching from the site itself: one request, with no redirect followed."""

import logging
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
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
from crawler.services import failures
from policies.errors import Fault, PageError
from policies.urls.networks import AddressSpace

DEADLINE_SECONDS = 60.0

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
        self._websocket_sessions: dict[AddressSpace | None, aiohttp.ClientSession] = {}
        self._sloppy: LRUCache[URL, bool] = LRUCache(4096)  # origins whose replies need mending

    async def __call__(self, request: Request, /, method: str = "GET", body: bytes | None = None) -> Response:
        endpoint = self.network.endpoint(request.url)
        try:
            try:
                return await self._send(request, endpoint, method, body)
            except aiohttp.ClientResponseError as error:
                if endpoint.origin in self._sloppy or isinstance(error, aiohttp.ClientHttpProxyError):
                    raise
                self._sloppy[endpoint.origin] = True
                return await self._send(request, endpoint, method, body)
        except failures.NETWORK_ERRORS as error:
            raise failures.explain(error, DEADLINE_SECONDS) from None

    def has_headers_for(self, hostname: str) -> bool:
        """Tell whether the user gave headers for this host."""
        return hostname in self._host_headers.hostnames

    async def websocket(self, request: Request, protocols: Sequence[str]) -> aiohttp.ClientWebSocketResponse:
        """Open a WebSocket to an http or https URL, under the same rules as a GET."""
        endpoint = self.network.endpoint(request.url)
        await self._vet(endpoint, request.linked_from)
        linked_from = None if endpoint.proxy else request.linked_from
        if linked_from not in self._websocket_sessions:
            self._websocket_sessions[linked_from] = self.network.open_session(
                linked_from,
                cookie_jar=self._cookies,
                middlewares=(_refuse_redirect, self.network.proxies.send),
            )
        return await self._websocket_sessions[linked_from].ws_connect(
            _exactly(request.url), protocols=protocols, headers=self._headers(request, endpoint)
        )

    async def _send(self, request: Request, endpoint: Endpoint, method: str, body: bytes | None) -> Response:
        space = await self._vet(endpoint, request.linked_from)
        linked_from = None if endpoint.proxy else request.linked_from
        exchange = _Exchange(request.on_sent)
        async with self._session(linked_from, lenient=endpoint.origin in self._sloppy).request(
            method,
            _exactly(request.url),
            data=body,
            headers=self._headers(request, endpoint),
            allow_redirects=False,
            middlewares=(exchange, self.network.proxies.send) if endpoint.proxy else (exchange,),
        ) as reply:
            content = await _body(reply, request.first_bytes)
        space = space or (
            self.network.guard.classify(exchange.peer) if exchange.peer else AddressSpace.PUBLIC
        )
        return Response(request.url, content, reply.status, _storable(reply.headers), space)

    async def _vet(self, endpoint: Endpoint, linked_from: AddressSpace | None) -> AddressSpace | None:
        """Apply the SSRF rule where aiohttp will ask no resolver: to a proxied host, or a bare address."""
        if endpoint.proxy or endpoint.literal:
            return await self.network.guard.vet(endpoint.hostname, linked_from)
        return None

    def _headers(self, request: Request, endpoint: Endpoint) -> dict[str, str]:
        """Return a request's headers and the user's, which win."""
        granted = self._host_headers.for_request(endpoint.origin, request.linked_from)
        taken = {name.lower() for name in granted}
        return {name: it for name, it in request.headers.items() if name.lower() not in taken} | granted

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


async def _refuse_redirect(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """A middleware for WebSockets, whose redirects aiohttp would follow past every check."""
    response = await handler(request)
    if 300 <= response.status < 400:
        response.close()
        raise PageError(Fault.UNFIT, "a WebSocket may not redirect")
    return response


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
