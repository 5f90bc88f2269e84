"""Putting another model's scores on the scale of the default models, which the cut-offs assume."""

import asyncio
import math
import tomllib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from importlib.resources import files
from operator import gt
from statistics import fmean
from typing import NamedTuple

from crawler.models.base import Role
from policies.errors import ModelError

RawScorer = Callable[[str, Sequence[str]], Awaitable[list[float]]]

_LEAST_SHARE_RIGHT = 0.75  # of the examples, where the hit must beat a text on another subject
_EXTREME_CHANCE = 1e-9


class Scale(NamedTuple):
    """Where a model puts a text that does not answer a question, and one that does."""

    miss: float
    hit: float
    in_chances: bool = False  # its scores are probabilities, and `miss` and `hit` are their log-odds

    def convert(self, score: float, target: "Scale") -> float:
        """Return the value that lies on `target` as this score does here."""
        value = _log_odds(score) if self.in_chances else score
        return target.miss + (value - self.miss) * (target.hit - target.miss) / (self.hit - self.miss)


# What `measure` gives for the default models: `python -m bench.calibration`.
DEFAULT_SCALES: Mapping[Role, Scale] = {
    "embedder": Scale(miss=0.599, hit=0.857),
    "reranker": Scale(miss=-2.341, hit=2.355),
}


async def measure(score: RawScorer, role: Role, name: str) -> Scale:
    """Return a model's scale, from the bundled examples. Raises `ModelError` if it cannot tell them apart.

    A reranker may give logits or probabilities. It is taken to give the latter if all lie between 0 and 1.
    """
    examples = tomllib.loads(files(__package__).joinpath("calibration.toml").read_text("utf-8"))["examples"]
    rows = await asyncio.gather(
        *(score(asked, [hit, near, examples[at - 1][1]]) for at, (asked, hit, near) in enumerate(examples))
    )
    in_chances = role == "reranker" and all(0 <= value <= 1 for row in rows for value in row)
    hits, near, far = zip(*(map(_log_odds, row) if in_chances else row for row in rows), strict=True)
    scale = Scale(fmean(near + far), fmean(hits), in_chances)
    if scale.hit <= scale.miss or fmean(map(gt, hits, far)) < _LEAST_SHARE_RIGHT:
        job = "a reranker" if role == "reranker" else "an embedding model"
        raise ModelError(f"The model {name} cannot tell an answer from unrelated text. Is it {job}?")
    return scale


def _log_odds(chance: float) -> float:
    """Return log-odds that keep apart the very small chances that some rerankers give."""
    return math.log(max(chance, _EXTREME_CHANCE) / max(1 - chance, _EXTREME_CHANCE))
