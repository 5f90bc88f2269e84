import asyncio
import gzip
import io
import tarfile
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.fetch.base import Request
from crawler.fetch.http import client
from crawler.fetch.http.lenient import mend
from policies.errors import Fault
from policies.urls.networks import AddressSpace
from tests.crawler.fetch.wire import AGENT, PACKERS, endless, failure, fetch, raw_server, reply, run

MB = 2**20
OK = b"HTTP/1.1 200 OK\r\n"
HI = b"Content-Length: 2\r\n\r\nhi"


def test_a_page_comes_back_with_its_headers_and_address_space(site):
    site.pages["/"] = reply(b"hello", ETag='"1"', Set_Cookie="session=secret")
    response = fetch(site.url + "/")
    assert (response.status, response.body, response.address_space) == (200, b"hello", AddressSpace.LOOPBACK)
    assert response.headers["etag"] == '"1"'
    assert "secret" not in repr(response)
    assert site.log[0].headers["User-Agent"] == AGENT


@pytest.mark.parametrize(
    "path", ["/a%2Fb/%7e?b=2&a=%26&utm_source=x", "//Two//slashes/", "/a?", "/100%?q=a+b|[]"]
)
def test_the_url_is_sent_as_given(path):
    with raw_server(OK + HI) as (url, heads):
        fetch(url + path + "#/part")
    assert heads[0].split()[1].decode() == path


@pytest.mark.parametrize("status", [301, 404, 429, 503])
def test_any_status_is_returned_after_one_request_even_with_an_endless_body(site, status):
    site.pages["/"] = endless(b"x", b"x", 0.05, status=status)
    assert fetch(site.url + "/").status == status
    assert site.fetched == ["/"]


def test_validators_are_sent_and_not_modified_comes_back(site):
    site.pages["/"] = reply(status=304)
    assert run(lambda direct: direct(Request(site.url + "/", {"If-None-Match": '"1"'}))).status == 304
    assert site.log[0].headers["If-None-Match"] == '"1"'


def test_on_sent_is_called_before_the_reply_and_only_if_the_request_left(site, closed_url):
    sent = []

    async def waits_for_the_call(request):
        while not sent:  # noqa: ASYNC110
            await asyncio.sleep(0.005)
        return await reply(b"hi")(request)

    def get(url):
        return run(lambda direct: direct(Request(url + "/", on_sent=lambda: sent.append(url))))

    site.pages["/"] = waits_for_the_call
    assert failure(get, closed_url).fault is Fault.UNREACHABLE
    assert get(site.url).body == b"hi"
    assert sent == [site.url]


def test_an_unknown_name_is_unreachable():
    async def unknown(hostname):
        return []

    error = failure(fetch, "http://nowhere.test/", resolver=unknown)
    assert (error.fault, error.reason) == (Fault.UNREACHABLE, "the host name was not found")
    assert (
        run(lambda direct: direct.network.address_space_of("http://nowhere.test/"), resolver=unknown) is None
    )


def test_reachable_connects_without_a_request(site, closed_url):
    assert run(lambda direct: direct.network.is_reachable(site.url + "/"))
    assert not run(lambda direct: direct.network.is_reachable(closed_url + "/"))
    assert site.log == []


@pytest.mark.parametrize(
    "answer",
    [b"", OK + b"Content-Length: 9\r\n\r\nhi", OK + b"Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n"],
    ids=["no reply", "short body", "no last chunk"],
)
def test_a_dropped_connection_is_busy_and_not_asked_again(answer):
    with raw_server(answer) as (url, heads):
        assert failure(fetch, url + "/").fault is Fault.BUSY
    assert len(heads) == 1


def test_a_kept_connection_that_the_server_gave_up_is_replaced():
    async def twice(direct):
        return [(await direct(Request(url + "/"))).body for _ in range(2)]

    with raw_server(OK + HI, b"") as (url, _):
        assert run(twice) == [b"hi", b"hi"]


SLOPPY = {
    "space before the colon": OK + b"X-A : b\r\n" + HI,
    "bad names": OK + b"X A: b\r\n: c\r\nX-\xe9: d\r\nno colon\r\n" + HI,
    "folded": OK + b"X: a\r\n b\r\n" + HI,
    "control bytes": OK + b"X: a\0\x01\xffb\r\n" + HI,
    "long": OK + b"Content-Security-Policy: " + b"x" * 100_000 + b"\r\n" + HI,
    "many": OK + b"Link: </a>\r\n" * 500 + HI,
    "length twice": OK + b"Content-Length: 2, 2\r\n" + HI,
    "length not a number": OK + b"Content-Length: two\r\n\r\nhi",
    "more than the length": OK + HI + b"\n<!-- cached -->",
    "length and chunks": OK + b"Content-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
    "bare line feeds": b"\nHTTP/1.0  200\nContent-Length: 2\n\nhi",
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + HI,
    "bad cookies": OK
    + b'Set-Cookie: a b="; expires=x\r\nSet-Cookie: c=\x01\xff\r\nSet-Cookie: d=\xe9\r\n'
    + HI,
    "charset as encoding": OK + b"Content-Encoding: UTF-8\r\n" + HI,
    "x-gzip": OK + b"Content-Encoding: X-GZIP\r\n\r\n" + gzip.compress(b"hi", mtime=0),
}


@pytest.mark.parametrize("answer", SLOPPY.values(), ids=SLOPPY)
def test_replies_that_browsers_accept_are_accepted(answer):
    async def twice(direct):
        return [await direct(Request(url + "/")) for _ in range(2)]

    with raw_server(answer) as (url, _):
        for response in run(twice):
            assert response.body == b"hi"
            assert all(value.isprintable() for value in response.headers.values())


@pytest.mark.parametrize(
    "answer",
    [b"220 mail ready\r\n\r\n", OK + b"Content-Length: 3\r\n" + HI, OK + b"X: " + b"x" * 270_000],
    ids=["another protocol", "two lengths", "endless head"],
)
def test_replies_that_browsers_refuse_are_unfit(answer):
    with raw_server(answer) as (url, _):
        assert failure(fetch, url + "/").fault is Fault.UNFIT


@given(st.lists(st.sampled_from([b"\r\n", b"\n ", b":", b"7", b",", b"Content-Length", b"\0"]) | st.binary()))
def test_mending_a_mended_head_changes_nothing(pieces):
    mended = mend(OK + b"".join(pieces))
    assert mend(mended[0].removesuffix(b"\r\n\r\n")) == mended


@pytest.mark.parametrize("encoding", ["gzip", "deflate", "br", "zstd"])
def test_a_mislabelled_body_fails_that_url_alone(site, encoding):
    site.pages |= {"/bad": reply(b"<html>plain after all</html>", Content_Encoding=encoding), "/good": "hi"}

    async def both(direct):
        return await asyncio.gather(
            *(direct(Request(site.url + path)) for path in ("/bad", "/good")), return_exceptions=True
        )

    bad, good = run(both)
    assert (bad.fault, good.body) == (Fault.UNFIT, b"hi")
    assert "Content-Encoding" in bad.reason


@pytest.mark.parametrize(("encoding", "pack"), PACKERS)
def test_a_decompression_bomb_costs_no_more_memory_than_the_limit(site, encoding, pack):
    site.pages["/"] = reply(pack(b"a" * (100 * MB)), Content_Encoding=encoding)
    tracemalloc.start()
    error = failure(fetch, site.url + "/")
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert error.reason == "larger than the limit of 32 MB"
    assert peak_bytes < 45 * MB


@pytest.mark.parametrize(
    ("start", "limit"), [(b"<html>", "32 MB"), (b"<urlset>", "50 MB"), (b"%PDF-1.7", "64 MB")]
)
def test_an_endless_body_stops_at_the_limit_for_its_kind(site, start, limit):
    site.pages["/"] = endless(start, b"x" * MB)
    error = failure(fetch, site.url + "/")
    assert (error.fault, error.reason) == (Fault.UNFIT, f"larger than the limit of {limit}")


def test_a_declared_length_past_the_limit_is_refused_unread():
    with raw_server(OK + b"Content-Length: 2000000000\r\n\r\n" + b"x" * 2000, b"") as (url, _):
        assert "limit" in failure(fetch, url + "/").reason


def test_a_trickle_ends_at_the_deadline(site, monkeypatch):
    monkeypatch.setattr(client, "DEADLINE_SECONDS", 0.2)
    site.pages["/"] = endless(b"<html>", b"x", 0.02)
    error = failure(fetch, site.url + "/")
    assert (error.fault, error.reason) == (Fault.BUSY, "timed out after 0.2 s")


def source_archive():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("README"))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("start", "content_type"),
    [
        (b"PK\x03\x04", "application/octet-stream"),
        (b"\0\0\0\x20ftypmp42", "text/html"),
        (b"frames", "video/mp2t"),
        (source_archive(), "application/gzip"),
    ],
    ids=["zip", "video as html", "video by type", "tar.gz"],
)
def test_plainly_unsupported_bodies_are_dropped_at_their_start(site, start, content_type):
    site.pages["/"] = endless(start + bytes(2000), b"x", 0.05, content_type=content_type)
    assert failure(fetch, site.url + "/").reason.startswith("unsupported content")


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (gzip.compress(b"<urlset/>", mtime=0), "application/gzip"),
        (b"Search.setIndex({})", "application/javascript"),
        (b"%PDF-1.4", "image/pdf"),
        (b"<!DOCTYPE html><p>hi", "image/png"),
        ("<p>hi".encode("utf-16"), "text/html"),
    ],
    ids=["packed sitemap", "search index", "mislabelled pdf", "mislabelled html", "utf-16"],
)
def test_whatever_may_be_readable_is_kept(site, body, content_type):
    site.pages["/"] = reply(body, Content_Type=content_type)
    assert fetch(site.url + "/").body == body


def test_cookies_return_to_their_own_host_and_their_number_is_bounded(site):
    site.pages |= {f"/{n}": reply(Set_Cookie=f"c{n}=a/b") for n in range(300)} | {"/": "hi"}

    async def visit(direct):
        for n in range(300):
            await direct(Request(f"http://a.test:{site.port}/{n}"))
        await direct(Request(f"http://a.test:{site.port}/", linked_from=AddressSpace.LOOPBACK))
        await direct(Request(f"http://b.test:{site.port}/"))

    run(visit)
    assert site.log[1].headers["Cookie"] == "c0=a/b"
    assert 0 < site.log[-2].headers["Cookie"].count("=") < 200
    assert "Cookie" not in site.log[-1].headers
