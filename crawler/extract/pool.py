"""Parsing documents without letting one stall or end the crawl."""

import asyncio
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar

from crawler import child
from crawler.config.cores import usable_cores
from crawler.extract.documents import may_be_packed, read_document
from crawler.page import Page
from policies.errors import Fault, ForageError, PageError
from policies.politeness.soft_errors import detect_soft_error
from policies.text.strings import storable

T = TypeVar("T")

# Two cores stay with the event loop and the database, which more than six parsers would outrun.
SPARE_CORES = min(max(usable_cores() - 2, 0), 6)

_INLINE_BYTES = 150_000  # a few milliseconds of work: less than a thread would hold up the event loop
# More threads would gain no speed, and each would hold the memory of the largest document it has met.
_THREAD = ThreadPoolExecutor(1, "forage-parser")
_TRIAL_SECONDS = 120.0
_LOAD_WINDOW_SECONDS = 1.0
_BUSY_SHARE = 0.25
_CALLS_PER_PROCESS = 8


class Document(Protocol):
    """What the pool needs of a reply."""

    @property
    def url(self) -> str: ...
    @property
    def body(self) -> bytes: ...
    @property
    def headers(self) -> Mapping[str, str]: ...
    @property
    def parse(self) -> Callable[[], Page] | None: ...


class ParserPool:
    """Parses pages in this process, and adds a child for each spare core while that keeps it busy."""

    def __init__(self) -> None:
        self._processes: list[ParserProcess] = []
        self._window_began, self._busy_seconds = time.monotonic(), 0.0

    async def parse(self, document: Document, *, suspect: bool = False) -> Page:
        """Return the page in a document. Raises `PageError` if there is none, or only a soft error page.

        A `suspect` was in hand when workers died, and may be what killed them.
        """
        if document.parse:  # a fetcher's own function may not survive the way to another process
            return await in_thread(partial(_checked_page, document.parse))
        read = partial(read_document, document.body, document.url, dict(document.headers))
        parse = partial(_guarded, partial(_checked_page, read))
        if suspect:
            return await _in_isolation(parse)
        process = min(self._processes, key=lambda each: each.calls, default=None)
        if process and process.calls < _CALLS_PER_PROCESS:
            try:
                return await process.call(parse)
            except child.ChildLostError:
                return await _in_isolation(parse)
        began = time.monotonic()
        is_quick = len(document.body) <= _INLINE_BYTES and not may_be_packed(document.body)
        page = parse() if is_quick else await in_thread(parse)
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


class ParserProcess:
    """Makes calls on another core, where a crash ends only the child.

    The child ends when its parent does, even after `kill -9`, which the workers of loky do not.
    """

    def __init__(self) -> None:
        self.calls = 0  # under way or waiting
        self._process: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def call(self, function: Callable[[], T]) -> T:
        """Return the function's result, or raise its `ForageError`. A child that is gone is replaced."""
        self.calls += 1
        try:
            async with self._turn:
                self._process = self._process or await child.start(_serve)
                try:
                    child.send(self._process, function)
                    result: T | ForageError = await child.receive(self._process)
                except (
                    child.ChildLostError,
                    asyncio.CancelledError,
                ):  # a late reply would answer the next call
                    await self.aclose()
                    raise
        finally:
            self.calls -= 1
        if isinstance(result, ForageError):
            raise result
        return result

    async def aclose(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()


async def in_thread(parse: Callable[[], T]) -> T:
    """Parse something large, off the event loop."""
    return await asyncio.get_running_loop().run_in_executor(_THREAD, _guarded, parse)


async def _in_isolation(parse: Callable[[], Page]) -> Page:
    for _ in range(2):
        with suppress(child.ChildLostError, TimeoutError):
            async with aclosing(ParserProcess()) as process, asyncio.timeout(_TRIAL_SECONDS):
                return await process.call(parse)
    raise PageError(Fault.UNFIT, "set aside: it crashed the parser twice when tried alone")


def _guarded(parse: Callable[[], T]) -> T:
    """Turn a parser's own failure into that URL's. If it ended the run, every resume would meet it again."""
    try:
        return parse()
    except ForageError:
        raise
    except Exception as error:
        raise PageError(Fault.UNFIT, f"could not be read ({type(error).__name__})") from error


def _checked_page(parse: Callable[[], Page]) -> Page:
    page = parse()
    if not page.moved_to and (found := detect_soft_error(page.title, page.text)):
        raise PageError(*found)
    links = page.links
    if storable(words := "".join([link.text + link.context for link in links])) != words:
        links = [link._replace(text=storable(link.text), context=storable(link.context)) for link in links]
    return replace(page, title=storable(page.title), text=storable(page.text), links=links)


def _serve() -> None:
    """Answer calls until the parent is gone, which ends this with an `EOFError`."""
    parent = child.Parent()
    while True:
        try:
            parent.send(parent.receive()())
        except ForageError as error:
            parent.send(error)
