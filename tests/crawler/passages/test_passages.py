"""How much of a page is saved, and where its passages begin and end."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.page import Link
from policies.passages.boundaries import Boundaries
from policies.passages.chunking import CHUNK_CHARS, chunks, sections
from policies.passages.scores import LIKELY_ANSWER
from tests.crawler.passages.samples import ANSWER, OTHER, filler, pick

EVERY_SCORER = pytest.mark.parametrize("choice", ["none", "local"])
CODE = "```\n" + "\n".join(f"dough.fold(turn={n}, rest_minutes=30)" for n in range(12)) + "\n```"


def texts(*arguments, **options):
    return [passage.text for passage in sorted(pick(*arguments, **options), key=lambda it: it.start)]


@EVERY_SCORER
def test_a_clear_best_section_stands_alone_among_others_on_the_subject(choice):
    best = f"## Rising\n\n{ANSWER}\n\nIn summer, eight may be enough."
    text = (
        "## Flour\n\nStrong white flour gives the most open crumb, and a little rye deepens the taste.\n\n"
        "## Crust\n\nSteam in the first minutes of baking keeps the crust thin and makes it shine.\n\n"
        f"{best}\n\n## Storing\n\nWrap the loaf in linen, and keep it out of the refrigerator."
    )
    assert texts(text, choice, page={"title": "Sourdough bread"}) == [best]
    assert texts(text, choice, page={"title": "Sourdough bread"}, min_score=0) == [text]


@EVERY_SCORER
def test_a_second_answer_is_saved_too(choice):
    first, second = f"## Winter\n\n{ANSWER}", f"## Summer\n\n{ANSWER.replace('twelve', 'eight')}"
    assert texts(f"{first}\n\n## Other\n\n{filler(8)}\n\n{second}", choice) == [first, second]


@EVERY_SCORER
def test_growth_stops_at_other_subjects_without_a_heading(choice):
    [saved] = texts(f"{filler(20)}\n\n{ANSWER}\n\n{filler(20)}", choice)
    assert ANSWER in saved
    assert len(saved) < 600


def test_a_passage_is_named_for_the_heading_that_it_starts_under():
    text = f"## Timing\n\nSourdough bread will rise for as long as you let it.\n\n## Kitchen\n\n{ANSWER}"
    assert [(it.heading, it.text) for it in pick(text, min_score=0)] == [("Timing", text)]


def test_the_code_that_an_answer_announces_comes_with_it_whole():
    section = f"## Kitchen\n\n{ANSWER} Fold it like this:\n\n{CODE}"
    assert texts(f"{filler(9)}\n\n{section}\n\n## Other\n\n{filler(9)}") == [section]


def test_an_answer_inside_code_keeps_both_fences():
    code = CODE.replace("dough.fold(turn=8", "sourdough_bread.rise(long=True, need=8")
    [saved] = texts(f"{filler(9)}\n\n{code}\n\n## Other\n\n{filler(9)}")
    assert code in saved


CONTENTS = ["Why sourdough bread needs to rise", "How long sourdough bread needs to rise", "Shaping a loaf"]
LISTING = "## Contents\n\n" + "\n".join(f"- 2.{n}. {entry}" for n, entry in enumerate(CONTENTS))


def test_a_list_of_links_gives_way_to_the_text():
    text = f"{LISTING}\n\n## Kitchen\n\n{ANSWER}"
    assert texts(text, page={"links": [Link("", it) for it in CONTENTS]}) == [f"## Kitchen\n\n{ANSWER}"]
    assert texts(text) == [text]  # the same lines, if they are no links, are the page's own words


def test_a_list_of_the_pages_own_headings_gives_way_too():
    best = f"## {CONTENTS[1]}\n\n{ANSWER}"
    text = f"{LISTING}\n\n{best}\n\n## {CONTENTS[2]}\n\n{OTHER[0]}\n\n## {CONTENTS[0]}\n\n{OTHER[1]}"
    saved = "".join(texts(text))
    assert best in saved
    assert "- 2." not in saved


def test_a_page_of_nothing_but_links_saves_one_chunk():
    entries = [f"How long sourdough bread needs to rise in {letter * 5}" for letter in "abcdefghijklmnop"]
    [saved] = texts(
        "\n".join(f"- {entry}" for entry in entries), page={"links": [Link("", it) for it in entries]}
    )
    assert len(saved) <= CHUNK_CHARS


@EVERY_SCORER
def test_a_list_of_links_is_no_answer_however_well_it_matches(choice):
    entries = [
        f"How long sourdough bread needs to rise in {season}" for season in ("winter", "spring", "May")
    ]
    text = "Welcome.\n\n" + "\n".join(f"- {entry}" for entry in entries)
    [passage] = pick(text, choice, page={"links": [Link("", entry) for entry in entries]})
    assert passage.score < LIKELY_ANSWER


SENTENCES = st.integers(1, 45).map(lambda words: "Bread" + " rise," * words + " done.")
BLOCKS = st.lists(SENTENCES, min_size=1, max_size=4).map(" ".join) | st.just(CODE) | st.just("## Sourdough")


@given(st.lists(BLOCKS, min_size=1, max_size=12).map("\n\n".join), st.integers(1500, 3000))
def test_passages_hold_whole_sentences_and_whole_code(text, page_chars):
    for passage in pick(text, page_chars=page_chars, min_score=0.1):
        assert passage.text.startswith(("Bread", "```\n", "## "))
        assert passage.text.endswith(("done.", "\n```", "## Sourdough"))
        assert passage.text.count("```") % 2 == 0


def test_long_code_is_cut_between_lines():
    lines = [f"    dough.fold(turn={n}, rest_minutes=30, flour='rye', water_grams=350)" for n in range(40)]
    text = "\n".join(["```", *lines, "```"])
    boundaries = Boundaries(text)
    spans = [boundaries.around(chunk) for section in sections(text) for chunk in chunks(text, section)]
    assert {line for start, end in spans for line in text[start:end].split("\n")} == {"```", *lines}
    assert max(end - start for start, end in spans) <= CHUNK_CHARS + 2 * len(lines[-1])
