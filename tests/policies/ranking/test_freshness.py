from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.dates.evidence import Dated
from policies.errors import UsageError
from policies.ranking.freshness import freshness, last_updated, typed_date, wants_recent, within

TODAY = date(2025, 6, 15)


def dated(value, confidence="high"):
    return Dated(value, "meta", confidence)


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2024", "2024-01-01", "2024-12-31"),
        ("2024-02", "2024-02-01", "2024-02-29"),
        ("03/2024", "2024-03-01", "2024-03-31"),
        (" march  2024 ", "2024-03-01", "2024-03-31"),
        ("2024年3月", "2024-03-01", "2024-03-31"),
        ("3 March 2024", "2024-03-03", None),
        ("Mar 3rd, 2024", "2024-03-03", None),
        ("2024/3/4", "2024-03-04", None),
        ("20240304", "2024-03-04", None),
        ("2024-03-04T10:00:00Z", "2024-03-04", None),
        ("25/03/2024", "2024-03-25", None),
        ("30 days ago", "2025-05-16", None),
        ("30d", "2025-05-16", None),
        ("2w", "2025-06-01", None),
        ("6 months", "2024-12-15", None),
        ("a year ago", "2024-06-15", None),
        ("Yesterday", "2025-06-14", None),
        (date(2024, 3, 4), "2024-03-04", None),
        (datetime(2024, 3, 4, 5, tzinfo=UTC), "2024-03-04", None),
    ],
)
def test_dates_are_taken_as_people_type_them(text, first, last):
    assert typed_date(text, end=False, today=TODAY).isoformat() == first
    assert typed_date(text, end=True, today=TODAY).isoformat() == (last or first)


@pytest.mark.parametrize("text", ["03/04/2021", "3.4.2021"])
def test_an_ambiguous_date_is_refused_with_both_fixes(text):
    with pytest.raises(UsageError, match="2021-04-03 or 2021-03-04"):
        typed_date(text, end=False, today=TODAY)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "soon",
        "2024-13",
        "2024-02-30",
        "30 February 2024",
        "3 March",
        "6m",
        "30",
        "2024-03-04 to 2024-05-06",
        "before March 2024",
        "2024030412345",
    ],
)
def test_what_is_not_one_date_is_refused_with_examples(text):
    with pytest.raises(UsageError, match="Write 2024, 2024-03"):
        typed_date(text, end=False, today=TODAY)


@given(st.dates(date(1900, 1, 1), date(2099, 12, 31)), st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y"]))
def test_any_day_survives_being_typed(day, form):
    assert typed_date(day.strftime(form), end=True, today=TODAY) == day


@pytest.mark.parametrize(
    "question",
    [
        "What is the latest Python release?",
        "Who is the current prime minister?",
        "Best laptops of 2025",
        "Latest changes since 2020",
        "Was ist die neueste Version?",
        "Quelle est la dernière version de Django ?",
        "¿Cuál es la última versión?",
        "Qual é a versão mais recente?",
        "Какая последняя версия?",
        "Python的最新版本是什么",
        "最新のバージョンは？",
        "최신 버전은 무엇인가요?",
    ],
)
def test_questions_about_now_want_recent_pages(question):
    assert wants_recent(question, TODAY)


@pytest.mark.parametrize(
    "question",
    [
        "How do I create a new table?",
        "How do I get the current working directory?",
        "How does a least recently used cache work?",
        "What is alternating current?",
        "What was the latest release in 2012?",
        "What is the actual size of a page?",
        "Why is the buffer 2048 bytes?",
    ],
)
def test_timeless_questions_do_not(question):
    assert not wants_recent(question, TODAY)


def test_freshness_falls_with_age_and_shrinks_with_doubt():
    scores = [freshness(dated(value), TODAY) for value in ("2025-06-15", "2025", "2023-06", "2015", "2005")]
    assert scores == sorted(set(scores), reverse=True)
    assert scores[0] == 1 and -1 < scores[-1] < 0
    assert freshness(None, TODAY) == 0 < freshness(dated("2025", "low"), TODAY) < scores[1]


def test_last_updated_is_the_later_date_unless_that_is_doubtful():
    assert last_updated(dated("2019-03-04"), dated("2024-06-01")).value == "2024-06-01"
    assert last_updated(dated("2019-03-04"), dated("2024-06-01", "low")).value == "2019-03-04"
    assert last_updated(None, dated("2024", "low")).value == "2024"
    assert last_updated(None, None) is None


def test_a_range_includes_its_ends_and_any_vague_date_that_touches_it():
    since, until = date(2024, 3, 4), date(2024, 3, 10)
    assert all(
        within(dated(value), since, until) for value in ("2024", "2024-03", "2024-03-04", "2024-03-10")
    )
    assert not any(within(dated(value), since, until) for value in ("2023", "2024-04", "2024-03-03"))
    assert within(None, since, until) is None
