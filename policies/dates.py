"""Weighing the evidence for when a page was published and last modified."""

from typing import Literal, NamedTuple

Confidence = Literal["high", "medium", "low"]


class Dated(NamedTuple):
    """A date that we believe, with where it came from and how far to trust it."""

    value: str  # ISO 8601 at the precision known: 2021, 2021-04 or 2021-04-17
    source: str
    confidence: Confidence

    @property
    def precision(self) -> Literal["year", "month", "day"]:
        return "year" if len(self.value) == 4 else "month" if len(self.value) == 7 else "day"


class Evidence(NamedTuple):
    """One place that names a date for a page."""

    value: str  # as in Dated
    source: str
    role: Literal["published", "modified", "either"]
