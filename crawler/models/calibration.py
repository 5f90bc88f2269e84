"""Putting another model's scores on the scale of the default models, which the cut-offs assume."""

from typing import NamedTuple


class Scale(NamedTuple):
    """Where a model puts a text that does not answer a question, and one that does."""

    miss: float
    hit: float

    def convert(self, value: float, target: "Scale") -> float:
        """The value that lies on `target` as this one does here."""
        return target.miss + (value - self.miss) * (target.hit - target.miss) / (self.hit - self.miss)
