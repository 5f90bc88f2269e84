"""A job's events, passed on to the client while a tool call is under way."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from crawler.events import Download, Event, Listener, Notice, Progress
from crawler.exports.text import one_line

Report = Callable[[float, float, str], Awaitable[None]]  # progress, total, message

_log = logging.getLogger(__name__)


@asynccontextmanager
async def reporting(report: Report, pages_before: int, pages: int) -> AsyncIterator[Listener]:
    """A listener that any thread may call. It counts the pages of this call, not of the whole crawl."""
    loop = asyncio.get_running_loop()
    events: asyncio.Queue[Event | None] = asyncio.Queue()

    async def forward() -> None:
        last = 0.0
        while (event := await events.get()) is not None:
            match event:
                case Progress():
                    done, message = float(event.pages - pages_before), f"{event.url}: {event.outcome}"
                case Download():
                    done = event.done_bytes / (event.total_bytes + 1)  # short of the first page
                    message = f"Downloading {event.model}"
                case Notice():
                    _log.info("%s", one_line(event.text))
                    continue
                case _:
                    continue
            if done > last:  # the protocol asks that progress rise with every report
                last = done
                await report(done, pages, one_line(message, 200))

    def listen(event: Event | None) -> None:
        loop.call_soon_threadsafe(events.put_nowait, event)

    forwarding = asyncio.create_task(forward())
    try:
        yield listen
        listen(None)
        await forwarding
    finally:
        forwarding.cancel()
