"""Running the engine, which needs asyncio, from plain code, from a notebook, and from trio."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Portal(Generic[T]):
    """Runs a coroutine on an event loop and thread of its own, which end with it.

    AnyIO's portal would not do: it cancels again at every `await`, and a crawl's clean-up must finish.
    """

    def __init__(self, work: Coroutine[Any, Any, T]) -> None:
        self.future: Future[T] = Future()  # done only after the loop has closed
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(work)
        threading.Thread(target=self._run, name="forage", daemon=True).start()

    def call(self, work: Coroutine[Any, Any, R]) -> R:
        """Run another coroutine on the same loop, and return its result."""
        running = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return running.result()
        finally:
            running.cancel()  # after Ctrl-C

    def cancel(self) -> None:
        with suppress(RuntimeError):  # the loop has closed already
            self._loop.call_soon_threadsafe(self._task.cancel)

    def join(self) -> None:
        while not wait([self.future], timeout=0.2).done:  # without a timeout, Windows would not notice Ctrl-C
            pass

    def _run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop):
                result = self._loop.run_until_complete(self._task)
        except BaseException as error:  # noqa: BLE001 - it is raised again in the caller's thread
            self.future.set_exception(error)
        else:
            self.future.set_result(result)


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine from plain code. Ctrl-C lets it clean up first, and a second Ctrl-C does not wait."""
    portal = Portal(work)
    try:
        portal.join()
    except BaseException:
        portal.cancel()
        portal.join()
        raise
    return portal.future.result()


class ThreadSafeEvent:
    """Wakes the asyncio or trio task that made it, from any thread."""

    def __init__(self) -> None:
        self._event: Any
        self._call_soon: Callable[[Callable[[], None]], object]
        if _in_asyncio():
            self._new_event: Callable[[], Any] = asyncio.Event
            self._call_soon = asyncio.get_running_loop().call_soon_threadsafe
        else:
            import trio

            self._new_event = trio.Event
            self._call_soon = trio.lowlevel.current_trio_token().run_sync_soon
        self._event = self._new_event()

    def set(self, *_: object) -> None:
        with suppress(RuntimeError):  # its loop has ended, so nobody is waiting
            self._call_soon(lambda: self._event.set())

    async def wait(self) -> None:
        await self._event.wait()
        self._event = self._new_event()


class Background(Generic[T]):
    """A coroutine that runs beside the calling task, under asyncio or trio, and sets `ended` at its end.

    Under asyncio it shares the caller's loop, so that a caller's own fetcher or scorer can use theirs.
    """

    def __init__(self, work: Coroutine[Any, Any, T], ended: ThreadSafeEvent) -> None:
        self.future: asyncio.Task[T] | Future[T]
        self._cancel: Callable[[], object]
        if _in_asyncio():
            self.future = asyncio.create_task(work)
            self._cancel = self.future.cancel
        else:
            running = Portal(work)
            self.future, self._cancel = running.future, running.cancel
        self.future.add_done_callback(ended.set)

    async def close(self) -> None:
        """Cancel the work if it still runs, and wait until it has cleaned up, even if we are cancelled."""
        self._cancel()
        if isinstance(self.future, asyncio.Task):
            await asyncio.shield(asyncio.gather(self.future, return_exceptions=True))
        else:
            import trio

            with trio.CancelScope(shield=True):
                await trio.to_thread.run_sync(wait, [self.future])


async def run_awaited(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine from asyncio or trio."""
    if _in_asyncio():
        return await work
    ended = ThreadSafeEvent()
    running = Background(work, ended)
    try:
        await ended.wait()
    finally:
        await running.close()
    return running.future.result()


def _in_asyncio() -> bool:
    try:
        return asyncio.current_task() is not None
    except RuntimeError:
        return False
