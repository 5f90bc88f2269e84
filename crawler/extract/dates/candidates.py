"""Settling what a page's dates leave open, by reading each in the light of the others."""

import re
from typing import NamedTuple

from crawler.extract.dates import zones
from policies.dates.evidence import Evidence, Role
from policies.dates.parsing import Mention, is_day_first
from policies.dates.vocabulary import DAY_FIRST_DOMAINS

_DAY_FIRST_HOST = re.compile(rf"[^/]*//[^/]*\.(?:{'|'.join(DAY_FIRST_DOMAINS.split())})(?:[:/]|$)")


class DateCandidate(NamedTuple):
    """A date as a page gives it, in which the order of day and month, or the time zone, may be open."""

    mention: Mention
    written: str
    source: str
    role: Role


def settle(
    candidates: list[DateCandidate], from_url: list[Evidence], html: str, url: str, language: str
) -> list[Evidence]:
    """Each candidate as evidence: in the page's order of day and month, and in its time zone."""
    if not candidates:
        return []
    certain = {item.value for item in from_url}
    certain |= {
        candidate.mention.readings[0] for candidate in candidates if len(candidate.mention.readings) == 1
    }
    day_first = _order_shown(candidates, certain)
    if day_first is None:
        day_first = _order_expected(url, language)
    values = [_reading(candidate.mention, certain, day_first) for candidate in candidates]
    evidence = [
        Evidence(value, candidate.source, candidate.role)
        for candidate, value in zip(candidates, values, strict=True)
    ]
    hours = zones.utc_hours([candidate.written for candidate in candidates])
    return list(dict.fromkeys(zones.in_local_time(evidence, hours, from_url, html, url)))


def is_conclusive(candidates: list[DateCandidate]) -> bool:
    """Whether two sources agree on the publication, an update is stated, and no time zone is in doubt."""
    published = [candidate for candidate in candidates if candidate.role == "published"]
    days = {reading for candidate in published for reading in candidate.mention.readings}
    return (
        len({candidate.source for candidate in published}) > 1
        and [len(day) for day in days] == [10]
        and any(candidate.role == "modified" for candidate in candidates)
        and all(map(zones.leaves_no_doubt, zones.utc_hours([candidate.written for candidate in published])))
    )


def _reading(mention: Mention, certain: set[str], day_first: bool | None) -> str:
    agreed = certain.intersection(mention.readings)
    return agreed.pop() if len(agreed) == 1 else mention.value(day_first)


def _order_shown(candidates: list[DateCandidate], certain: set[str]) -> bool | None:
    """Whether the day comes first in those of the page's numeric dates that leave no doubt."""
    orders = {candidate.mention.shows_day_first for candidate in candidates} - {None}
    orders |= {
        reading == candidate.mention.readings[0]
        for candidate in candidates
        if len(candidate.mention.readings) == 2
        for reading in certain.intersection(candidate.mention.readings)
    }
    return orders.pop() if len(orders) == 1 else None


def _order_expected(url: str, language: str) -> bool | None:
    day_first = is_day_first(language)
    if _DAY_FIRST_HOST.match(url):
        return None if day_first is False else True  # "en-US" is many a theme's default
    return day_first
