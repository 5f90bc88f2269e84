"""Hostile and broken input is read or refused, and never does more harm than that."""

import re
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.extract.documents import read_document
from crawler.extract.html.links import MAX_CONTEXT_CHARS
from crawler.extract.html.page import read_html
from crawler.extract.markdown import read_markdown
from policies.errors import PageError

URL = "https://example.org/"


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("<div>" * 100_000, "5,000 deep"),
        ("<div></span>" * 100_000, "5,000 deep"),
        ("<div><!-- </div> -->" * 100_000, "5,000 deep"),
        ("<div title='</div>'>" * 100_000, "5,000 deep"),
        ("<li><dd>" * 100_000, "5,000 deep"),
        ("<p>" + "".join(f"<b id={n}>" for n in range(3000)) + "<p>x" * 3000, "unclosed"),
        ("<p " + " ".join(f"a{n}" for n in range(100_000)) + ">", "2,000 attributes"),
        ("<p>" * 1_000_001, "1,000,000 elements"),
    ],
    ids=lambda value: value[:20],
)
def test_markup_that_would_stall_the_parser_is_refused(html, reason):
    with pytest.raises(PageError, match=reason):
        read_html(html, URL)


@pytest.mark.parametrize(
    "unit", ["<p>word", "<li><a name=x>word", "<dt>word<dd>", "<tr><td><font size=2>word<td>"]
)
def test_a_long_page_that_omits_end_tags_is_not_taken_for_a_deep_one(unit):
    html = ("<table>" if "<tr>" in unit else "") + unit * 21_000
    assert read_html(html, URL).text.count("word") == 21_000


def test_deep_markup_within_the_limit_keeps_its_text():
    assert read_html("<div>word<script>no</script>" * 3000, URL).text.split() == ["word"] * 3000


def test_huge_spans_do_not_inflate_a_table():
    html = "<table>" + "<tr><td colspan=99999999 rowspan=99999999>wide<td>cell" * 500
    text = read_html(html, URL).text
    assert text.count("cell") == 500
    assert len(text) < 2 * len(html)


def test_markdown_of_nothing_but_marks_is_refused():
    with pytest.raises(PageError, match="3,000,000"):
        read_markdown("*a* " * 2_000_000, URL)


TAGS = ["p", "div", "ul", "li", "dl", "dt", "dd", "h2", "pre", "br", "b", "sup", "table", "tr", "caption"]
TAGS += ["th", "td", "td colspan=2", "th colspan=3", "td rowspan=0", "ol start=x", "a href=/a", "a href=/b"]
SOUP = st.lists(
    st.sampled_from([*(f"<{tag}>" for tag in TAGS), *(f"</{tag}>" for tag in TAGS), *["{}"] * 20]),
    max_size=80,
)


@given(SOUP)
def test_no_word_is_lost_from_tag_soup(parts):
    words = [f"w{number}w" for number in range(parts.count("{}"))]
    page = read_html("<h1>Title</h1>" + "".join(parts).format(*words), URL)
    assert set(re.findall(r"w\d+w", page.text)) == set(words)
    assert "\0" not in page.text
    assert all(len(link.context) <= MAX_CONTEXT_CHARS for link in page.links)


@given(st.sampled_from([b"", b"<html>", b"%PDF-1.4\n", b"```\n```\n", b"\xff\xfe"]), st.binary(max_size=200))
def test_any_bytes_give_a_page_or_a_page_error(opening, rest):
    with suppress(PageError):
        assert read_document(opening + rest, URL).url == URL
