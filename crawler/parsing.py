"""Reading a reply without letting it stall or end the crawl."""

import asyncio
import pickle
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TypeVar

from crawler.fetching.messages import Response
from crawler.page import Page
from crawler.reading.documents import read_document
from policies.errors import Fault, ForageError, PageError
from policies.walls import diagnose

T = TypeVar("T")

NEEDS_JAVASCRIPT = "empty without JavaScript; Jina Reader renders such pages (--reader jina)"
_INLINE_BYTES = 150_000  # a few milliseconds of work: less than a thread would hold up the event loop
# More threads would gain no speed, and each would hold the memory of the largest document it has met.
_LARGE_READS = ThreadPoolExecutor(1, "forage-reading")
_TRIAL_SECONDS = 120.0
_TRIAL = "import pickle, sys; pickle.load(sys.stdin.buffer)()"


async def read_page(response: Response, *, suspect: bool = False) -> Page:
    """The page in a reply. Raises `PageError` if there is none, or only a notice in its place.

    A `suspect` was in hand when workers died, and may be what killed them.
    """
    read = response.read or partial(read_document, response.body, response.url, response.headers)
    if suspect and not response.read and await _kills_process(read) and await _kills_process(read):
        raise PageError(Fault.UNFIT, "set aside: it crashed the parser twice when tried alone")
    is_small = 0 < len(response.body) <= _INLINE_BYTES and b"%PDF" not in response.body[:1024]
    page = _guarded(read) if is_small else await read_aside(read)
    page = _storable_page(page)
    if not page.moved_to and (found := diagnose(page.title, page.text)):
        raise PageError(*found)
    return page


def storable(text: str) -> str:
    """The text at the same length, without what a database refuses: NUL, and halves of characters."""
    text = text.replace("\0", " ")
    return text if text.isascii() else text.encode(errors="replace").decode()


async def read_aside(read: Callable[[], T]) -> T:
    """Read something large, off the event loop."""
    return await asyncio.get_running_loop().run_in_executor(_LARGE_READS, _guarded, read)


def _guarded(read: Callable[[], T]) -> T:
    """A reader's own failure ends that URL alone. If it ended the run, every resume would meet it again."""
    try:
        return read()
    except ForageError:
        raise
    except Exception as error:
        raise PageError(Fault.UNFIT, f"could not be read ({type(error).__name__})") from error


def _storable_page(page: Page) -> Page:
    links = page.links
    if storable(words := "".join([link.text + link.context for link in links])) != words:
        links = [link._replace(text=storable(link.text), context=storable(link.context)) for link in links]
    return replace(page, title=storable(page.title), text=storable(page.text), links=links)


async def _kills_process(read: Callable[[], Page]) -> bool:
    child = await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",
        "-c",
        _TRIAL,
        stdin=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        start_new_session=True,  # out of the way of Ctrl-C
    )
    try:
        async with asyncio.timeout(_TRIAL_SECONDS):
            await child.communicate(pickle.dumps(read))
    except TimeoutError:
        return True
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    return child.returncode not in (0, 1)  # 1 is an ordinary exception, which we can catch ourselves
