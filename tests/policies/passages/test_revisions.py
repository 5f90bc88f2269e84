import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.passages.revisions import NewText, Stretch, line_hashes

LIMIT = "Each key may send 100 requests a minute, and bursts are counted against the next minute."
texts = st.lists(st.sampled_from(["a", "b", "10", " ", " ", "\n", ".", "- ", "*", "語"]), max_size=40).map(
    "".join
)


@pytest.mark.parametrize(
    ("now", "intact"),
    [
        (LIMIT, True),
        ("- " + LIMIT.replace("100", "`100`"), True),
        (LIMIT.replace("100", "10"), False),
        (LIMIT.replace("100", "-100"), False),
        (LIMIT.replace("Each key", "No user"), False),
        (LIMIT.replace("next minute.", "same hour!"), False),
        (LIMIT.replace("are counted", "are never counted"), False),
    ],
)
def test_a_passage_is_followed_through_markup_and_edits(now, intact):
    text = f"# Limits\n\nEach key is secret.\n\n{now}\n\nIt rained a minute ago."
    found = NewText(text, None).find(LIMIT)
    assert (text[found.start : found.end], found.intact) == (now.removeprefix("- "), intact)


def test_a_removed_passage_is_not_found_in_scattered_words():
    assert NewText("Each key is secret. Send requests once a minute.", None).find(LIMIT) is None


def test_only_a_pick_with_new_text_is_added():
    text = NewText("Old line.\nNew line.", line_hashes("Old line."))
    old, new = Stretch(0, 9, 0.9, ""), Stretch(10, 19, 0.9, "")
    assert text.additions([], [], [old, new]) == [new]


def test_a_standing_passage_is_replaced_only_when_its_own_line_grows():
    standing = [Stretch(0, 9, 0.9, "")]
    for text, expected in (("Old line.\nNew line.", (10, 19)), ("Old line. New line.", (0, 19))):
        added = NewText(text, line_hashes("Old line.")).additions(standing, [], [Stretch(0, 19, 0.9, "")])
        assert [each[:2] for each in added] == [expected]


@given(texts, texts)
def test_whatever_is_found_is_a_stretch_of_the_text(text, passage):
    found = NewText(text, None).find(passage)
    assert found is None or 0 <= found.start < found.end <= len(text)


@given(texts, texts, texts)
def test_a_passage_that_still_stands_is_intact(before, passage, after):
    assert NewText(f"{before}\nb{passage}\n{after}", None).find(f"b{passage}").intact
