"""Ending a visit whose lease may be somebody else's by now."""

from asyncio import CancelledError
from collections.abc import Callable, Coroutine, Generator
from types import coroutine
from typing import Any, TypeVar

T = TypeVar("T")


async def fenced(visit: Coroutine[Any, Any, T], is_ours: Callable[[], bool]) -> T:
    """Run a visit, but cancel it rather than let it take a step when its lease is in doubt.

    A timer could not do this: a process that wakes from a freeze first runs whatever was ready
    to run, and that may be the sending of a request, by any fetcher.
    """
    return await _step_by_step(visit, is_ours)


@coroutine
def _step_by_step(visit: Coroutine[Any, Any, T], is_ours: Callable[[], bool]) -> Generator[Any, None, T]:
    error: BaseException | None = None
    is_cancelled = False
    while True:
        if not (is_cancelled or is_ours()):
            error, is_cancelled = CancelledError(), True
        try:
            awaited = visit.throw(error) if error else visit.send(None)
        except StopIteration as end:
            result: T = end.value
            return result
        error = None
        try:
            yield awaited
        except BaseException as thrown:  # noqa: BLE001 - it is meant for the visit
            error = thrown
