"""A page of links that echo the question points at the answer, and is never taken for it."""

import pytest

from tests.crawler.engine.sites import crawl

SEASONS = ["winter", "spring", "summer", "autumn", "storms", "ice", "kelp", "sleep"]
ANCHORS = [f'<a href="/{word}">How sea otters keep warm in {word}</a>' for word in SEASONS]


@pytest.mark.parametrize(
    "links", ["<ul><li>" + "<li>".join(ANCHORS), " | ".join(ANCHORS), "".join(ANCHORS * 4)], ids=range(3)
)
def test_links_that_echo_the_question_do_not_answer_it(file, site, links):
    site.pages = {"/": f"<p>Welcome.</p>{links}"}
    assert crawl(file, site, max_pages=1).status.verdicts[0].verdict == "not_found"


def test_a_sentence_with_several_links_still_answers(file, site):
    site.pages = {
        "/": '<p><a href="/a">Sea otters</a> keep warm with the <a href="/b">densest fur</a> of any '
        '<a href="/c">mammal</a>, which traps a layer of air against the skin.</p>'
    }
    assert crawl(file, site, max_pages=1).status.verdicts[0].verdict == "answered"
