"""The composite score of a link: named parts between -1 and 1, each times its weight, added up."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import mul
from typing import NamedTuple

from policies.errors import UsageError

SCALE = 1000  # scores are stored as integers, in thousandths
TIER_WEIGHT = 100.0
RECENT_FRESHNESS_WEIGHT = 0.5
MAX_WEIGHT = 3.0  # keeps every weighted sum inside its tier
_DEPTH_DECAY = 0.8


class LinkParts(NamedTuple):
    """The parts that belong to one link, or their weights. The defaults are the default weights."""

    requested: float = TIER_WEIGHT
    relevance: float = 0.8
    similarity: float = 0.45
    reranker: float = 0.4
    search: float = 1.3
    referrer: float = 0.2
    hub: float = 0.3
    share: float = 0.3
    frequency: float = 0.02
    cluster: float = 0.02
    learned: float = 1.0
    depth: float = 0.4
    freshness: float = 0.01
    language: float = 0.6
    format: float = 1.0
    retries: float = 2.0


class HostParts(NamedTuple):
    """The parts that all links of a host share, or their weights. The defaults are the default weights."""

    host_relevance: float = 0.8
    host_popularity: float = 0.03
    host_learned: float = 0.3
    diversity: float = 0.3
    blocklist: float = 0.5


class Weights(NamedTuple):
    link: LinkParts = LinkParts()
    host: HostParts = HostParts()

    @classmethod
    def of(cls, given: Mapping[str, float], *, recent: bool) -> "Weights":
        """The defaults, with freshness raised for a question about recent things, and then the user's."""
        names = (*LinkParts._fields[1:], *HostParts._fields)
        for name, weight in given.items():
            if name not in names:
                raise UsageError(f"the score has no part named {name!r}; its parts are {', '.join(names)}")
            if not isinstance(weight, int | float) or not 0 <= weight <= MAX_WEIGHT:
                raise UsageError(f"the weight of {name} must be from 0 to {MAX_WEIGHT:g}, not {weight!r}")
        chosen = ({"freshness": RECENT_FRESHNESS_WEIGHT} if recent else {}) | dict(given)
        return cls(
            LinkParts(**{name: chosen[name] for name in LinkParts._fields if name in chosen}),
            HostParts(**{name: chosen[name] for name in HostParts._fields if name in chosen}),
        )


@dataclass(slots=True)
class VisitStats:
    """What the crawl has seen of a host, or of a cluster of paths."""

    links: int = 0  # distinct URLs known
    visits: int = 0
    gain: float = 0.0  # the best new passage's score, summed over visits
    losses: int = 0  # visits that met an error, a wall or a copy
    walls: int = 0
    husks_in_a_row: int = 0
    promise: float = 0.0  # of a host: how relevant the link was that led us to it


def total(parts: Iterable[float], weights: Iterable[float]) -> int:
    return round(SCALE * sum(map(mul, parts, weights)))


def popularity(count: int) -> float:
    """0 to 1, in powers of two up to 1024: sheer link count cannot win."""
    return min(count.bit_length(), 11) / 11


def payoff(tally: VisitStats) -> float:
    """-1 to 1: what a visit has brought on average, held toward 0 while there are few."""
    return (tally.gain - tally.losses) / (tally.visits + 1)


def path_parts(host: VisitStats, tallies: list[VisitStats]) -> tuple[float, float]:
    """The `cluster` and `learned` parts of a link, from its directories' tallies, top level first.

    What is learnt is how much better or worse its directory pays than its host.
    """
    cluster = sum(popularity(tally.links) * _DEPTH_DECAY**level for level, tally in enumerate(tallies))
    learned = usual = host.gain / (host.visits + 1)
    for tally in tallies:  # a directory is believed to be like its parent until it has been visited
        learned = (tally.gain - tally.losses + learned) / (tally.visits + 1)
    return cluster / 3, max(-1.0, min(1.0, learned - usual))


def host_parts(tally: VisitStats, *, gated: bool, diversity: int) -> HostParts:
    """A host loses ground with each doubling of its visits past `diversity`, so that others get a turn.

    Visits that paid count for an eighth.
    """
    idle_visits = max(tally.visits - 2 * tally.gain, tally.visits / 8)
    walled = min(1.0, 2 * tally.walls / (tally.visits + 1))
    return HostParts(
        host_relevance=tally.promise,
        host_popularity=popularity(tally.links),
        host_learned=payoff(tally),
        diversity=-min(1.0, math.log2(1 + idle_visits / diversity) / 6),
        blocklist=-max(float(gated), walled),
    )
