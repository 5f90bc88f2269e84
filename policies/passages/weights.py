"""Turns features into log-odds, by the weights that `bench.fit_passages` fitted for each kind of evidence."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np

from policies.passages.features import Array, Features

Evidence = Literal["words", "token_table", "cosine", "late_interaction", "reranker"]


def odds(evidence: Evidence, features: Features) -> Array:
    """Return each chunk's log-odds of holding the answer. A feature that is not given counts as 0."""
    weights = _weights()[evidence]
    terms = (weight * features[name] for name, weight in weights.items() if name in features)
    return np.asarray(sum(terms, weights["bias"]), np.float64)


@cache
def _weights() -> dict[str, dict[str, float]]:
    return tomllib.loads((files("policies.passages") / "weights.toml").read_text("utf-8"))
