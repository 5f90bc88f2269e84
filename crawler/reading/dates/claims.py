"""Settling what a page's dates leave open, by reading each in the light of the others."""

import re
from datetime import date, timedelta
from typing import NamedTuple

from policies.date_text import Mention, is_day_first
from policies.date_words import DAY_FIRST_DOMAINS
from policies.dates import Evidence, Role

_UTC_HOUR = re.compile(r"[T ](\d\d):\d\d[\d:.]* ?(?:Z$|(?:GMT)?[+-]00:?00|UTC$|GMT$)")
_DAY_FIRST_HOST = re.compile(rf"[^/]*//[^/]*\.(?:{'|'.join(DAY_FIRST_DOMAINS.split())})(?:[:/]|$)")
_MIDDAY_HOURS = range(9, 18)
_SAME_DAY_HOURS = range(5, 22)  # in UTC: when it is the same day from America's east coast to Europe


class Claim(NamedTuple):
    """A date as a page gives it, in which the order of day and month, or the time zone, may be open."""

    mention: Mention
    written: str
    source: str
    role: Role


def settle(claims: list[Claim], from_url: list[Evidence], url: str, language: str) -> list[Evidence]:
    """Each claim as evidence: in the order that the page uses, on the day that it was for the publisher."""
    if not claims:
        return []
    in_url = {item.value for item in from_url}
    certain = in_url | {claim.mention.readings[0] for claim in claims if len(claim.mention.readings) == 1}
    day_first = _order_shown(claims, certain)
    if day_first is None:
        day_first = _order_expected(url, language)
    values = [_reading(claim.mention, certain, day_first) for claim in claims]
    hours = [_UTC_HOUR.search(claim.written[:60]) for claim in claims]
    local = {
        (value, claim.role) for claim, value, hour in zip(claims, values, hours, strict=True) if not hour
    }
    local |= {(value, "published") for value in in_url}
    evidence = []
    for claim, value, hour in zip(claims, values, hours, strict=True):
        item = Evidence(value, claim.source, claim.role)
        evidence.append(_in_local_time(item, int(hour[1]), local) if hour and len(value) == 10 else item)
    return list(dict.fromkeys(evidence))


def _reading(mention: Mention, certain: set[str], day_first: bool | None) -> str:
    agreed = certain.intersection(mention.readings)
    return agreed.pop() if len(agreed) == 1 else mention.value(day_first)


def _order_shown(claims: list[Claim], certain: set[str]) -> bool | None:
    """Whether the day comes first in those of the page's numeric dates that leave no doubt."""
    orders = {claim.mention.shows_day_first for claim in claims} - {None}
    orders |= {
        reading == claim.mention.readings[0]
        for claim in claims
        if len(claim.mention.readings) == 2
        for reading in certain.intersection(claim.mention.readings)
    }
    return orders.pop() if len(orders) == 1 else None


def _order_expected(url: str, language: str) -> bool | None:
    day_first = is_day_first(language)
    if _DAY_FIRST_HOST.match(url):
        return None if day_first is False else True  # "en-US" is many a theme's default
    return day_first


def _in_local_time(item: Evidence, hour: int, local: set[tuple[str, Role]]) -> Evidence:
    """An evening's article is tomorrow's in UTC. Follow the page where it shows its own day."""
    neighbour = (date.fromisoformat(item.value) + timedelta(days=-1 if hour < 11 else 1)).isoformat()
    for role in (item.role, "either") if hour not in _MIDDAY_HOURS else (item.role,):
        if (item.value, role) in local:
            return item
        if (neighbour, role) in local:
            return item._replace(value=neighbour)
    return item if hour in _SAME_DAY_HOURS else item._replace(source="utc-time")
