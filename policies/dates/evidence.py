"""Weighing the evidence for when a page was published and last modified."""

import math
from collections.abc import Container, Iterable
from datetime import date, timedelta
from typing import Literal, NamedTuple

Confidence = Literal["high", "medium", "low"]
Role = Literal["published", "modified", "either"]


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
    role: Role


# The chance that a source is right when it stands alone. These names are stored, so they never change.
_TRUST = {
    "json-ld": 0.93,
    "meta": 0.92,
    "microdata": 0.85,
    "wordpress": 0.85,
    "drupal": 0.85,
    "ghost": 0.85,
    "url": 0.85,
    "feed": 0.8,
    "reader": 0.8,
    "label": 0.8,
    "time": 0.75,
    "byline": 0.7,
    "utc-time": 0.7,
    "script": 0.6,
    "pdf": 0.6,
    "document": 0.6,
    "search": 0.5,
    "sitemap": 0.5,
    "wiki": 0.5,
    "text": 0.4,
    "last-modified": 0.3,
    "etag": 0.3,
}
FILE_TIME_SOURCES = frozenset({"last-modified", "etag"})  # they date the server's file, not its text
_TRUST_IN_OTHERS = 0.3
_TRUST_WITHOUT_ROLE = 0.8  # the most that a date earns when nothing says which of the two it is
_TRUST_WITHOUT_DAY = 0.75  # a factor: /2021/04/ may be only the folder that a page was begun in
_HIGH, _MEDIUM = 0.9, 0.55
_EARLIEST = "1991"  # before the web, a date is a placeholder such as 1970-01-01, or the page's subject


def weigh(evidence: Iterable[Evidence], today: date) -> tuple[Dated | None, Dated | None]:
    """The published and the modified date that the evidence best supports, whatever its order.

    Agreement between sources raises confidence, and contradiction lowers it. A source counts once.
    """
    latest = (today + timedelta(days=1)).isoformat()  # somewhere it is tomorrow already
    usable = sorted({item for item in evidence if _EARLIEST <= item.value <= latest})
    stated = [item for item in usable if item.role == "published"]
    updates = [item for item in usable if item.role == "modified"]
    unclear = [item for item in usable if item.role == "either" and not _after_last_update(item, updates)]

    # A date without a role that matches an update is likely that update: it casts doubt, but cannot win.
    later = {item.value for item in updates} - {item.value for item in stated} if stated else set()
    published = _best(stated + unclear, barred=later)
    if published:
        updates = [item for item in updates if item.value >= published.value[: len(item.value)]]
    updated_on = {item.value for item in updates}
    updates += [item for item in unclear if item.value in updated_on]
    return published, _best(sorted(updates, reverse=True))


def _after_last_update(item: Evidence, updates: list[Evidence]) -> bool:
    """Whether a date is later than the page says it last changed, as that of a coming event is."""
    surer = [update.value for update in updates if _trust(update) >= _trust(item)]
    return bool(surer) and item.value[: len(max(surer))] > max(surer)


def _best(evidence: list[Evidence], barred: Container[str] = ()) -> Dated | None:
    """The likeliest date. Of equals, the first."""
    # 2021-04 is no rival to 2021-04-17, but evidence for it.
    values = dict.fromkeys(item.value for item in evidence)
    vague = {
        value[:chars] for value in values for chars in (4, 7) if len(value) > chars and value not in barred
    }
    odds = {value: _odds(value, evidence) for value in values if value not in vague}
    value = max((value for value in odds if value not in barred), key=odds.__getitem__, default=None)
    if value is None:
        return None
    chance = odds[value] / (1 + sum(odds.values()))
    source = max((item for item in evidence if item.value == value), key=_trust).source
    return Dated(value, source, "high" if chance >= _HIGH else "medium" if chance >= _MEDIUM else "low")


def _odds(value: str, evidence: list[Evidence]) -> float:
    """The odds that at least one of the sources for `value` is right."""
    trusts: dict[str, float] = {}
    for item in evidence:
        if value.startswith(item.value):
            trust = _trust(item) if item.value == value else _trust(item) * _TRUST_WITHOUT_DAY
            trusts[item.source] = max(trust, trusts.get(item.source, 0))
    return 1 / math.prod(1 - trust for trust in trusts.values()) - 1


def _trust(item: Evidence) -> float:
    trust = _TRUST.get(item.source, _TRUST_IN_OTHERS)
    if len(item.value) < 10:
        trust *= _TRUST_WITHOUT_DAY
    return min(trust, _TRUST_WITHOUT_ROLE) if item.role == "either" else trust
