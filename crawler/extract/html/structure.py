"""A page's blocks and regions as arrays, so that questions about their nesting are asked of all at once."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import count, repeat
from typing import Any, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from crawler.extract.html.blocks import Block, Kind, Region
from crawler.extract.html.roles import traits_of

T = TypeVar("T")
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


_KINDS: dict[Kind, int] = {kind: number for number, kind in enumerate(get_args(Kind))}
_SENTENCE_MARKS = (*".!?…。！？؟।", *(mark + closer for mark in ".!?" for closer in "\"”’')»"))
_LEAST_SENTENCE_CHARS = 25
_LEAST_RUN_ON_CHARS = 140  # so long a text is prose even without a full stop


class Structure:
    """The tree of regions over a page's blocks. The last region is the whole page."""

    def __init__(self, blocks: Sequence[Block], regions: Sequence[Region]) -> None:
        self.blocks = blocks
        self.texts = [block.text for block in blocks]
        self.chars = np.fromiter(map(len, self.texts), float)
        self.link_chars = np.minimum(np.array([block.link_chars for block in blocks], float), self.chars)
        self._kinds = np.array([_KINDS[block.kind] for block in blocks])
        self.is_heading = self.of_kind("heading")
        self.is_top_heading = np.array([block.prefix == "# " for block in blocks], bool)
        self.has_time = np.array([block.datetime != "" for block in blocks], bool)
        self.ends_sentence = np.fromiter(map(str.endswith, self.texts, repeat(_SENTENCE_MARKS)), bool)
        unlinked = self.chars - self.link_chars
        self.is_unlinked: Mask = unlinked > self.link_chars
        least = np.where(self.ends_sentence, _LEAST_SENTENCE_CHARS, _LEAST_RUN_ON_CHARS)
        self.is_prose: Mask = unlinked >= np.maximum(least, self.link_chars)
        self.prose_chars: Floats = unlinked * self.is_prose

        self.regions = [*regions, (0, len(blocks), "body", {})]
        self.starts = np.array([start for start, _, _, _ in self.regions], np.intp)
        self.ends = np.array([end for _, end, _, _ in self.regions], np.intp)
        self.traits = [traits_of(tag, attributes) for _, _, tag, attributes in self.regions]
        self.roles = np.array([roles for roles, _ in self.traits], np.intp)
        self.owners, self.parents = self._nesting()
        held = self.totals(unlinked) + 1
        self.shares: Floats = held / held[-1]  # each region's, of the page's text outside links

    @cached_property
    def is_copy(self) -> Mask:
        """For each block, whether an earlier one has the same text."""
        return np.not_equal(first_places(self.texts), np.arange(len(self.texts)))

    def of_kind(self, kind: Kind) -> Mask:
        """For each block, whether it is of this kind."""
        return np.asarray(self._kinds == _KINDS[kind])

    def _nesting(self) -> tuple[Indices, Indices]:
        """The innermost region of each block, and the region around each region."""
        root = len(self.regions) - 1
        owners, parents = [root] * len(self.blocks), [root] * len(self.regions)
        for index in range(root - 1, -1, -1):
            start, end, _, _ = self.regions[index]
            parents[index] = owners[start]
            owners[start:end] = [index] * (end - start)
        return np.array(owners, np.intp), np.array(parents, np.intp)

    def totals(self, values: Floats) -> Floats:
        """For each region, the sum of its blocks' values. The blocks run along the last axis."""
        running = running_total(values)
        return running.take(self.ends, -1) - running.take(self.starts, -1)

    def inherited(self, values: Floats) -> Floats:
        """For each block, the sum of the values of the regions that hold it."""
        size = len(self.blocks) + 1
        changes = np.bincount(self.starts, values, size) - np.bincount(self.ends, values, size)
        return changes.cumsum()[:-1]

    def inside(self, chosen: Mask) -> Mask:
        """For each block, whether any of the chosen regions holds it."""
        if not np.count_nonzero(chosen):  # quicker than `any` on so short an array
            return np.zeros(len(self.blocks), bool)
        return self.inherited(chosen.astype(float)) > 0.5

    def having(self, roles: int) -> Mask:
        """For each region, whether it has any of these roles."""
        return (self.roles & int(roles)).astype(bool)

    def nearest(self, chosen: Mask) -> Indices:
        """For each row of choices and each block, the innermost chosen region around it, or else the page."""
        rows, size = chosen.shape
        offsets = np.arange(0, rows * size, size)[:, None]
        steps = (np.where(chosen, np.arange(size), self.parents) + offsets).ravel()
        for _ in range(7):  # each round doubles the reach, and the layout bounds how deep regions nest
            steps = steps[steps]
        return np.asarray(steps[self.owners + offsets] - offsets)


def running_total(values: Floats | Mask) -> Floats:
    """The sums of the first 0, 1, 2... values along the last axis."""
    running = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    values.cumsum(-1, out=running[..., 1:])
    return running


def first_places(values: Iterable[Hashable]) -> Indices:
    """For each value, the place of the first that equals it."""
    firsts: dict[Hashable, int] = {}
    return np.fromiter(map(firsts.setdefault, values, count()), np.intp)


def passing(chosen: Mask, values: Sequence[T], test: Callable[[T], object]) -> Mask:
    """Those of the chosen blocks whose value passes a test."""
    passed = np.zeros_like(chosen)
    passed[[place for place in np.flatnonzero(chosen).tolist() if test(values[place])]] = True
    return passed
