"""Whole crawls of the pages and documents that are easiest to miss or to misquote."""

import pytest

import crawler
from tests.crawler.engine.sites import QUICK, page, reply
from tests.crawler.extract.pdfs import pdf
from tests.crawler.extract.test_office import ANSWER, docx, epub
from tests.loopback import Site

QUESTION = "How long does the ferry crossing take?"


def passages_of(pages, file, question=QUESTION):
    with Site(pages) as site:
        return list(crawler.crawl(question, [site.url], db=file, **QUICK).passages)


@pytest.mark.parametrize(
    ("markup", "path", "body"),
    [
        ("<a href=/times.docx>Times</a>", "/times.docx", docx()),
        ("<a href=/times.epub>Times</a>", "/times.epub", epub()),
        ("<a href=/times.csv>Times</a>", "/times.csv", f"Route,Note\nOban,{ANSWER}"),
        ("<embed src=/times.pdf>", "/times.pdf", pdf([ANSWER])),
        ("<button onclick=\"location='/times'\">Times</button>", "/times", page(ANSWER)),
    ],
    ids=["docx", "epub", "csv", "embedded", "scripted"],
)
def test_the_answer_is_reached(file, markup, path, body):
    pages = {"/": page(f"Welcome. {markup}"), path: reply(body=body, content_type="application/octet-stream")}
    assert ANSWER in passages_of(pages, file)[0].text


@pytest.mark.parametrize(("others", "modified"), [("01 Mar 2021", None), ("02 Feb 2020", "2021-03-01")])
def test_a_last_modified_that_a_site_shares_is_no_update(file, others, modified):
    def written(day, *content):
        return reply(body=page(*content), Last_Modified=f"Mon, {day} 10:00:00 GMT")

    pages = {"/": written(others, "Welcome.", "/a", "/b"), "/a": written(others, "Tides.")}
    assert passages_of(pages | {"/b": written("01 Mar 2021", ANSWER)}, file)[0].modified == modified
