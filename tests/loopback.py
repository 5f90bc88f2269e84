"""Real HTTP servers on loopback, each on a thread of its own so that any kind of client can call."""

import asyncio
import threading
import time
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from aiohttp import web


@contextmanager
def serve(app, port=0, ssl_context=None):
    """Serve an aiohttp application, and yield its base URL."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)

    async def start():
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port, ssl_context=ssl_context).start()

    asyncio.run_coroutine_threadsafe(start(), loop).result()
    try:
        yield f"{'https' if ssl_context else 'http'}://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


class Hit(NamedTuple):
    time: float
    path: str
    headers: dict


class Site(ExitStack):
    """A site whose `pages` map a path, with its query, to HTML or to an aiohttp handler.

    The page named "*" answers every other path but robots.txt. Two sites differ in their port, so
    they are two hosts to the frontier.
    """

    def __init__(self, pages=None, port=0):
        super().__init__()
        self.pages = dict(pages or {})
        self.port = port
        self.log = []

    def __enter__(self):
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", self._answer)
        self.url = self.enter_context(serve(app, self.port))
        self.port = int(self.url.rpartition(":")[2])
        return self

    @property
    def fetched(self):
        """The paths asked for, in order, without robots.txt."""
        return [hit.path for hit in self.log if hit.path != "/robots.txt"]

    async def _answer(self, request):
        path = request.raw_path
        self.log.append(Hit(time.monotonic(), path, dict(request.headers)))
        page = self.pages.get(path, None if path == "/robots.txt" else self.pages.get("*"))
        if page is None:
            return web.Response(status=404, text="Not found")
        if callable(page):
            return await page(request)
        return web.Response(body=page.encode() if isinstance(page, str) else page, content_type="text/html")
