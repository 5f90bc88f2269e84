"""An evening's article is tomorrow's in UTC. Finding the day that it was for the publisher."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache

from policies.dates.evidence import Evidence, Role
from policies.dates.vocabulary import WESTERN_DOMAINS

_CLOCK = re.compile(r"[T |](\d\d)[:h](\d\d)[\d:.]* ?(?:(?P<utc>Z$|(?:GMT)?[+-]00:?00|UTC$|GMT$)|$)")
_OFFSET = re.compile(r":\d\d:\d\d(?:\.\d{1,6})? ?([+-](?:0[1-9]|1[0-4])):?[03]0")
_DOMAIN = re.compile(r"[^/]*//[^/]*\.([a-z]{2})(?:[:/]|$)")
_MIDDAY_HOURS = range(9, 18)
_SAME_DAY_HOURS = range(5, 22)  # from America's east coast to Europe


def utc_hours(stamps: list[str]) -> list[float | None]:
    """The time of day of each stamp that is in UTC: it says so, or shows the same time as one that does."""
    clocks = [_CLOCK.search(stamp[:60]) for stamp in stamps]
    in_utc = {clock.group(1, 2) for clock in clocks if clock and clock["utc"]}
    return [
        int(clock[1]) + int(clock[2]) / 60 if clock and clock.group(1, 2) in in_utc else None
        for clock in clocks
    ]


def leaves_no_doubt(utc_hour: float | None) -> bool:
    """Whether a time with this UTC hour, if it has one, falls on the same day for nearly all publishers."""
    return utc_hour is None or int(utc_hour) in _MIDDAY_HOURS


def in_local_time(
    evidence: list[Evidence], hours: list[float | None], from_url: list[Evidence], html: str, url: str
) -> Iterator[Evidence]:
    """Move each UTC date to the day that the page shows, or else to the day in the page's time zone."""
    timed = list(zip(evidence, hours, strict=True))
    local = {(item.value, item.role) for item in from_url + [item for item, hour in timed if hour is None]}
    offset = cache(lambda: _offset_hours(html, url))
    for item, hour in timed:
        if hour is None or len(item.value) < 10:
            yield item
        elif day := _day_shown(item, hour, local):
            yield item._replace(value=day)
        elif int(hour) in _SAME_DAY_HOURS:
            yield item
        else:
            days = (hour + offset()) // 24 if hour else 0  # midnight stands for an unknown time
            yield Evidence(_moved(item.value, days), "utc-time", item.role)


def _day_shown(item: Evidence, hour: float, local: set[tuple[str, Role]]) -> str | None:
    days = item.value, _moved(item.value, -1 if hour < 11 else 1)
    roles = (item.role,) if leaves_no_doubt(hour) else (item.role, "either")
    return next((day for role in roles for day in days if (day, role) in local), None)


def _offset_hours(html: str, url: str) -> int:
    """The zone of the page's other timestamps if they agree, or else that of its country, or else 0."""
    offsets = set(_OFFSET.findall(html))
    if len(offsets) == 1:
        return int(offsets.pop())
    domain = _DOMAIN.match(url)
    return WESTERN_DOMAINS.get(domain[1], 0) if domain else 0


def _moved(day: str, days: float) -> str:
    return (date.fromisoformat(day) + timedelta(days)).isoformat()
