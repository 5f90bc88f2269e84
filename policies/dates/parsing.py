"""Finding dates in text. Patterns say which part is the day, so that dateutil never has to guess."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time
from functools import lru_cache
from typing import NamedTuple

from dateutil.parser import isoparse, parserinfo
from dateutil.relativedelta import relativedelta

from policies.dates import vocabulary


class Mention(NamedTuple):
    """A date in a text. One such as 03/04/2021 has two readings, the day-first one first."""

    start: int
    end: int
    readings: tuple[str, ...]  # ISO 8601 at the precision written
    dotted: bool = False
    shows_day_first: bool | None = None  # as 25/03/2021 does, and 03/25/2021 denies

    def value(self, day_first: bool | None) -> str:
        """The reading in the given order, or else only the year. Dots never put the month first."""
        if len(self.readings) == 1 or day_first:
            return self.readings[0]
        return self.readings[0][:4] if day_first is None or self.dotted else self.readings[1]


class _ManyLanguages(parserinfo):
    MONTHS = vocabulary.MONTHS  # type: ignore[assignment]  # the stubs allow three names a month


_MONTH_NAMES = _ManyLanguages()

_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º|°)?"
_NAME = r"(?P<name>(?:[^\W\d_]|[\u0900-\u0963\u0e31-\u0e4e]){2,12})"  # \w lacks Hindi and Thai vowels
_GAP = r" ?(?:[/-] ?)?"
_YEAR_SIGN = re.compile(r"\d\d|年")  # no form is without one
_START = r"(?<!\d)(?<!\d[.])"
# The most precise forms come first, and each stretch of text is read once.
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_START}{_YEAR}(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?(?P<day>\d\d?)(?!\d)",
        rf"{_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日일号號])?",
        r"(?P<era>令和|平成|民國) ?(?P<year>\d{1,3}|元) ?年 ?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?日",
        rf"(?<!\d)(?P<day>\d\d?) tháng (?P<month>\d\d?),? (?:năm )?{_YEAR}",
        rf"{_START}(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?{_YEAR}",
        rf"(?<![\d:]){_DAY}\.?{_GAP}(?:de |of |d['’]|ב)?{_NAME}\.?,?{_GAP}(?:del? )?{_YEAR}",
        rf"\b{_NAME}\.?[ /-]?{_DAY}(?:[,./-] ?| , | )(?:[\d:]{{8}} (?:\S{{3,5}} )?)?{_YEAR}",
        rf"{_YEAR}[., -] ?{_NAME}[., -] ?(?P<day>\d\d?)(?![\d:])",
        r"(?<![\w./-])(?P<first>\d\d?)/(?P<second>\d\d?)/(?P<year>\d\d)(?![\w/-])",
        # Two digits each, since 3.2.25 is a version.
        r"(?<![\w./-])(?P<first>\d\d)\.(?P<second>\d\d)\.(?P<year>\d\d)(?![\w/-]|\.\d)",
        rf"\b{_NAME}\.?,? (?:del? )?{_YEAR}",
    )
]
ERA_STARTS = {"令和": 2018, "平成": 1988, "民國": 1911}
# These mean a date only where nothing else is expected: in running text they are mostly other numbers.
_BARE = re.compile(
    r"(?P<year>(?:19|20)\d\d)(?:[-/.](?P<month>\d\d?))?|(?P<month_first>\d\d?)[-/.](?P<year_last>\d{4})"
)
_COMPACT = re.compile(r"(?:D:)?(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)(?:(?:\d\d){0,3}(?:\D.*)?)")
_UNIT = "|".join(f"(?P<{unit}>{words})" for unit, words in vocabulary.UNITS.items())
_RELATIVE = re.compile(
    rf"(?P<before>(?:{vocabulary.AGO_BEFORE}) )?(?P<count>\d{{1,4}}|an?\b|one\b|eine[mr]|une?\b|um\b) ?"
    rf"(?:{_UNIT})[^\W\d]{{0,7}}?\.? ?(?P<after>{vocabulary.AGO_AFTER})?"
)


def is_day_first(language: str) -> bool | None:
    """Whether 03/04/2021 is in April in a language such as "de" or "en-GB". None if it varies."""
    tag = language.lower().replace("_", "-")
    return vocabulary.DAY_FIRST.get(tag, vocabulary.DAY_FIRST.get(tag.partition("-")[0]))


def mentions(text: str) -> list[Mention]:
    """The dates in `text`, in order. Its white space must be single spaces."""
    found = []
    for form in _FORMS:
        if here := list(_matches(form, text)):
            found += here
            text = _blanked(text, here)
            if not _YEAR_SIGN.search(text):
                break
    return sorted(found)


def field(text: str) -> Mention | None:
    """The date in a short text that is meant to be one, so that 2021 and 20210417 count too."""
    text = " ".join(text[:200].split())
    if bare := _BARE.fullmatch(text):
        value = _iso(int(bare["year"] or bare["year_last"]), bare["month"] or bare["month_first"], None)
        return Mention(0, len(text), (value,)) if value else None
    if (compact := _COMPACT.fullmatch(text)) and (readings := _readings(compact.groupdict())):
        return Mention(0, len(text), readings)
    if (usual := _FORMS[0].match(text)) and (readings := _readings(usual.groupdict())):
        return Mention(0, usual.end(), readings)
    return next(iter(mentions(text)), None)


def relative(text: str, today: date, *, past_implied: bool = False) -> tuple[date, str] | None:
    """The day meant by "3 weeks ago" or "yesterday", and the unit that it was counted in."""
    text = " ".join(text[:200].lower().split())
    if text in vocabulary.DAYS_AGO:
        return today - relativedelta(days=vocabulary.DAYS_AGO[text]), "days"
    match = _RELATIVE.fullmatch(text)
    if not match or not (past_implied or match["before"] or match["after"]):
        return None
    unit = next(unit for unit in vocabulary.UNITS if match[unit])
    count = int(match["count"]) if match["count"].isdecimal() else 1
    if unit == "years" and count >= 1000:  # 2020年前 is "before 2020"
        return None
    step = relativedelta(**{unit: count})  # type: ignore[arg-type]
    return (datetime.combine(today, time(12)) - step).date(), unit


def _matches(form: re.Pattern[str], text: str) -> Iterator[Mention]:
    for match in form.finditer(text):
        if readings := _readings(match.groupdict()):
            first, second = map(int, match.group("first", "second")) if "first" in form.groupindex else (0, 0)
            shown = first > 12 if max(first, second) > 12 else None
            yield Mention(match.start(), match.end(), readings, "." in match[0], shown)


def _blanked(text: str, found: list[Mention]) -> str:
    letters = list(text)
    for start, end, *_ in found:
        letters[start:end] = "\0" * (end - start)
    return "".join(letters)


def _readings(parts: dict[str, str]) -> tuple[str, ...]:
    year = 1 if parts["year"] == "元" else int(parts["year"])
    if "era" in parts:
        year += ERA_STARTS[parts["era"]]
    elif year < 100:
        year += 1900 if year > 90 else 2000
    if "first" in parts:
        values = [_iso(year, parts["second"], parts["first"]), _iso(year, parts["first"], parts["second"])]
    elif "name" in parts:
        month = _MONTH_NAMES.month(parts["name"])
        values = [_iso(year, str(month), parts.get("day")) if month else None]
    else:
        values = [_iso(year, parts["month"], parts["day"])]
    return tuple(dict.fromkeys(filter(None, values)))


@lru_cache(maxsize=4096)
def _iso(year: int, month: str | None, day: str | None) -> str | None:
    try:
        parsed = isoparse(f"{year:04}-{int(month or 1):02}-{int(day or 1):02}")
    except ValueError:
        return None
    return parsed.date().isoformat()[: 10 if day else 7 if month else 4]
