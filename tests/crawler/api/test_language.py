"""`language` overrules the guess at a question's language, in a crawl as in `pick`."""

import pytest

import crawler
from tests.crawler.engine.sites import QUICK, page
from tests.loopback import Site

# Read as English, these two words match nothing in the text. Finnish stems them to what it has.
QUESTION = "lautan aikataulu"
TEXT = "Lautalla on uudet aikataulut, ja ne ovat voimassa koko kesän."


def test_pick_matches_words_in_the_stated_language():
    assert not crawler.pick(QUESTION, TEXT, models="none")
    assert crawler.pick(QUESTION, TEXT, models="none", language="fi-FI")[0].text == TEXT


def test_a_crawl_keeps_its_language_when_it_is_resumed(tmp_path):
    with Site({"/": page("Tervetuloa.", "/a"), "/a": page(TEXT)}) as site:
        crawler.crawl(QUESTION, [site.url], db=tmp_path / "a.db", **QUICK, max_pages=1, language="fi")
        result = crawler.resume(tmp_path / "a.db", max_pages=9)
    assert [passage.text for passage in result.passages] == [TEXT]


def test_an_unknown_language_is_refused_with_the_known_ones():
    with pytest.raises(crawler.UsageError, match=r"--language is one of af, ar.*not 'Finnish'"):
        crawler.pick(QUESTION, TEXT, language="Finnish")
