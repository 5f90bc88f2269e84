"""Keeping the number of open sockets bounded, however many hosts offer to keep theirs alive."""

from collections.abc import Callable
from functools import partial
from typing import Any

import aiohttp
from aiohttp.connector import Connection

_SPARE_CONNECTIONS = 4  # so that a service's connection survives a round of page fetches


class ConnectionLimit:
    """Closes the longest idle connections of several connectors once too many are open.

    aiohttp limits only the connections in use, and keeps every idle one for 15 seconds.
    """

    def __init__(self, concurrency: int) -> None:
        self._max_open = concurrency + _SPARE_CONNECTIONS
        self._in_use = 0
        self._idle: dict[Any, bool] = {}  # aiohttp's protocols, oldest first

    def track(self, connection: Connection) -> bool:
        """Count a connection as in use until it is released, and tell whether it was used before."""
        protocol = connection.protocol
        is_reused = self._idle.pop(protocol, False)
        self._in_use += 1
        connection.add_callback(partial(self._release, protocol))
        while self._idle and self._in_use + len(self._idle) > self._max_open:
            oldest = next(iter(self._idle))
            del self._idle[oldest]
            oldest.abort()
        return is_reused

    def _release(self, protocol: Any) -> None:
        self._in_use -= 1
        self._idle[protocol] = True


class WatchedRequest(aiohttp.ClientRequest):
    """A request that is told its connection's peer address, and whether it is reused, just before it goes."""

    on_connect: Callable[[str | None, bool], None] | None = None


class LimitedConnector(aiohttp.TCPConnector):
    """A connector whose connections count toward a shared limit."""

    def __init__(self, connections: ConnectionLimit, **options: Any) -> None:
        super().__init__(limit=0, **options)
        self._connections = connections

    async def connect(self, req: aiohttp.ClientRequest, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(req, *args, **kwargs)
        is_reused = self._connections.track(connection)
        if isinstance(req, WatchedRequest) and req.on_connect:
            peer = connection.transport.get_extra_info("peername") if connection.transport else None
            req.on_connect(peer[0] if peer else None, is_reused)
        return connection
