"""Keeping Python's cycle collector from costing a tenth of a crawl's time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_ALLOCATIONS = 20_000  # between collections; a page makes thousands of objects, and hardly any cycles


@contextmanager
def seldom_collected() -> Iterator[None]:
    """Raise the collector's threshold, unless the program has a higher one or has switched it off."""
    before = gc.get_threshold()[0]
    is_ours = 0 < before < _ALLOCATIONS
    if is_ours:
        gc.set_threshold(_ALLOCATIONS)
    try:
        yield
    finally:
        if is_ours:
            gc.set_threshold(before)
