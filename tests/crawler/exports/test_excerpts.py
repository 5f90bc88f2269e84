from hypothesis import given
from hypothesis import strategies as st

from crawler.exports.excerpts import excerpt

QUESTION = "How often should a sourdough starter be fed?"
ANSWER = "A sourdough starter is fed twice a day. Use rye flour."
FILLER = "Our sourdough is sold at the shop by the river, from seven until the shelves are bare. "


def test_a_short_passage_is_whole_but_for_its_blank_lines_and_fences():
    assert excerpt("One.\n\n```sh\n  two\n```\n", QUESTION, 4, 80) == "One.\n  two"


def test_an_excerpt_does_not_end_on_a_heading():
    assert excerpt(f"{ANSWER}\n\n## Hours\n\n{FILLER * 9}", QUESTION, 2, 80) == f"{ANSWER} …"


def test_a_long_passage_opens_at_the_answer_and_marks_both_cuts():
    shown = excerpt(f"{FILLER * 20}{ANSWER} {FILLER * 20}", QUESTION, 3, 80)
    assert shown.startswith(f"… {ANSWER}") and shown.endswith("bare. …")


def test_with_no_word_in_common_the_beginning_is_shown():
    assert excerpt("最初の文です。" + "次の文です。" * 200, QUESTION, 2, 80).startswith("最初の文です。次")


@given(
    st.lists(st.sampled_from(["starter", "fed", " ", ". ", "\n", "。", "빵" * 90, "x" * 300]), max_size=60)
)
def test_an_excerpt_is_short_and_is_a_stretch_of_the_passage(pieces):
    text = "".join(pieces)
    shown = excerpt(text, QUESTION, 4, 80)
    assert shown.count("\n") < 4 and len(shown) <= 4 * 81 + 4
    assert "".join(shown.strip("…").split()) in "".join(text.split())


def test_a_sentence_comes_with_the_option_that_it_describes():
    option = "--depth <depth>\n\nIt takes a number. Create a clone that has only the latest commit."
    text = f"--quiet\n\n{FILLER * 9}\n\n{option}\n\n--tags\n\n{FILLER * 9}"
    shown = excerpt(text, "How do I clone only the latest commit?", 3, 80)
    assert shown.startswith("… --depth <depth>\n")
    assert "only the latest commit" in shown


def test_where_words_are_no_guide_the_stretch_that_scored_best_is_shown():
    before = f"{FILLER * 20}\n\n"
    assert ANSWER in excerpt(f"{before}{ANSWER} {FILLER * 20}", "多久？", 3, 80, focus=len(before))
