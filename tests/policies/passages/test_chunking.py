from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.passages.chunking import chunks, labels_start, macro_chunks, sections
from policies.passages.outline import Outline

PIECES = [
    "word ",
    "End. ",
    "\n",
    "\n\n",
    "# Head\n\n",
    "## Sub\n",
    "```\n",
    "    ",
    "水。",
    "x" * 90,
    "- a\n",
]


def cut(text, size=220):
    return [chunk for section in sections(text) for chunk in chunks(text, section, size)]


def bodies(text, size=220):
    return [text[chunk.start : chunk.end] for chunk in cut(text, size)]


@given(st.lists(st.sampled_from(PIECES), max_size=200).map("".join), st.integers(80, 300))
def test_chunks_hold_all_the_text_once_and_in_order(text, size):
    assert "".join("".join(bodies(text, size)).split()) == "".join(text.split())
    assert all(0 < len(body) <= size and body.strip() for body in bodies(text, size))
    assert all(a.end <= b.start for a, b in pairwise(cut(text, size)))


def test_a_chunk_knows_the_headings_above_it():
    text = "Intro.\n\n# A\n\n## B\n\nOne.\n\n### C\n\nTwo.\n\n## D\n\nThree."
    assert [chunk.section.headings for chunk in cut(text)] == [(), ("A", "B"), ("A", "B", "C"), ("A", "D")]
    assert bodies(text)[1] == "# A\n\n## B\n\nOne."


def test_a_comment_in_code_is_no_heading():
    text = "# Setup\n\n````\n# install\n```\n# still code\n````\n\n# Use\n\nRun it."
    assert [section.headings for section in sections(text)] == [("Setup",), ("Use",)]


def test_long_paragraphs_are_cut_between_sentences():
    sentence = "Some tools, e.g. Make by S. Feldman, cost 3.50 euros in the shop."
    assert set(bodies(" ".join([sentence] * 6), 100)) == {sentence}
    assert all(body.endswith("。") for body in bodies("这是一个没有空格的很长的句子。" * 60))


@pytest.mark.parametrize(
    ("above", "are_labels"),
    [
        ("--depth <n>", True),
        ("-b\n\n--branch", True),
        ("Is it free?", True),
        ("It is free.", False),
        ("(It is free.)", False),
        ("- an item", False),
        ("two\nlines", False),
        ("Home\n\nNews\n\nShop\n\nAbout", False),
    ],
)
def test_labels_are_a_few_lines_that_end_no_sentence(above, are_labels):
    text = f"An opening.\n\n{above}\n\nThe text."
    start = text.index("The text.")
    assert labels_start(text, 0, start) == (text.index(above) if are_labels else start)


def test_code_keeps_the_indentation_of_its_first_line():
    line = "    total = total + something_rather_long(1)"
    assert all(body.startswith("    total") for body in bodies("\n".join([line] * 12)))


def test_models_read_a_chunk_with_its_title_and_heading():
    outline = Outline("## Limits\n\n" + "First sentence of the section. " * 24, "Manual")
    assert " ".join(outline.for_models(0)).startswith("Manual: Limits\n\nFirst")
    assert " ".join(outline.for_models(1)).startswith("Manual - Limits: First")


@given(st.lists(st.integers(0, 120), max_size=40), st.integers(0, 40))
def test_macro_chunks_cover_every_item_within_the_limit(sizes, overlap):
    runs = macro_chunks(sizes, 100, overlap)
    assert {index for run in runs for index in run} == set(range(len(sizes)))
    assert all(sum(sizes[run.start : run.stop]) <= 100 or len(run) == 1 for run in runs)
    assert all(a.stop < b.stop and sum(sizes[b.start : a.stop]) <= overlap for a, b in pairwise(runs))


def test_long_late_chunking_overlaps_its_macro_chunks():
    assert macro_chunks([10] * 8, 40) == [range(4), range(4, 8)]
    assert macro_chunks([10] * 8, 40, 10) == [range(4), range(3, 7), range(6, 8)]
