"""A conditional logit model of which link to fetch next, fitted on recorded choices.

A link's chance of being chosen grows exponentially with its score. The fit makes the expected worth of
the choice as large as it can, and holds each weight near a starting value, since sites are few.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import mean

import numpy as np
from scipy.optimize import minimize

from bench.fit_ranking.replay import Replay

LOG_ODDS = 8.0  # for one point of score. It fixes the scale that the unfitted weights were chosen on
_HOPELESS = 0.01  # added to each choice's worth, so that questions which no ranking can answer weigh little
_PULL = 0.1  # toward the starting weights
_PER_QUESTION = 0.7  # a question with n choices counts n ** (1 - this) times


class Choices:
    """The choices of many replays, as arrays over all their links."""

    def __init__(self, replays: Sequence[Replay], names: Sequence[str]) -> None:
        parts, fixed, worth, sizes, importance = [], [], [], [], []
        for each in replays:
            columns = [each.names.index(name) for name in names] if each.choices else []
            for choice in each.choices:
                fitted = choice.parts[:, columns].astype(np.float32)
                rest = choice.scores - fitted @ [each.weights[name] for name in names]
                parts.append(LOG_ODDS * fitted)
                fixed.append(LOG_ODDS * rest + np.log(choice.represents))
                worth.append(choice.worth)
                sizes.append(len(rest))
                importance.append(len(each.choices) ** -_PER_QUESTION)
        self._parts, self._fixed, self._worth = map(np.concatenate, (parts, fixed, worth))
        self._sizes, self._starts = sizes, np.cumsum(sizes) - sizes
        self._importance = np.array(importance) / sum(importance)

    def loss(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """Return minus the mean logarithm of the expected worth, and its gradient."""
        logits = self._parts @ weights.astype(np.float32) + self._fixed
        odds = np.exp(logits - self._spread(np.maximum.reduceat(logits, self._starts)))
        chances = odds / self._spread(np.add.reduceat(odds, self._starts))
        expected = np.add.reduceat(chances * self._worth, self._starts)
        slopes = chances * (self._worth - self._spread(expected))
        slopes *= self._spread(self._importance / (expected + _HOPELESS))
        gradient = slopes.astype(np.float32) @ self._parts
        return -float(self._importance @ np.log(expected + _HOPELESS)), -gradient.astype(float)

    def _spread(self, by_choice: np.ndarray) -> np.ndarray:
        return np.repeat(by_choice, self._sizes)


def fit(replays: Sequence[Replay], start: Mapping[str, float]) -> dict[str, float]:
    """Return fitted weights for the parts named in `start`. None changes its sign."""
    choices, origin = Choices(replays, list(start)), np.array(list(start.values()))

    def penalised(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient = choices.loss(weights)
        return loss + _PULL * np.sum((weights - origin) ** 2), gradient + 2 * _PULL * (weights - origin)

    bounds = [(0, None) if weight >= 0 else (None, 0) for weight in origin]
    found = minimize(penalised, origin, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6})
    return {name: round(float(weight), 2) for name, weight in zip(start, found.x, strict=True)}


def loss(replays: Sequence[Replay], weights: Mapping[str, float]) -> float:
    return Choices(replays, list(weights)).loss(np.array(list(weights.values())))[0]


def revelations(replays: Sequence[Replay]) -> dict[str, float]:
    """Return what the visited groups of each link type revealed on average. Each site counts once."""
    seen: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for each in replays:
        for link_type, revealed in each.revealed:
            seen[link_type][each.question.site].append(revealed)
    return {name: round(mean(map(mean, by_site.values())), 2) for name, by_site in seen.items()}
