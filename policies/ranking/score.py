"""The composite score of a link: named parts between -1 and 1, each times its weight, added up."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

from policies.errors import UsageError

SCALE = 1000  # scores are stored as integers, in thousandths
TIER_WEIGHT = 100.0
RECENT_FRESHNESS_WEIGHT = 0.5
MAX_WEIGHT = 3.0  # keeps every weighted sum inside its tier
_DEPTH_DECAY = 0.8
_DEFAULTS = tomllib.loads((files(__package__) / "weights.toml").read_text("utf-8"))
LINK_PARTS = ("requested", *_DEFAULTS["link"])


def weights(given: Mapping[str, float], *, recent: bool) -> dict[str, float]:
    """Return each part's weight: the default, raised for freshness if `recent`, or else the user's."""
    defaults = _DEFAULTS["link"] | _DEFAULTS["host"]
    for name, weight in given.items():
        if name not in defaults:
            raise UsageError(f"the score has no part named {name!r}; its parts are {', '.join(defaults)}")
        if not isinstance(weight, int | float) or not abs(weight) <= MAX_WEIGHT:
            limits = f"from {-MAX_WEIGHT:g} to {MAX_WEIGHT:g}"
            raise UsageError(f"the weight of {name} must be {limits}, not {weight!r}")
    raised = {"freshness": RECENT_FRESHNESS_WEIGHT} if recent else {}
    return {"requested": TIER_WEIGHT, **defaults, **raised, **given}


@dataclass(slots=True)
class VisitStats:
    """What the crawl has seen of a host, or of a cluster of paths."""

    links: int = 0  # distinct URLs known
    visits: int = 0
    gain: float = 0.0  # the best new passage's score, summed over visits
    losses: int = 0  # visits that met an error, a wall or a copy
    walls: int = 0
    duplicates_in_a_row: int = 0
    prior: float = 0.0  # of a host: how relevant the link was that led us to it


def total(parts: Mapping[str, float], weights: Mapping[str, float]) -> int:
    """Add up the weighted parts, in thousandths. A part without a weight counts for nothing."""
    return round(SCALE * sum([value * weights.get(name, 0.0) for name, value in parts.items() if value]))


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


def host_parts(tally: VisitStats, *, gated: bool, diversity: int) -> dict[str, float]:
    """A host loses ground with each doubling of its visits past `diversity`, so that others get a turn.

    Visits that paid count for an eighth.
    """
    idle_visits = max(tally.visits - 2 * tally.gain, tally.visits / 8)
    walled = min(1.0, 2 * tally.walls / (tally.visits + 1))
    return {
        "host_relevance": tally.prior,
        "host_popularity": popularity(tally.links),
        "host_learned": payoff(tally),
        "diversity": -min(1.0, math.log2(1 + idle_visits / diversity) / 6),
        "blocklist": -max(float(gated), walled),
    }
