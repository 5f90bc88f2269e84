"""The geometry of the report's two figures. The template draws them."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from storage.records import UrlRecord, Visit

_PLOT_COLUMNS = 200
_MAX_TICKS = 5
_MARGIN_PX = 12
_ROW_PX = 27
_INDENT_PX = 22
_MAX_INDENTS = 8  # deeper than this, labels would have no room


class Step(NamedTuple):
    """A rise of the plot. `x` and `y` are percentages from its top left corner."""

    x: float
    y: float
    pages: int
    passages: int


class Plot(NamedTuple):
    """Passages found against pages fetched."""

    steps: list[Step]
    best: Step | None  # where the best passage was found
    end_x: float
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, int]]


class Node(NamedTuple):
    """One row of the tree of links, placed in pixels."""

    record: UrlRecord
    x: int
    y: int
    parent: "Node | None"


def plot(visits: Iterable[Visit], pages: int) -> Plot:
    """A running total of passages, thinned so that a long crawl makes no larger a figure."""
    columns: dict[int, tuple[int, int]] = {}
    total, best, best_score = 0, None, -1.0
    for visit in visits:
        if visit.passages and visit.pages <= pages:  # a running crawl may be past the status that we read
            total += visit.passages
            columns[visit.pages * _PLOT_COLUMNS // max(pages, 1)] = (visit.pages, total)
            if visit.best_score > best_score:
                best, best_score = (visit.pages, total), visit.best_score
    across, up = _ticks(pages), _ticks(total)

    def step(pages: int, passages: int) -> Step:
        return Step(
            round(100 * pages / across[-1], 2), round(100 - 100 * passages / up[-1], 2), pages, passages
        )

    return Plot(
        steps=[step(*point) for point in columns.values()],
        best=step(*best) if best else None,
        end_x=step(pages, 0).x,
        x_ticks=[(step(tick, 0).x, tick) for tick in across],
        y_ticks=[(step(0, tick).y, tick) for tick in up],
    )


def _ticks(top: int) -> range:
    """Round numbers from zero to at least `top`."""
    gaps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    gap = next(gap for gap in gaps if gap * _MAX_TICKS >= top)
    return range(0, max(top, 1) + gap, gap)


def link_tree(trails: Iterable[Sequence[UrlRecord]]) -> list[Node]:
    """Trails from seeds, merged where they begin alike, in the order that they are drawn."""
    paths: dict[tuple[int, ...], UrlRecord] = {}
    order: dict[str, int] = {}
    for trail in trails:
        path: tuple[int, ...] = ()
        for record in trail:
            path += (order.setdefault(record.url, len(order)),)
            paths[path] = record
    nodes: dict[tuple[int, ...], Node] = {}
    for row, path in enumerate(sorted(paths)):
        x = _MARGIN_PX + _INDENT_PX * min(len(path) - 1, _MAX_INDENTS)
        nodes[path] = Node(paths[path], x, _MARGIN_PX + _ROW_PX * row, nodes.get(path[:-1]))
    return list(nodes.values())
