"""How much a page's age matters to a question, and whether a page falls in the range asked for."""

import re
from datetime import date, datetime

from dateutil.relativedelta import relativedelta

from policies.dates import parsing
from policies.dates.evidence import Dated
from policies.errors import UsageError

_RECENT = re.compile(
    r"""\b(?:latest|newest|recent|recently(?![ -]used)|currently|nowadays|today|right\ now|news
    |up[ -]to[ -]date|what(?:'s|’s|\ is)\ new|(?:this|last|past)\ (?:week|month|year)|as\ of\ now|these\ days
    |neu(?:e)?ste[mnrs]?|aktuell\w*|derzeit\w*|zurzeit|kürzlich|heute|diese[ms]\ jahr
    |récent\w*|récemment|actuel\w*|aujourd['’]hui|dernières?\ (?:version|nouvelle|mise)s?|cette\ année
    |recientes?|recientemente|actualmente|hoy|últimas?\ (?:versi[oó]n|versão|not[ií]cia|novedad)\w*|este\ año
    |recent[ei]|recentes|recentemente|atual(?:mente)?|hoje|attual\w+|oggi|ultim[ae]\ (?:version|notizi)e
    |nieuwste|huidige|vandaag|najnowsz\w+|aktualn\w+|obecnie|senaste|nyeste|güncel|en\ son|terbaru|mới\ nhất
    |последн\w+\ (?:верси|новост|изменени)\w+|новейш\w+|актуальн\w+|сейчас|сегодня|недавн\w+|найновіш\w+)\b
    |\b(?:the|its|their|is|are)\ current\ (?!(?:working\ )?(?:director|thread|process|user|row|line|time
        |date|session|transaction|request|value|file|scope|branch|task|object|page|connection|locale))
    |\b(?:versi[oó]n|precio|estado|situaci[oó]n|presidente)\ actual\b|\bactual\ (?:presidente|versión)
    |最新|最近|目前|现在|現在|近期|今年|今天|今日|최신|최근|현재|요즘|올해|오늘|أحدث|नवीनतम|ล่าสุด""",
    re.IGNORECASE | re.VERBOSE,
)
_YEAR = re.compile(r"(?<![\d.:-])(?:19|20)\d\d(?!\d|\.\d)")
_WEEKDAY = re.compile(r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?", re.IGNORECASE)
_SCALE = {"high": 1.0, "medium": 0.7, "low": 0.35}
_NEUTRAL_AGE_DAYS = 730
_FORMS = 'Write 2024, 2024-03, 2024-03-04, "4 March 2024" or "30 days ago".'


def wants_recent(question: str, today: date) -> bool:
    """Return whether the question asks about now. One that names only earlier years asks about then."""
    years = [year for year in map(int, _YEAR.findall(question)) if year <= today.year + 1]
    if years and max(years) >= today.year:
        return True
    if (
        years
        and max(years) < today.year - 1
        and not re.search(r"(?i)\b(?:since|seit|depuis|desde)\b", question)
    ):
        return False
    return _RECENT.search(question) is not None


def freshness(dated: Dated | None, today: date) -> float:
    """Return 1 for today, 0 at two years and toward -1 after, shrunk by doubt. An unknown date gives 0."""
    if dated is None:
        return 0.0
    first, last = _span(dated.value)
    middle = first + (min(last, today) - first) / 2
    age_days = max((today - middle).days, 0)
    # A hyperbola, since exponential decay could not tell eight years old from twelve.
    return _SCALE[dated.confidence] * (_NEUTRAL_AGE_DAYS - age_days) / (_NEUTRAL_AGE_DAYS + age_days)


def last_updated(published: Dated | None, modified: Dated | None) -> Dated | None:
    """Return the later date. A doubtful update, such as a server's file time, yields to a sure date."""
    if published and modified and (published.confidence, modified.confidence) == ("high", "low"):
        return published
    return max(filter(None, (modified, published)), key=lambda dated: dated.value, default=None)


def within(dated: Dated | None, since: date | None, until: date | None) -> bool | None:
    """Return whether any day that `dated` may mean is in the range, ends included. None if undated."""
    if dated is None:
        return None
    first, last = _span(dated.value)
    return (since is None or last >= since) and (until is None or first <= until)


def typed_date(text: str | date, *, end: bool, today: date) -> date:
    """Return the first day, or with `end` the last, of a date as a person types it.

    "30 days ago" counts back from `today`.
    """
    if isinstance(text, date):
        return text.date() if isinstance(text, datetime) else text
    text = " ".join(str(text).split())
    mention = parsing.field(text)
    if mention is None:
        if ago := parsing.relative(text, today, past_implied=True):
            return ago[0]
        raise UsageError(f"{text[:60]!r} is not a date. {_FORMS}")
    if not _WEEKDAY.fullmatch(text[: mention.start]) or not re.fullmatch(
        r"|[T ]\d\d?:.*|\.", text[mention.end :]
    ):
        raise UsageError(f"{text[:60]!r} is not one date. {_FORMS}")
    if len(mention.readings) > 1:
        raise UsageError(f"{text!r} could be two dates. Write {' or '.join(mention.readings)}.")
    return _span(mention.readings[0])[end]


def _span(value: str) -> tuple[date, date]:
    """Return the first and the last day of a year, a month or a day."""
    first = date.fromisoformat(f"{value}-01-01"[:10])
    if len(value) == 10:
        return first, first
    return first, first + relativedelta(month=12 if len(value) == 4 else first.month, day=31)
