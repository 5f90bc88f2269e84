"""A run's access to the network: its name look-ups, proxies, certificate trust and connections."""

import asyncio
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import aiohttp
from yarl import URL

from crawler.fetch.http.auth import check_header
from crawler.fetch.http.connections import ConnectionLimit, LimitedConnector
from crawler.fetch.http.environment import Proxies, tls_context
from crawler.fetch.http.ssrf import Classifier, Guard, GuardedResolver, Resolver
from policies import urls
from policies.errors import Fault, PageError
from policies.urls import networks
from policies.urls.networks import AddressSpace

CONNECT_SECONDS = 15.0
MAX_HEAD_BYTES = 256 * 1024  # as in Chromium

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_MAX_HEADERS = 1024


class Endpoint(NamedTuple):
    """What all requests to one origin share."""

    origin: URL
    hostname: str
    literal: str | None  # the IP address, if that is what the host name is
    proxy: URL | None


class Network:
    """Opens HTTP sessions that share one SSRF guard and one limit on sockets. Use it in `async with`.

    `resolver` and `classify` replace DNS and the table of private addresses.
    """

    def __init__(
        self,
        user_agent: str,
        concurrency: int = 16,
        resolver: Resolver | None = None,
        classify: Classifier | None = None,
    ) -> None:
        check_header("User-Agent", user_agent)
        self.user_agent = user_agent
        self.guard, self.proxies = Guard(resolver, classify), Proxies()
        self._connections, self._tls = ConnectionLimit(concurrency), tls_context()
        self._endpoints = lru_cache(maxsize=4096)(self._find_endpoint)
        self._sessions: list[aiohttp.ClientSession] = []

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for session in self._sessions:
            await session.close()

    @cached_property
    def api_session(self) -> aiohttp.ClientSession:
        """The session for services that the user chose. It keeps no cookies, and may reach any address."""
        middlewares = [self.proxies.send] if self.proxies.any else []
        return self.open_session(None, cookie_jar=aiohttp.DummyCookieJar(), middlewares=middlewares)

    def open_session(
        self,
        linked_from: AddressSpace | None,
        connector: type[LimitedConnector] = LimitedConnector,
        **options: Any,
    ) -> aiohttp.ClientSession:
        """Open a session that resolves names only to addresses that a link from there may lead to."""
        resolver = GuardedResolver(self.guard, linked_from)
        session = aiohttp.ClientSession(
            connector=connector(self._connections, resolver=resolver, use_dns_cache=False, ssl=self._tls),
            headers={"User-Agent": self.user_agent, "Accept": _ACCEPT},
            max_line_size=MAX_HEAD_BYTES,
            max_field_size=MAX_HEAD_BYTES,
            max_headers=_MAX_HEADERS,
            **options,
        )
        self._sessions.append(session)
        return session

    def endpoint(self, url: str) -> Endpoint:
        """Return where a request for this URL goes."""
        return self._endpoints("/".join(url.split("/", 3)[:3]))

    async def is_reachable(self, url: str) -> bool:
        """Tell whether the host, or the proxy on the way to it, accepts a connection. Nothing is sent."""
        endpoint = self.endpoint(url)
        peer = endpoint.proxy or endpoint.origin
        try:
            found = await self.guard.permitted(peer.raw_host or "", None)
        except (OSError, PageError):
            return False
        return any(await asyncio.gather(*(_accepts(address, peer.port) for address in found)))

    async def address_space_of(self, url: str) -> AddressSpace | None:
        """Return the most private address space that the host is in; None if its name is unknown."""
        return next(iter(await self.guard.address_spaces(self.endpoint(url).hostname)), None)

    def _find_endpoint(self, origin: str) -> Endpoint:
        try:
            url, hostname = URL(origin, encoded=True).origin(), urls.hostname(origin)
        except ValueError:
            raise PageError(Fault.UNFIT, "not a web address") from None
        return Endpoint(url, hostname, networks.literal(hostname), self.proxies.for_url(url))


async def _accepts(address: str, port: int | None) -> bool:
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            _, writer = await asyncio.open_connection(address, port)
    except OSError:
        return False
    writer.close()
    return True
