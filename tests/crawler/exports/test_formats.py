import csv
import io
import json
import re
from dataclasses import asdict

import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import crawler
from crawler.exports.markdown import Citations
from crawler.exports.rows import MAX_CELL_UNITS, write_csv
from crawler.exports.text import one_line, plain, to_json
from crawler.exports.urls import url_list, write_urls
from storage.records import UrlRecord
from tests.crawler.engine import sites
from tests.crawler.exports.samples import GAP, MARKUP, QUESTION, WALNUT, passage
from tests.loopback import Site

PIECES = [*"`*_[]()<>!#&\\|~$\n\r ab1.-한", "```", "&lt;", "\x1b[31m", "\x9b", "\u202e", "<b>", "http://a.b"]
tricky = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def exported(crawl, format, **options):
    out = io.StringIO()
    crawler.export(crawl, format, out, **options)
    return out.getvalue()


def cell(text):
    out = io.StringIO()
    write_csv([passage(text)], out)
    return next(csv.DictReader(io.StringIO(out.getvalue())))["text"]


def test_escape_sequences_go_and_real_text_stays():
    assert plain("a\x1b[31mb\x1b]0;title\x07c\x9b2Jd\x00\u202e\r\ne") == "abcd\ne"
    assert plain("می\u200cخواهم\t👩\u200d🌾") == "می\u200cخواهم\t👩\u200d🌾"
    assert one_line(" one\n two three", 8) == "one two…"


@given(st.text() | tricky)
def test_json_loses_nothing_and_holds_no_control_character(text):
    assert json.loads(to_json(text)) == text
    assert plain(to_json(text)).splitlines() == [to_json(text)]


def test_json_lines_load_in_pandas_with_every_field(stored, tmp_path):
    crawler.export(stored, "jsonl", tmp_path / "out.jsonl")
    frame = pandas.read_json(tmp_path / "out.jsonl", lines=True)
    passages = list(stored.passages())
    assert list(frame.columns) == list(asdict(passages[0]))
    assert list(frame.text) == [one.text for one in passages]
    assert set(frame.question) == {QUESTION, GAP}


def test_csv_announces_utf8_and_keeps_other_scripts(stored, tmp_path):
    crawler.export(stored, "csv", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfid,question,")
    row = pandas.read_csv(tmp_path / "out.csv").set_index("question").loc[GAP]
    assert row.title.startswith("'=1+1")
    assert row.text.endswith("개암나무 البندق")


@pytest.mark.parametrize("text", ["=1+1", "+1", "- item", "@SUM(1)", "\t=1", "\n=1", "  =1", "＝1", "\0=1"])
def test_no_cell_is_a_formula(text):
    assert cell(text) == "'" + plain(text)


def test_an_ordinary_cell_is_untouched_and_a_huge_one_says_that_it_was_cut():
    assert cell('a = "b",\nc') == 'a = "b",\nc'
    huge = cell("😀" * 20_000)
    assert len(huge.encode("utf-16-le")) // 2 in (MAX_CELL_UNITS - 1, MAX_CELL_UNITS)
    assert "cut to fit" in huge


def test_markdown_numbers_its_citations_across_questions(stored):
    text = exported(stored, "md")
    assert re.findall(r"^\[(\d+)\] ", text, re.M) == ["1", "2"]
    assert text.index(QUESTION) < text.index(WALNUT) < text.index(GAP)
    assert "published 2021-04-17 (high confidence)" in text


@given(tricky, tricky)
def test_page_text_stays_text_in_markdown(text, title):
    link = "https://a.example/a_(b)?c&copy;d"
    document = "".join(Citations({"q": [passage(text, title="T" + title, link=link)]}, "", None))
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(document)
    assert [token.type for token in tokens[3:]] == ["paragraph_open", "inline", "paragraph_close", "fence"]
    assert tokens[-1].content == plain(text) + "\n"
    parts = tokens[4].children
    assert [part.type for part in parts] == ["text", "link_open", "text", "link_close", "text"]
    assert (parts[1].attrs["href"], parts[2].content) == (link, one_line("T" + title, 120))


@given(st.lists(st.lists(st.integers(1, 900), max_size=14), min_size=1, max_size=3), st.integers(200, 9000))
def test_markdown_fits_its_size_and_says_when_it_left_something_out(sizes, max_chars):
    passages = {f"q{n}": [passage("x" * size) for size in some] for n, some in enumerate(sizes)}
    whole, text = ("".join(Citations(passages, "End.\n", size)) for size in (None, max_chars))
    assert len(text) <= max_chars
    assert text == whole or "left out" in text
    numbers = re.findall(r"^\[(\d+)\] ", text, re.M)
    assert numbers == [str(n + 1) for n in range(len(numbers))]
    assert text.count("```") == 2 * len(numbers)


def test_every_question_gets_a_share_of_a_small_size():
    text = "".join(Citations({"a": [passage("A" * 3000)] * 5, "b": [passage("B" * 3000)]}, "", 1000))
    assert "A" * 300 + "…" in text
    assert "B" * 300 + "…" in text


@pytest.mark.parametrize(("format", "max_chars"), [("xml", None), ("csv", 1000), ("md", 10)])
def test_a_wrong_call_is_refused(stored, format, max_chars):
    with pytest.raises(crawler.UsageError):
        exported(stored, format, max_chars=max_chars)


def test_a_description_cannot_leave_its_line_of_the_url_list():
    record = UrlRecord("https://a.example/", "queued", None, 0.5, f'x"\n+ weight: 9 {MARKUP}', 1, None, None)
    text = "".join(url_list([record]))
    assert text.count("<") == 2
    _, line, _ = text.splitlines()
    assert json.loads(line.removeprefix('+ weight: 0.50 "https://a.example/": ')) == one_line(
        record.description
    )


def test_urls_are_listed_by_state(stored):
    out = io.StringIO()
    write_urls(stored, out, "jsonl", "failed")
    record = json.loads(out.getvalue())
    assert record["url"].endswith("/lost")
    assert "404" in record["reason"]


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """A crawl with six passages for its first question, and a question that its site cannot answer."""
    db = tmp_path_factory.mktemp("many") / "crawl.db"
    with Site(sites.hub(6)) as site:
        sites.crawl(db, site, also=["How do sea otters keep warm in Zanzibar?"], min_score=0.1)
    with crawler.open_crawl(db) as crawl:
        yield crawl


def written(crawl, format, **selection):
    crawler.export(crawl, format, out := io.StringIO(), **selection)
    return out.getvalue()


@pytest.mark.parametrize(
    ("format", "mark"),
    [("jsonl", '"text_hash"'), ("csv", '"lexical"'), ("md", "```text"), ("html", "<blockquote>")],
)
def test_every_format_gives_verdicts_and_takes_top_and_min_score(many, format, mark):
    assert written(many, format, min_score=0).count(mark) == 12
    assert written(many, format, top=2).count(mark) == 4
    assert written(many, format, min_score=1).count(mark) == 0
    assert re.search("not_found.*Zanzibar|Not found. No passage mentions Zanzibar", written(many, format))


def test_the_report_of_several_questions_is_brief_and_opens_with_their_verdicts(many):
    table, _, rest = written(many, "html").partition("<main>")
    assert "Answered." in table and "Not found." in table and " way, " in table
    assert rest.count("<blockquote>") == 6


@pytest.mark.parametrize("wrong", [{"top": 0}, {"top": 1.5}, {"min_score": 2}])
def test_a_wrong_selection_is_refused(many, wrong):
    with pytest.raises(crawler.UsageError, match="must be"):
        written(many, "jsonl", **wrong)
