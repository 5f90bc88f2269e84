"""Remembers what a model said, so that no text is scored or paid for twice."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Hashable, Sequence
from typing import Any, Generic, TypeVar

_Item = TypeVar("_Item", bound=Hashable)
_Value = TypeVar("_Value")


class Memo(Generic[_Value]):
    """Holds the most recently used values. Work under way is shared too: copies of a page arrive together."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._places: OrderedDict[int, tuple[asyncio.Task[list[_Value]], int]] = OrderedDict()
        self._running: set[asyncio.Task[list[_Value]]] = set()

    async def get(
        self,
        scope: str,
        items: Sequence[_Item],
        compute: Callable[[list[_Item]], Coroutine[Any, Any, list[_Value]]],
    ) -> list[_Value]:
        """Return the value of each item, calling `compute` once, for those not seen in this scope."""
        keys = [hash((scope, item)) for item in items]  # 64 bits in place of the text
        missing = {key: item for key, item in zip(keys, items, strict=True) if not self._holds(key)}
        if missing:
            task = asyncio.create_task(compute(list(missing.values())))
            self._running.add(task)
            task.add_done_callback(self._finish)
            self._places.update((key, (task, index)) for index, key in enumerate(missing))
        places = [self._places[key] for key in keys]
        for key in keys:
            self._places.move_to_end(key)
        while len(self._places) > self._capacity:
            self._places.popitem(last=False)
        if places:  # `wait` passes no cancellation on, and another page may want the same batch
            await asyncio.wait({task for task, _ in places})
        return [task.result()[index] for task, index in places]

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _finish(self, task: asyncio.Task[list[_Value]]) -> None:
        self._running.discard(task)
        if not task.cancelled():
            task.exception()  # those who still wait raise it; if none does, asyncio must not print it

    def _holds(self, key: int) -> bool:
        if key not in self._places:
            return False
        task, _ = self._places[key]
        return not task.done() or not (task.cancelled() or task.exception())
