"""Dates that come as named values: HTTP headers, meta tags, PDF properties, and the fields of feeds."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from policies.dates import parsing
from policies.dates.evidence import Evidence, Role
from policies.dates.parsing import Mention
from policies.politeness.http_time import http_time

_NOT_THE_PAGES = re.compile(
    "expir|valid|copyright|event|start|end_?(?:date|time)|embargo|until|birth|video|image|comment|access"
    "|build|cache|crawl|generat|render|server|current|today|revisit|next|accept|receiv|submit|frequen|period"
)
_MODIFIED_NAME = re.compile("modif|updat|lastmod|moddate|revis(?:ed|ion)|changed|edited")
_PUBLISHED_NAME = re.compile(
    "publi(?:sh(?!er)|cation.?(?:date|time))|pub.?(?:date|time)|creat(?:ed|ion|e_?[adt])|issued|posted|uploaded"
)
_DATE_NAME = re.compile(r"date$|datum$|^date\b")
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?")
# nginx writes the file's time and then its size; Apache the size and then the time in microseconds.
_ETAG_TIME = re.compile(
    r'(?:W/)?"(?:([4-7][\da-f]{7})-[\da-f]{1,8}|(?:[\da-f]+-){1,2}([3-7][\da-f]{12})(?:-gzip|-br)?)"'
)
_HTTP_DATE = re.compile(r"\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT")
_JUST_NOW = timedelta(minutes=5)
_READER_CACHE = timedelta(hours=1)
_PRECISION_CHARS = {"years": 4, "months": 7}


def parse_date(text: str, *, language: str = "", today: date | None = None) -> str | None:
    """The date in a field that should hold one, as ISO 8601 at the precision known."""
    if mention := read_field(text):
        return mention.value(parsing.is_day_first(language))
    if ago := parsing.relative(text, today or datetime.now(UTC).date()):
        day, unit = ago
        return day.isoformat()[: _PRECISION_CHARS.get(unit, 10)]
    return None


def read_field(text: str) -> Mention | None:
    """The date in a field that a program wrote, which may be a Unix time."""
    if unix_time := _UNIX_TIME.fullmatch(text):
        text = datetime.fromtimestamp(int(unix_time[1]), UTC).date().isoformat()
    return parsing.field(text)


@lru_cache(maxsize=2048)
def role_of(name: str) -> Role | None:
    """Which of the page's dates a field of this name holds, if any."""
    name = name[:100].lower()
    if _NOT_THE_PAGES.search(name):
        return None
    if _MODIFIED_NAME.search(name):
        return "modified"
    if _PUBLISHED_NAME.search(name):
        return "published"
    return "either" if _DATE_NAME.search(name) else None


def header_evidence(headers: Mapping[str, str]) -> list[Evidence]:
    """`Last-Modified`, or the file time inside an `ETag`, unless it is only the time of the response."""
    named = {name.lower(): value for name, value in headers.items()}
    source, changed = "last-modified", http_time(named.get("last-modified", ""))
    if changed is None:
        source, changed = "etag", _etag_time(named.get("etag", ""))
    if changed is None:
        return []
    sent = http_time(named.get("date", "")) or datetime.now(UTC)
    age = named.get("age", "")
    cached = timedelta(seconds=int(age[:9]) if age.isdecimal() else 0)
    if sent - changed < _JUST_NOW or abs(sent - changed - cached) < _JUST_NOW:
        return []
    return [Evidence(changed.date().isoformat(), source, "modified")]


def metadata_evidence(metadata: Mapping[str, str], published_time: str | None = None) -> list[Evidence]:
    """The dates among a PDF's properties, or in Reader's `metadata` and `publishedTime`."""
    evidence = [
        Evidence(value, "pdf" if name in ("CreationDate", "ModDate") else "meta", role)
        for name, text in metadata.items()
        if isinstance(text, str) and (role := role_of(name)) and (value := parse_date(text))
    ]
    if not published_time:
        return evidence
    if _HTTP_DATE.fullmatch(published_time):  # Reader fell back on the Last-Modified header
        changed = http_time(published_time)
        if changed and datetime.now(UTC) - changed > _READER_CACHE + _JUST_NOW:
            evidence.append(Evidence(changed.date().isoformat(), "last-modified", "modified"))
    # Where Reader copied a meta tag, the copy is no second source.
    elif (value := parse_date(published_time)) and published_time not in metadata.values():
        evidence.append(Evidence(value, "reader", "published"))
    return evidence


def _etag_time(etag: str) -> datetime | None:
    match = _ETAG_TIME.fullmatch(etag)
    if match is None:
        return None
    return datetime.fromtimestamp(int(match[1], 16) if match[1] else int(match[2], 16) // 10**6, UTC)
