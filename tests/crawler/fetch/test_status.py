from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.fetch.base import Response
from crawler.fetch.status import (
    raise_for_status,
    redirect_target,
)
from policies.errors import Fault
from policies.politeness.http_time import MAX_RETRY_AFTER_SECONDS, retry_after_seconds
from tests.crawler.fetch.wire import failure, fetch, raw_server

URL = "https://example.org/docs/old"


def response(status, url=URL, **headers):
    return Response(url, status=status, headers={name.replace("_", "-"): it for name, it in headers.items()})


@pytest.mark.parametrize(
    ("status", "header", "path"),
    [
        (301, b"Location: new", "/docs/new"),
        (302, b"location:  ../a b?q=1 ", "/a%20b?q=1"),
        (303, b"Location: ?page=2", "/docs/old?page=2"),
        (307, b"Location: \\top", "/top"),
        (308, "Location: /조위".encode(), "/%EC%A1%B0%EC%9C%84"),
        (302, b"Location: /caf\xe9", "/caf%E9"),
        (302, b"Location: /docs/old", "/docs/old"),
        (200, b"Refresh: 0; URL='/it;s' ", "/it;s"),
        (200, b"Refresh: 2.5,/new", "/new"),
        (302, b"Refresh: 0;url=new", "/docs/new"),
    ],
)
def test_redirects_lead_where_a_browser_would_go(status, header, path):
    with raw_server(b"HTTP/1.1 %d X\r\n%s\r\n\r\n" % (status, header)) as (url, heads):
        moved = fetch(url + "/docs/old")
    raise_for_status(moved)
    assert redirect_target(moved) == url + path
    assert len(heads) == 1


@pytest.mark.parametrize(
    "shown",
    [
        response(200, refresh="30"),
        response(200, refresh="0; url=old"),
        response(200, refresh="900; url=/logout"),
        response(201, location="/new"),
        response(304, location="/new"),
    ],
)
def test_other_replies_are_shown_as_they_are(shown):
    raise_for_status(shown)
    assert redirect_target(shown) is None


def test_a_redirect_keeps_the_fragment_and_drops_a_password():
    moved = response(301, URL + "#part", location="https://me:secret@example.net/")
    assert redirect_target(moved) == "https://example.net/#part"


@pytest.mark.parametrize("location", ["", "ftp://me:secret@example.org/", "http://[broken"])
def test_a_redirect_to_nowhere_is_unfit(location):
    error = failure(raise_for_status, response(302, location=location))
    assert error.fault is Fault.UNFIT
    assert "secret" not in error.reason


@pytest.mark.parametrize(
    ("failed", "fault"),
    [
        *((response(status), Fault.GONE) for status in (404, 410)),
        *((response(status), Fault.WALL) for status in (401, 403, 451, 999)),
        *((response(status), Fault.BUSY) for status in (408, 429, 500, 503, 522)),
        (response(400), Fault.UNFIT),
        (response(403, retry_after="60"), Fault.BUSY),
        (response(503, cf_mitigated="challenge"), Fault.WALL),
    ],
)
def test_each_failure_has_its_fault(failed, fault):
    error = failure(raise_for_status, failed)
    assert error.fault is fault
    assert f"HTTP {failed.status}" in error.reason


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        (" 1.5 ", 1.5),
        ("Sun, 06 Nov 1994 08:50:07 GMT", 30),
        ("Sunday, 06-Nov-94 08:50:07 GMT", 30),
        ("Sun Nov  6 08:50:07 1994", 30),
        ("Sat, 05 Nov 1994 00:00:00 GMT", 0),
        ("9" * 400, MAX_RETRY_AFTER_SECONDS),
        ("-5", None),
        ("nan", None),
    ],
)
def test_retry_after_is_seconds_or_a_date_on_the_servers_clock(value, seconds):
    busy = response(429, retry_after=value, date="Sun, 06 Nov 1994 08:49:37 GMT")
    assert failure(raise_for_status, busy).retry_after_seconds == seconds


@given(st.text() | st.from_regex(r"\d{1,3} Nov \d{1,12} \d{1,3}:\d\d [+-]\d{1,9}", fullmatch=True))
def test_any_retry_after_gives_a_bounded_wait_or_none(value):
    assert 0 <= (retry_after_seconds(value, "", datetime.now(UTC)) or 0) <= MAX_RETRY_AFTER_SECONDS
