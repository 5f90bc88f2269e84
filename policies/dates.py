"""Weighing the evidence for when a page was published and last modified."""

from collections.abc import Iterable
from datetime import date, timedelta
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


# The chance that a source is right when it stands alone. These names are stored, so they never change.
_TRUST = {
    "json-ld": 0.9,
    "meta": 0.9,
    "microdata": 0.8,
    "wordpress": 0.8,
    "drupal": 0.8,
    "ghost": 0.8,
    "feed": 0.8,
    "reader": 0.8,
    "label": 0.75,
    "url": 0.7,
    "time": 0.65,
    "byline": 0.6,
    "script": 0.6,
    "pdf": 0.6,
    "search": 0.5,
    "sitemap": 0.45,
    "text": 0.35,
    "last-modified": 0.3,
}
_TRUST_IN_OTHERS = 0.3
_HIGH, _MEDIUM = 0.9, 0.55
_EARLIEST = "1991"  # before the web, a date is a placeholder such as 1970-01-01 or the subject of the page


def weigh(evidence: Iterable[Evidence], today: date) -> tuple[Dated | None, Dated | None]:
    """The published and the modified date that the evidence best supports, whatever its order."""
    latest = (today + timedelta(days=1)).isoformat()  # somewhere it is tomorrow already
    usable = {item for item in evidence if _EARLIEST <= item.value <= latest}
    updates = [item for item in usable if item.role == "modified"]
    published = _best([item for item in usable if item.role != "modified"], newest=False)
    if published:
        updates = [item for item in updates if item.value >= published.value[: len(item.value)]]
    return published, _best(updates, newest=True)


def _best(evidence: list[Evidence], *, newest: bool) -> Dated | None:
    if not evidence:
        return None
    values = sorted({item.value for item in evidence}, reverse=newest)
    value = max(values, key=lambda value: _belief(item for item in evidence if value.startswith(item.value)))
    belief = _belief(item for item in evidence if value.startswith(item.value))
    source = max(sorted(item.source for item in evidence if item.value == value), key=_trust)
    return Dated(value, source, "high" if belief >= _HIGH else "medium" if belief >= _MEDIUM else "low")


def _belief(evidence: Iterable[Evidence]) -> float:
    doubt = 1.0
    for source in sorted({item.source for item in evidence}):
        doubt *= 1 - _trust(source)
    return 1 - doubt


def _trust(source: str) -> float:
    return _TRUST.get(source, _TRUST_IN_OTHERS)
