from datetime import UTC, date, datetime
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.extract.dates import header_evidence, metadata_evidence, parse_date, text_evidence, url_evidence

TODAY = date(2025, 6, 15)
SENT = "Sun, 15 Jun 2025 12:00:00 GMT"


@pytest.mark.parametrize(
    "text",
    [
        "2021-04-03T23:30:00-07:00",
        "Sat, 03 Apr 2021 10:00:00 GMT",
        "Sat Apr 3 10:00:00 UTC 2021",
        "D:20210403101500+02'00'",
        "1617444000",
        "April 3rd, 2021",
        "3. April 2021",
        "3 avril 2021",
        "3 de abril de 2021",
        "3 kwietnia 2021",
        "3 апреля 2021 г.",
        "3 Nisan 2021",
        "2021. április 3.",
        "3 अप्रैल 2021",
        "3 أبريل 2021",
        "ngày 3 tháng 4 năm 2021",
        "2021年4月3日",
        "令和3年4月3日",
        "2021년 4월 3일",
        "2021. 4. 3.",
    ],
)
def test_one_day_in_many_hands(text):
    assert parse_date(text) == "2021-04-03"


@pytest.mark.parametrize(
    ("text", "language", "value"),
    [
        ("03/04/2021", "en-US", "2021-03-04"),
        ("03/04/2021", "en-GB", "2021-04-03"),
        ("03/04/2021", "pt_BR", "2021-04-03"),
        ("03/04/2021", "en", "2021"),
        ("03/04/2021", "", "2021"),
        ("03.04.2021", "en-US", "2021"),
        ("04/04/2021", "", "2021-04-04"),
        ("13/04/2021", "en-US", "2021-04-13"),
        ("2021-13-04", "", None),
        ("3.2.25", "de", None),
    ],
)
def test_day_and_month_are_never_guessed(text, language, value):
    assert parse_date(text, language=language) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3 days ago", "2025-06-12"),
        ("vor 3 Tagen", "2025-06-12"),
        ("il y a 3 jours", "2025-06-12"),
        ("hace 3 días", "2025-06-12"),
        ("3天前", "2025-06-12"),
        ("3일 전", "2025-06-12"),
        ("2 hours ago", "2025-06-15"),
        ("2 months ago", "2025-04"),
        ("2 years ago", "2023"),
        ("3 days", None),
    ],
)
def test_an_age_is_only_as_precise_as_its_unit(text, value):
    assert parse_date(text, today=TODAY) == value


@given(
    st.lists(st.sampled_from([*"-/.,: 0139年月日T²٣İ", "2021", "31", "Feb", " years ago"]), max_size=12).map(
        "".join
    )
)
def test_whatever_is_parsed_is_a_real_date(text):
    value = parse_date(text, language="de", today=TODAY)
    assert value is None or date.fromisoformat(f"{value}-01-01"[:10]).isoformat().startswith(value)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("/2021/04/17/title/", "2021-04-17"),
        ("/2021/apr/17/title", "2021-04-17"),
        ("/news/title-2021-04-17.html", "2021-04-17"),
        ("/news/20210417/title", "2021-04-17"),
        ("/2021/04/title.html", "2021-04"),
        ("/2021/04/10-best-books", "2021-04"),
        ("/2021/02/31/title", "2021-02"),
        ("/rfc/2045", None),
        ("/item/1202104179", None),
        ("/CVE-2021-0417", None),
        ("/search?from=/2021/04/17/", None),
    ],
)
def test_dates_in_urls(path, value):
    assert [item.value for item in url_evidence(f"https://example.org{path}")] == ([value] if value else [])


def test_last_modified_counts_when_it_is_older_than_the_response():
    headers = {"Date": SENT, "Last-Modified": "Sun, 15 Jun 2025 08:00:00 GMT"}
    assert header_evidence(headers) == [("2025-06-15", "last-modified", "modified")]


@pytest.mark.parametrize(
    "headers",
    [
        {"date": SENT, "last-modified": "Sun, 15 Jun 2025 11:59:58 GMT"},
        {"Date": SENT, "Last-Modified": "Sun, 15 Jun 2025 07:00:00 -0500"},
        {"Date": SENT, "Age": "86400", "Last-Modified": "Sat, 14 Jun 2025 12:00:00 GMT"},
        {"Last-Modified": format_datetime(datetime.now(UTC).replace(year=2096), usegmt=True)},
        {"Date": SENT, "Last-Modified": "never"},
        {"Date": SENT, "ETag": '"5d41402abc4b2a76b9719d911017c592"'},
    ],
)
def test_the_time_of_the_request_and_nonsense_count_for_nothing(headers):
    assert header_evidence(headers) == []


@pytest.mark.parametrize("etag", ['W/"60683ca0-264"', '"264-5bf0e8a3f2800-gzip"'])
def test_nginx_and_apache_put_the_file_time_in_the_etag(etag):
    assert header_evidence({"Date": SENT, "ETag": etag}) == [("2021-04-03", "etag", "modified")]


def test_reader_metadata_and_pdf_properties():
    metadata = {"article:modified_time": "2024-06-01", "CreationDate": "D:20190304", "expires": "2020-01-01"}
    assert metadata_evidence(metadata, "2019-03-04T10:00:00Z") == [
        ("2024-06-01", "meta", "modified"),
        ("2019-03-04", "pdf", "published"),
        ("2019-03-04", "reader", "published"),
    ]


def test_an_http_date_from_reader_is_only_a_last_modified():
    assert metadata_evidence({}, SENT) == [("2025-06-15", "last-modified", "modified")]
    assert metadata_evidence({}, format_datetime(datetime.now(UTC), usegmt=True)) == []


def test_plain_text_gives_its_byline_and_its_labels_but_not_its_prose():
    prose = "The treaty was signed on 4 May 2001 after long talks between the parties.\n\n"
    text = f"# Title\n\nBy Ann Lee, 3 April 2021\n\n{prose * 20}Last updated: 2022-01-05"
    assert text_evidence(text, "en") == [
        ("2021-04-03", "byline", "either"),
        ("2022-01-05", "label", "modified"),
    ]
    assert text_evidence(prose + "© March 2020", "en") == []
