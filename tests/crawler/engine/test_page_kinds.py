"""Whole crawls of the pages and documents that are easiest to miss or to misquote."""

import pytest

import crawler
from tests.crawler.engine.sites import QUICK, fact, page, reply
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


def test_an_excerpt_on_a_listing_is_cited_alone_and_with_its_own_date(file):
    post = "<article><h2><a href=/{0}>{0}</a></h2><time datetime={1}>Then</time><p>{2}</article>"
    posts = post.format("Buses", "2024-05-06", "The bus takes 9 minutes.") + post.format(
        "Boats", "2019-01-02", ANSWER
    )
    listing = f"<meta property=article:published_time content=2024-05-06><h1>News</h1>{posts}"
    best = passages_of({"/": listing}, file)[0]
    assert (ANSWER in best.text, "bus" in best.text, best.published) == (True, False, "2019-01-02")


def test_a_row_of_a_long_table_comes_with_its_column_names(file):
    rows = "".join(f"<tr><td>Port {number}<td>{number}" for number in range(300))
    table = f"<h1>Routes</h1><table><tr><th>Harbour<th>Minutes{rows}<tr><td>Lowerness<td>55{rows}</table>"
    best = passages_of({"/": table}, file, "Lowerness")[0]
    assert "| Lowerness | 55 |" in best.text
    assert "Minutes" in best.columns


def test_a_passage_has_what_its_colon_announces_and_its_whole_heading_path(file):
    filler = "".join(f"<p>{fact(f'tide {number}', 'Gulls rest')}" for number in range(12))
    times = "<h3>Times</h3><p>The ferry crossing takes this long:<ul><li>55 min</ul>"
    best = passages_of({"/": f"<h1>Travel</h1><h2>By sea</h2>{filler}{times}<h2>Birds</h2>{filler}"}, file)[0]
    assert best.text.endswith("this long:\n\n- 55 min")
    assert tuple(best.heading_path) == ("Travel", "By sea", "Times")
