import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.text.diffs import word_diffs

MARKS = {"kept": "{}", "removed": "[{}]", "added": "<{}>"}
short_texts = st.lists(st.sampled_from(["a", "b", "10", "1.5", ".", " ", "語"]), min_size=1, max_size=8).map(
    "".join
)


def shown(removed, added):
    return ["".join(MARKS[kind].format(text) for kind, text in runs) for runs in word_diffs(removed, added)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("The limit is 100 a minute.", "The limit is 10 a minute.", "The limit is [100]<10> a minute."),
        ("It costs 1.50 a day.", "It costs 1.75 a day.", "It costs [1.50]<1.75> a day."),
        ("Dogs are allowed.", "Dogs are not allowed.", "Dogs are <not> allowed."),
        ("上限は毎分100回です。", "上限は毎時100回です。", "上限は毎[分]<時>100回です。"),
    ],
)
def test_an_edit_is_shown_word_by_word(old, new, expected):
    assert shown([old], [new]) == [expected]


def test_each_passage_is_compared_with_its_own_new_version():
    old, new = ["Dogs ride free.", "Boats leave at 9.", "Cash only"], ["Boats leave at 10.", "We sell tea"]
    assert shown(old, new) == ["[Dogs ride free.]", "Boats leave at [9]<10>.", "[Cash only]", "<We sell tea>"]


def test_words_far_from_a_change_are_left_out():
    far = " ".join(f"w{number}" for number in range(30))
    expected = "… w22 w23 w24 w25 w26 w27 w28 w29 [old]<new> w0 w1 w2 w3 w4 w5 w6 w7 …"
    assert shown([f"{far} old {far}"], [f"{far} new {far}"]) == [expected]


@given(short_texts, short_texts)
def test_both_versions_can_be_read_from_the_diff(old, new):
    runs = [run for diff in word_diffs([old], [new]) for run in diff]
    for version, other in ((old, "added"), (new, "removed")):
        assert "".join(text for kind, text in runs if kind != other).replace(" ", "") == version.replace(
            " ", ""
        )
