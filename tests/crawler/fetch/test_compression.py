"""Compressed bodies, whole and cut short."""

import gzip
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.fetch.http.compression import decoder_for, zstd
from policies.errors import Fault
from tests.crawler.fetch.wire import PACKERS, failure, fetch, reply

TEXT = random.Random(0).randbytes(30_000).hex(" ").encode()


@pytest.mark.parametrize(("encoding", "pack"), PACKERS)
@pytest.mark.parametrize("body", [b"", b"hi", b"tide " * 900_000], ids=len)
def test_a_whole_body_is_decoded(site, encoding, pack, body):
    site.pages["/"] = reply(pack(body), Content_Encoding=encoding)
    assert fetch(site.url + "/").body == body
    assert encoding in site.log[0].headers["Accept-Encoding"]


@pytest.mark.parametrize(("encoding", "pack"), PACKERS)
@pytest.mark.parametrize("end", [20, 20_000, -1])
def test_a_body_that_is_cut_short_fails_for_now(site, encoding, pack, end):
    site.pages["/"] = reply(pack(TEXT)[:end], Content_Encoding=encoding)
    error = failure(fetch, site.url + "/")
    assert (error.fault, error.reason) == (Fault.BUSY, "the body was cut short")


def test_half_a_gzip_file_fails_for_now(site):
    site.pages["/sitemap.xml.gz"] = reply(gzip.compress(TEXT)[:20_000], Content_Type="application/gzip")
    assert failure(fetch, site.url + "/sitemap.xml.gz").fault is Fault.BUSY


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("gzip", gzip.compress(b"high ") + gzip.compress(b"tide")),
        ("gzip", gzip.compress(b"high tide") + b"\n<!-- cached -->"),
        ("zstd", zstd.compress(b"high ") + zstd.compress(b"tide")),
    ],
    ids=["two members", "trailing text", "two frames"],
)
def test_streams_that_browsers_accept_are_accepted(site, encoding, body):
    site.pages["/"] = reply(body, Content_Encoding=encoding)
    assert fetch(site.url + "/").body == b"high tide"


@pytest.mark.parametrize(("encoding", "pack"), PACKERS)
@settings(max_examples=25, deadline=None, derandomize=True)
@given(text=st.binary(max_size=40), repeats=st.sampled_from([1, 70_000]), size=st.integers(1, 3000))
def test_a_stream_is_whole_at_its_last_byte_however_it_arrives(encoding, pack, text, repeats, size):
    packed, decoder, decoded = pack(text * repeats), decoder_for(encoding), []
    for start in range(0, len(packed), size):
        decoded += decoder.feed(packed[start : start + size])
        assert decoder.is_whole == (start + size >= len(packed))
    assert b"".join(decoded) == text * repeats
