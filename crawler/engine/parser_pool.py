"""Reading a reply without letting it stall or end the crawl."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from crawler.config.cores import usable_cores
from crawler.engine.parser_process import ParserLostError, ParserProcess
from crawler.extract.documents import read_document
from crawler.fetch.base import Response
from crawler.page import Page
from policies.errors import Fault, ForageError, PageError
from policies.politeness.soft_errors import detect_soft_error

T = TypeVar("T")

# Two cores stay with the event loop and the database, which more than six sidecars would outrun.
SPARE_CORES = min(max(usable_cores() - 2, 0), 6)

_INLINE_BYTES = 150_000  # a few milliseconds of work: less than a thread would hold up the event loop
# More threads would gain no speed, and each would hold the memory of the largest document it has met.
_LARGE_READS = ThreadPoolExecutor(1, "forage-reading")
_TRIAL_SECONDS = 120.0
_LOAD_WINDOW_SECONDS = 1.0
_BUSY_SHARE = 0.25
_CALLS_PER_PROCESS = 8


class ParserPool:
    """Reads pages in this process, and adds a sidecar for each spare core while that keeps it busy."""

    def __init__(self) -> None:
        self._processes: list[ParserProcess] = []
        self._window_began, self._busy_seconds = time.monotonic(), 0.0

    async def read_page(self, response: Response, *, suspect: bool = False) -> Page:
        """The page in a reply. Raises `PageError` if there is none, or only a notice in its place.

        A `suspect` was in hand when workers died, and may be what killed them.
        """
        if response.read:  # a fetcher's own function may not survive the way to another process
            return await read_aside(partial(_checked_page, response.read))
        document = partial(read_document, response.body, response.url, dict(response.headers))
        read = partial(_guarded, partial(_checked_page, document))
        if suspect:
            return await _read_alone(read)
        process = min(self._processes, key=lambda each: each.calls, default=None)
        if process and process.calls < _CALLS_PER_PROCESS:
            try:
                return await process.call(read)
            except ParserLostError:
                return await _read_alone(read)
        began = time.monotonic()
        is_small = len(response.body) <= _INLINE_BYTES and b"%PDF" not in response.body[:1024]
        page = read() if is_small else await read_aside(read)
        self._note_load(time.monotonic() - began)
        return page

    async def close(self) -> None:
        for process in self._processes:
            await process.aclose()

    def _note_load(self, seconds: float) -> None:
        self._busy_seconds += seconds
        if (elapsed := time.monotonic() - self._window_began) >= _LOAD_WINDOW_SECONDS:
            if self._busy_seconds / elapsed >= _BUSY_SHARE and len(self._processes) < SPARE_CORES:
                self._processes.append(ParserProcess())
            self._window_began, self._busy_seconds = time.monotonic(), 0.0


def storable(text: str) -> str:
    """The text at the same length, without what a database refuses: NUL, and halves of characters."""
    text = text.replace("\0", " ")
    return text if text.isascii() else text.encode(errors="replace").decode()


async def read_aside(read: Callable[[], T]) -> T:
    """Read something large, off the event loop."""
    return await asyncio.get_running_loop().run_in_executor(_LARGE_READS, _guarded, read)


async def _read_alone(read: Callable[[], Page]) -> Page:
    for _ in range(2):
        with suppress(ParserLostError, TimeoutError):
            async with aclosing(ParserProcess()) as process, asyncio.timeout(_TRIAL_SECONDS):
                return await process.call(read)
    raise PageError(Fault.UNFIT, "set aside: it crashed the parser twice when tried alone")


def _guarded(read: Callable[[], T]) -> T:
    """A reader's own failure ends that URL alone. If it ended the run, every resume would meet it again."""
    try:
        return read()
    except ForageError:
        raise
    except Exception as error:
        raise PageError(Fault.UNFIT, f"could not be read ({type(error).__name__})") from error


def _checked_page(read: Callable[[], Page]) -> Page:
    page = read()
    if not page.moved_to and (found := detect_soft_error(page.title, page.text)):
        raise PageError(*found)
    links = page.links
    if storable(words := "".join([link.text + link.context for link in links])) != words:
        links = [link._replace(text=storable(link.text), context=storable(link.context)) for link in links]
    return replace(page, title=storable(page.title), text=storable(page.text), links=links)
