import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.text.scripts import split_sentences


@pytest.mark.parametrize(
    "pieces",
    [
        ["Dr. Lee uses e.g. version 3.5 daily. ", "It works!\n", "a list\n", "ends here"],
        ["彼は「はい。」", "それだけ。"],
        ['He said "stop." ', "Then he left."],
    ],
)
def test_text_is_split_after_sentences_and_lines(pieces):
    assert split_sentences("".join(pieces)) == pieces


@given(st.text("aA1.。!? \n-"))
def test_the_sentences_add_up_to_the_text(text):
    assert "".join(split_sentences(text)) == text
