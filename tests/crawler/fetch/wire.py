"""What the fetching tests share: one-line fetches, canned replies, and a server of raw bytes."""

import asyncio
import gzip
import socketserver
import threading
import zlib
from contextlib import contextmanager

import brotli
import pytest
from aiohttp import web

from crawler.fetch.base import Request
from crawler.fetch.http.client import HttpFetcher
from crawler.fetch.http.compression import zstd
from crawler.fetch.http.network import Network
from policies.errors import PageError

AGENT = "Forage/test"
PACKERS = [
    pytest.param("gzip", lambda body: gzip.compress(body, 1), id="gzip"),
    pytest.param("deflate", lambda body: zlib.compress(body, 1), id="deflate"),
    pytest.param("deflate", lambda body: zlib.compress(body, 1, wbits=-15), id="raw deflate"),
    pytest.param("br", lambda body: brotli.compress(body, quality=1), id="br"),
    pytest.param("zstd", zstd.compress, id="zstd"),
]


async def to_loopback(hostname):
    """A resolver under which every name is this machine."""
    return ["127.0.0.1"]


def run(scenario, headers=None, seeds=(), **options):
    """The result of `await scenario(fetcher)`."""

    async def main():
        async with Network(AGENT, **{"resolver": to_loopback, **options}) as network:
            return await scenario(HttpFetcher(network, headers or {}, seeds))

    return asyncio.run(main())


def fetch(url, linked_from=None, **options):
    return run(lambda direct: direct(Request(url, linked_from=linked_from)), **options)


def failure(action, *args, **options):
    """The PageError that the call raises."""
    with pytest.raises(PageError) as caught:
        action(*args, **options)
    return caught.value


def reply(body=b"", status=200, **headers):
    """A handler with a fixed answer. Underscores in header names stand for hyphens."""

    async def handler(request):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return web.Response(body=body, status=status, headers=named)

    return handler


def endless(start, then, pause_seconds=0.0, status=200, content_type="text/html"):
    """A handler whose body never ends."""

    async def handler(request):
        response = web.StreamResponse(status=status, headers={"Content-Type": content_type})
        await response.prepare(request)
        await response.write(start)
        while True:
            await asyncio.sleep(pause_seconds)
            await response.write(then)

    return handler


@contextmanager
def raw_server(*replies):
    """Give each connection these replies in turn, then hang up. Yields the URL and the requests' heads."""
    heads = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            for answer in replies:
                lines = []
                while (line := self.rfile.readline()).strip():
                    lines.append(line)
                if lines:
                    heads.append(b"".join(lines))
                    self.wfile.write(answer)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}", heads
        finally:
            server.shutdown()
