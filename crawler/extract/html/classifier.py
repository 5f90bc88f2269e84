"""The chance that each block is main text, by a small neural network. `bench/fit_maintext.py` fits it."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from itertools import repeat
from typing import Any

import numpy as np

from crawler.extract.html.features import features, opening_words
from crawler.extract.html.structure import Floats, Structure

WEIGHTS_FILE = "classifier.json"
_BATCH_BLOCKS = 16  # BLAS would start threads for a larger product, which cost more than they save


class Classifier:
    """Two tables of log odds, for words in names and in text, and one hidden layer over all features."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self._names, self._words = weights["names"], weights["words"]
        self._hidden = np.array(weights["hidden"], np.float32)
        self._hidden_bias = np.array(weights["hidden_bias"], np.float32)
        self._output, self._output_bias = np.array(weights["output"], np.float32), weights["output_bias"]

    def chances(self, structure: Structure, title: str) -> Floats:
        """For each block of a page, the chance that it is main text."""
        name_odds = summed(self._names, [words for _, words in structure.traits])
        word_odds = summed(self._words, opening_words(structure))
        count = len(structure.blocks)
        inputs = np.zeros((count + -count % _BATCH_BLOCKS, len(self._hidden)), np.float32)
        inputs[:count] = features(structure, title, name_odds, word_odds).T
        hidden = inputs.reshape(-1, _BATCH_BLOCKS, len(self._hidden)) @ self._hidden + self._hidden_bias
        odds = (np.maximum(hidden, 0) @ self._output).ravel()[:count] + self._output_bias
        chances: Floats = (1 + np.tanh(odds / 2, dtype=float)) / 2
        return chances


def summed(odds: Mapping[str, float], word_lists: Iterable[Iterable[str]]) -> Floats:
    """For each list of words, the sum of their log odds."""
    get, nothing = odds.get, repeat(0.0)
    return np.array([sum(map(get, words, nothing)) for words in word_lists], float)


@cache
def fitted() -> Classifier:
    """The classifier with the weights that ship with Forage."""
    return Classifier(json.loads(files(__package__).joinpath(WEIGHTS_FILE).read_bytes()))
