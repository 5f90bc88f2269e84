"""A passage must be understood, and quoted truly, without its page."""

import pytest

from crawler.page import Doubt, Entry
from tests.crawler.passages.samples import ANSWER, filler, pick


def test_a_passage_has_all_the_headings_above_it():
    [passage] = pick(f"# Baking\n\n{filler(3)}\n\n## Bread\n\n{filler(3)}\n\n### Timing\n\n{ANSWER}")
    assert (passage.heading, passage.heading_path) == ("Timing", ("Baking", "Bread", "Timing"))


def test_rows_from_far_down_a_table_come_with_its_column_names():
    header = "| Stop | Opens | Closes |"
    rows = [f"| Quay {n} | {n % 12}:00 | {n % 12 + 9}:30 |" for n in range(300)]
    rows[200] = "| Lowerness Pier | 7:15 | 19:45 |"
    text = "\n".join([f"{filler(2)}\n", header, "|---|---|---|", *rows])
    [passage] = pick(text, question="Lowerness Pier")
    assert rows[200] in passage.text
    assert set(passage.text.split("\n")) <= set(rows)
    assert passage.columns == header
    assert pick(f"{text}\n\n## Kitchen\n\n{ANSWER}")[0].columns == ""


def test_a_colon_and_what_it_announces_come_together_wherever_the_chunks_end():
    items = "\n".join(
        f"- {hours} hours at {30 - hours} degrees, in a bowl under a cloth" for hours in range(4, 13)
    )
    for paragraphs in range(8):
        announcing = "Sourdough bread needs to rise this long:"
        assert (
            f"{announcing}\n\n- 4 hours" in pick(f"{filler(paragraphs)}\n\n{announcing}\n\n{items}")[0].text
        )
        answering = f"These are wrong:\n\n- {ANSWER}\n{items}"
        assert "These are wrong:" in pick(f"{filler(paragraphs)}\n\n{answering}")[0].text


@pytest.mark.parametrize(
    "label", ["--proof <hours>", "-p\n\n--proof", "wait(dough, hours=12)", "And at night?"]
)
def test_a_label_and_what_it_names_come_together_wherever_the_chunks_end(label):
    for words in range(0, 120, 4):
        before = f"{filler(3)}\n\nShips {'and boats ' * (words // 2)}call here."
        explained = f"{label}\n\n{ANSWER} {'Keep the bowl covered with a damp cloth. ' * 5}".strip()
        assert explained in pick(f"{before}\n\n{explained}\n\n{filler(3)}")[0].text


def test_two_entries_are_never_one_passage():
    first, second = ANSWER, "No, sourdough bread needs to rise only as long as four hours."
    entries = [Entry(0, len(first), None), Entry(len(first) + 2, len(first) + 2 + len(second), None)]
    for min_score in (None, 0):
        passages = pick(f"{first}\n\n{second}", page={"entries": entries}, min_score=min_score)
        assert {passage.text for passage in passages} == {first, second}


def test_a_doubtful_block_is_kept_but_scores_less():
    [plain], [doubted] = pick(ANSWER), pick(ANSWER, page={"doubtful": [Doubt(0, len(ANSWER), 0.6)]})
    assert doubted.text == plain.text
    assert doubted.score < plain.score
