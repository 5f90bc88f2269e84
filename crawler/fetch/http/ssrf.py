"""The guard against server-side request forgery (SSRF): the private-address rule, applied to look-ups."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence

from aiohttp.abc import AbstractResolver, ResolveResult
from cachetools import TTLCache

from policies.errors import Fault, PageError
from policies.urls import networks
from policies.urls.networks import AddressSpace

Resolver = Callable[[str], Awaitable[Sequence[str]]]  # a host name's IP addresses, or OSError
Classifier = Callable[[str], AddressSpace]  # of an IP address

_REMEMBER_SECONDS = 60.0
_REMEMBER_HOSTS = 4096


class Guard:
    """Knows where host names point, and which of those places a link may lead to."""

    def __init__(self, resolver: Resolver | None, classify: Classifier | None) -> None:
        self._resolver = resolver or _ask_system
        self.classify = classify or networks.classify
        self._known: TTLCache[str, Sequence[str]] = TTLCache(_REMEMBER_HOSTS, _REMEMBER_SECONDS)

    async def permitted(self, hostname: str, linked_from: AddressSpace | None) -> list[str]:
        """Return the addresses of a host that we may connect to. Raises OSError if the name is unknown."""
        found = await self._look_up(hostname)
        allowed = [address for address in found if networks.may_follow(linked_from, self.classify(address))]
        if not allowed:
            enforce(linked_from, self.classify(found[0]))
        return allowed

    async def address_spaces(self, hostname: str) -> list[AddressSpace]:
        """Return every address space that a host is in, public ones last; none if the name is unknown."""
        try:
            found = {self.classify(address) for address in await self._look_up(hostname)}
        except OSError:
            return []
        return [space for space in reversed(AddressSpace) if space in found]

    async def vet(self, hostname: str, linked_from: AddressSpace | None) -> AddressSpace:
        """Return the address space of a host that a proxy or Reader will connect to, or raise `PageError`.

        The other machine may choose any of the host's addresses, so each must be permitted.
        """
        spaces = await self.address_spaces(hostname) or [networks.classify_name(hostname)]
        for space in spaces:
            enforce(linked_from, space)
        return spaces[-1]

    async def _look_up(self, hostname: str) -> Sequence[str]:
        if found := self._known.get(hostname):
            return found
        literal = networks.literal(hostname)
        found = [literal] if literal else await self._resolver(hostname)
        if not found:
            raise socket.gaierror(socket.EAI_NONAME, "no address")
        self._known[hostname] = found
        return found


class GuardedResolver(AbstractResolver):
    """Gives aiohttp only permitted addresses, so no second look-up can differ from the one we checked."""

    def __init__(self, guard: Guard, linked_from: AddressSpace | None) -> None:
        self._guard = guard
        self._linked_from = linked_from

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_INET) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._guard.permitted(host, self._linked_from)
        ]

    async def close(self) -> None:
        """There is nothing to release."""


def enforce(linked_from: AddressSpace | None, target: AddressSpace) -> None:
    """Raise unless a link from one address space may lead to the other."""
    if not networks.may_follow(linked_from, target):
        origin = f" from a {linked_from} one" if linked_from else ""
        raise PageError(Fault.FORBIDDEN, f"a private address ({target}) is not followed{origin}")


async def _ask_system(hostname: str) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
    except UnicodeError:  # a label is empty or too long
        return []
    return list(dict.fromkeys(str(address[0]) for *_, address in found))
