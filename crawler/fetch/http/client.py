"""Fetching from the site itself: one request, no redirect followed."""

import asyncio
import logging
import re
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self
from urllib.parse import quote
from weakref import WeakSet

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from crawler.fetch.base import Request, Response
from crawler.fetch.http import bodies, failures
from crawler.fetch.http.auth import HostHeaders, check_header
from crawler.fetch.http.connections import ConnectionLimit
from crawler.fetch.http.environment import Proxies, tls_context
from crawler.fetch.http.lenient import MAX_HEAD_BYTES, TolerantConnector
from crawler.fetch.http.ssrf import Classifier, Guard, GuardedResolver, Resolver, enforce
from policies import urls
from policies.errors import Fault, PageError
from policies.urls import networks
from policies.urls.networks import AddressSpace

DEADLINE_SECONDS = 60.0
CONNECT_SECONDS = 15.0

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_MAX_HEADERS = 1024
_NOT_TEXT = re.compile("[\0-\x08\n-\x1f\x7f\udc80-\udcff]+")  # surrogates stand for bytes that are not UTF-8

# With no handler, Python would print aiohttp's remarks on each malformed cookie.
logging.getLogger("aiohttp.internal").addHandler(logging.NullHandler())


class _Route(NamedTuple):
    """What all requests to one origin share."""

    origin: URL
    hostname: str
    literal: str | None  # the IP address, if that is what the host name is
    proxy: URL | None


class DirectFetcher:
    """Gets URLs over HTTP, and owns the connections. Use it in `async with`.

    `headers` go to the hosts that they are listed under; `seeds` tell which of those the user
    chose to reach over plain http. `resolver` and `classify` replace DNS and the address table.
    """

    def __init__(
        self,
        user_agent: str,
        headers: Mapping[str, Mapping[str, str]] = {},
        resolver: Resolver | None = None,
        classify: Classifier | None = None,
        seeds: Iterable[str] = (),
        concurrency: int = 16,
    ) -> None:
        check_header("User-Agent", user_agent)
        self._user_agent = user_agent
        self._host_headers = HostHeaders(headers, seeds)
        self._guard = Guard(resolver, classify)
        self._connections = ConnectionLimit(concurrency)
        self._proxies = Proxies()
        self._tls = tls_context()
        self._route = lru_cache(maxsize=4096)(self._find_route)
        self._pools: dict[AddressSpace | None, aiohttp.ClientSession] = {}
        self._sessions: list[aiohttp.ClientSession] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for session in self._sessions:
            await session.close()

    async def __call__(self, request: Request, /) -> Response:
        try:
            return await self._get(request)
        except failures.NETWORK_ERRORS as error:
            raise failures.explain(error, DEADLINE_SECONDS) from None

    @cached_property
    def api_session(self) -> aiohttp.ClientSession:
        """For services that the user chose: the same proxies and trust, but no cookies or host headers."""
        return self._open_session(None, cookie_jar=aiohttp.DummyCookieJar())

    async def reachable(self, url: str, linked_from: AddressSpace | None = None) -> bool:
        """Whether the host, or the proxy on the way to it, accepts a connection. Nothing is sent."""
        route = self._route(_origin(url))
        peer = route.proxy or route.origin
        try:
            found = await self._guard.permitted(peer.raw_host or "", None if route.proxy else linked_from)
        except (OSError, PageError):
            return False
        return any(await asyncio.gather(*(_accepts(address, peer.port) for address in found)))

    async def realm_of(self, url: str) -> AddressSpace | None:
        """The most private realm that the host has an address in; None if its name is unknown."""
        realms = await self._guard.realms(self._route(_origin(url)).hostname)
        return realms[0] if realms else None

    async def vet(self, url: str, linked_from: AddressSpace | None) -> AddressSpace:
        """The realm of a URL that another machine will fetch for us, or `PageError` if it is off limits."""
        return await self._guard.vet(self._route(_origin(url)).hostname, linked_from)

    async def _get(self, request: Request) -> Response:
        route = self._route(_origin(request.url))
        realm = None
        if route.proxy:
            realm = await self._guard.vet(route.hostname, request.linked_from)
        elif route.literal:  # aiohttp asks no resolver about these
            enforce(request.linked_from, self._guard.classify(route.literal))
        exchange = _Exchange(request.on_sent)
        _exchange.set(exchange)
        headers = {**self._host_headers.for_request(route.origin, request.linked_from), **request.headers}
        async with self._pool(None if route.proxy else request.linked_from).get(
            _exactly(request.url), headers=headers, allow_redirects=False
        ) as reply:
            body = await _body(reply, request.first_bytes)
        realm = realm or (self._guard.classify(exchange.peer) if exchange.peer else AddressSpace.PUBLIC)
        return Response(request.url, body, reply.status, _storable(reply.headers), realm)

    def _find_route(self, origin: str) -> _Route:
        try:
            url, hostname = URL(origin, encoded=True).origin(), urls.hostname(origin)
        except ValueError:
            raise PageError(Fault.UNFIT, "not a web address") from None
        return _Route(url, hostname, networks.literal(hostname), self._proxies.for_url(url))

    def _pool(self, linked_from: AddressSpace | None) -> aiohttp.ClientSession:
        """Each realm has its own connections, so that no link reuses one that it could not have opened."""
        if linked_from not in self._pools:
            self._pools[linked_from] = self._open_session(
                linked_from, cookie_jar=self._cookies, response_class=_WatchedResponse, auto_decompress=False
            )
        return self._pools[linked_from]

    @cached_property
    def _cookies(self) -> aiohttp.CookieJar:
        return aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # "unsafe": also for hosts named by address

    def _open_session(self, linked_from: AddressSpace | None, **options: Any) -> aiohttp.ClientSession:
        resolver = GuardedResolver(self._guard, linked_from)
        session = aiohttp.ClientSession(
            connector=TolerantConnector(
                self._connections, resolver=resolver, use_dns_cache=False, limit=0, ssl=self._tls
            ),
            headers={"User-Agent": self._user_agent, "Accept": _ACCEPT},
            middlewares=[self._proxies.send] if self._proxies.any else [],
            timeout=aiohttp.ClientTimeout(total=DEADLINE_SECONDS, sock_connect=CONNECT_SECONDS),
            max_line_size=MAX_HEAD_BYTES,
            max_field_size=MAX_HEAD_BYTES,
            max_headers=_MAX_HEADERS,
            **options,
        )
        self._sessions.append(session)
        return session


@dataclass(slots=True)
class _Exchange:
    """What a fetch and its `_WatchedResponse` tell each other."""

    on_sent: Callable[[], None]
    peer: str | None = None


_exchange: ContextVar[_Exchange] = ContextVar("exchange")
_used_connections: WeakSet[object] = WeakSet()


class _WatchedResponse(aiohttp.ClientResponse):
    """aiohttp starts a response just as the request has left, and only then shows the connection."""

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        exchange = _exchange.get()
        exchange.on_sent()
        if connection.transport and (peer := connection.transport.get_extra_info("peername")):
            exchange.peer = peer[0]
        reused = connection.protocol in _used_connections
        _used_connections.add(connection.protocol)
        try:
            return await super().start(connection)
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError) as error:
            if reused:  # the server had closed it while idle, and aiohttp rightly asks again
                raise
            raise failures.explain(error, DEADLINE_SECONDS) from None


def _origin(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def _exactly(url: str) -> URL:
    """The URL in a form that aiohttp sends unchanged."""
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
    """Headers by lower-case name, without cookies, with raw bytes escaped as browsers do in a Location."""
    lowered = {
        name.lower(): value if value.isprintable() else _NOT_TEXT.sub(_escape, value)
        for name, value in headers.items()
    }
    lowered.pop("set-cookie", None)
    return lowered


def _escape(run: re.Match[str]) -> str:
    return quote(run[0], errors="surrogateescape")


async def _accepts(address: str, port: int | None) -> bool:
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            _, writer = await asyncio.open_connection(address, port)
    except OSError:
        return False
    writer.close()
    return True
