"""The composite score of a link: named parts between -1 and 1, each times its weight, added up."""

import tomllib
from collections.abc import Mapping
from importlib.resources import files
from itertools import repeat
from operator import mul

from policies.errors import UsageError

SCALE = 1000  # scores are stored as integers, in thousandths
TIER_WEIGHT = 100.0
RECENT_FRESHNESS_WEIGHT = 0.5
MAX_WEIGHT = 3.0  # keeps every weighted sum inside its tier

_MODEL = tomllib.loads((files(__package__) / "weights.toml").read_text("utf-8"))
LINK_PARTS = ("requested", *_MODEL["link"])
EXPECTED_REVELATION: Mapping[str, float] = _MODEL["revelation"]


def weights(given: Mapping[str, float], *, recent: bool) -> dict[str, float]:
    """Return each part's weight: the default, raised for freshness if `recent`, or else the user's."""
    defaults = _MODEL["link"] | _MODEL["host"]
    for name, weight in given.items():
        if name not in defaults:
            raise UsageError(f"the score has no part named {name!r}; its parts are {', '.join(defaults)}")
        if not isinstance(weight, int | float) or not abs(weight) <= MAX_WEIGHT:
            limits = f"from {-MAX_WEIGHT:g} to {MAX_WEIGHT:g}"
            raise UsageError(f"the weight of {name} must be {limits}, not {weight!r}")
    raised = {"freshness": RECENT_FRESHNESS_WEIGHT} if recent else {}
    return {"requested": TIER_WEIGHT, **defaults, **raised, **given}


def total(parts: Mapping[str, float], weights: Mapping[str, float]) -> int:
    """Add up the weighted parts, in thousandths. A part without a weight counts for nothing."""
    return round(SCALE * sum(map(mul, parts.values(), map(weights.get, parts, repeat(0.0)))))
