"""A job's events, passed on to the client while a tool call is under way."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from crawler.events import Download, Event, Listener, Progress
from crawler.exports.text import one_line

Report = Callable[[float, float | None, str], Awaitable[None]]  # progress, total, message


@asynccontextmanager
async def reporting(report: Report) -> AsyncIterator[Listener]:
    """Yield a listener that any thread may call, and that reports pages and downloads as progress."""
    loop = asyncio.get_running_loop()
    events: asyncio.Queue[Event | None] = asyncio.Queue()

    async def forward() -> None:
        last = 0.0
        total: int | None
        while (event := await events.get()) is not None:
            match event:
                case Progress():
                    done, total = float(event.pages), event.max_pages
                    message = f"{event.url}: {event.outcome}"
                case Download():
                    done, total = event.done_bytes / (event.total_bytes + 1), None  # short of the first page
                    message = f"Downloading {event.model}"
                case _:
                    continue
            if done > last:  # the protocol asks that progress rise with every report
                last = done
                await report(done, total, one_line(message, 200))

    def listen(event: Event | None) -> None:
        loop.call_soon_threadsafe(events.put_nowait, event)

    forwarding = asyncio.create_task(forward())
    try:
        yield listen
        listen(None)
        await forwarding
    finally:
        forwarding.cancel()
