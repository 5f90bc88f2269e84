"""Telling formats apart, and reading those that are not HTML."""

import pytest

from crawler.extract.documents import read_document
from crawler.extract.markdown import read_markdown
from crawler.page import Link
from policies.errors import Fault, PageError
from tests.crawler.extract.pdfs import SITE, pdf

URL = f"{SITE}/get?id=7"


ENCRYPTION = (
    f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >>"
)


@pytest.mark.parametrize(
    ("body", "media_type", "reason"),
    [
        (pdf(["Secret"], trailer=ENCRYPTION), "application/pdf", "encrypted"),
        (pdf([]), "application/pdf", "scanned"),
        (b"%PDF-1.7\nnothing more", "application/pdf", "damaged"),
        (b"PK\x03\x04<html>", "text/html", "ZIP"),
        (b"\x89PNG\r\n", "", "image"),
        (b'<?xml version="1.0"?><svg><text>x</text></svg>', "", "image"),
        (bytes(range(256)) * 9, "text/plain", "binary"),
        (b"body { margin: 0 }", "text/css", "style sheet"),
        (b" \n", "text/html", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_reason(body, media_type, reason):
    with pytest.raises(PageError, match=reason) as refusal:
        read_document(body, URL, {"Content-Type": media_type})
    assert refusal.value.fault is Fault.UNFIT


@pytest.mark.parametrize(
    ("body", "media_type", "text"),
    [
        (b"<!DOCTYPE html><p>Tides", "application/pdf", "Tides"),
        (b"<!-- a --> <html><p>Tides", "text/plain", "Tides"),
        (b'<?xml version="1.0"?>\n<html><p>Tides</p></html>', "application/xhtml+xml", "Tides"),
        (b"<p>Tides</p>", "", "Tides"),
        (b"Tides &amp; times", "text/html", "Tides & times"),
        (b"<html><pre>\n%PDF-1.4</pre>", "text/html", "```\n%PDF-1.4\n```"),
        (b"A file opens with\n%PDF-1.4\nand so on", "text/plain", "A file opens with\n%PDF-1.4\nand so on"),
        ("<html><p>Tides".encode("utf-16"), "", "Tides"),
        (b"Use <b>x</b>\r\n  a[i](x) * 2 * 3\n", "text/plain", "Use <b>x</b>\n  a[i](x) * 2 * 3"),
        (b"See [tides](/tides).", "text/plain", "See tides."),
        (b"# Tides\n\nThey are **high**.", "", "# Tides\n\nThey are high."),
        (b"*Tides*", "text/markdown", "Tides"),
    ],
)
def test_the_format_is_told_by_content(body, media_type, text):
    assert read_document(body, f"{SITE}/paper.pdf", {"Content-Type": media_type}).text == text


def test_markdown_is_reduced_to_light_markdown():
    source = (
        "Tides\n=====\n\nA **vector<int>** of ![x](x.png)`a*b*c`, no <script> here.\n\n* one\n    * two\n\n"
        "```py\nif a:\n    [b](c)\n```\n\n| A | B |\n|---|--:|\n| 1<br>2 | 3 |\n"
    )
    page = read_markdown(source, URL)
    assert page.title == "Tides"
    assert page.text == (
        "# Tides\n\nA vector<int> of a*b*c, no <script> here.\n\n- one\n  - two\n\n"
        "```\nif a:\n    [b](c)\n```\n\n| A | B |\n| --- | --- |\n| 1 2 | 3 |"
    )
    assert not page.links


def test_markdown_links_get_context_and_the_summary_adds_the_rest():
    summary = [("pass", f"{SITE}/pass_(weekly)"), ("Jobs", f"{SITE}/jobs"), ("Mail", "mailto:a@b.example")]
    page = read_markdown(
        "Buy a [pass](/pass_(weekly)) on board.\n\n* [Map][m]\n\n[m]: /map", URL, links=summary
    )
    assert page.links == [
        Link(f"{SITE}/pass_(weekly)", "pass", "Buy a pass on board."),
        Link(f"{SITE}/map", "Map"),
        Link(f"{SITE}/jobs", "Jobs", in_main_text=False, region="other"),
    ]


def test_front_matter_gives_title_and_date():
    page = read_document(b'---\ntitle: "Tides"\ndate: 2019-03-04\n---\nTwice a day.', URL)
    assert (page.title, page.published.value, page.text) == ("Tides", "2019-03-04", "Twice a day.")


def test_half_a_surrogate_pair_does_not_break_markdown():
    page = read_markdown("a\ud83d", URL, title="a\ud83d", links=[("a\ud83d", "/a")])
    assert page.text == page.title == page.links[0].text == "a?"
