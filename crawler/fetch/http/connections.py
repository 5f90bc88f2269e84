"""Keeping the number of open sockets bounded, however many hosts offer to keep theirs alive."""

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
        self._idle: dict[Any, None] = {}  # aiohttp's protocols, oldest first

    def track(self, connection: Connection) -> None:
        """Count a connection as in use until it is released."""
        protocol = connection.protocol
        self._idle.pop(protocol, None)
        self._in_use += 1
        connection.add_callback(partial(self._release, protocol))
        while self._idle and self._in_use + len(self._idle) > self._max_open:
            oldest = next(iter(self._idle))
            del self._idle[oldest]
            oldest.abort()

    def _release(self, protocol: Any) -> None:
        self._in_use -= 1
        self._idle[protocol] = None


class LimitedConnector(aiohttp.TCPConnector):
    """A connector whose connections count toward a shared limit."""

    def __init__(self, connections: ConnectionLimit, **options: Any) -> None:
        super().__init__(**options)
        self._connections = connections

    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(*args, **kwargs)
        self._connections.track(connection)
        return connection
