from hypothesis import given
from hypothesis import strategies as st

from policies.text.strings import clipped_line, counted, storable


@given(st.text(st.sampled_from("aé語\0\ud83d ")))
def test_storable_text_keeps_its_offsets(text):
    assert len(storable(text)) == len(text)
    assert b"\0" not in storable(text).encode()


def test_a_clipped_line_has_single_spaces():
    assert clipped_line(" Sea\n\t otters float", 10) == "Sea otters"


def test_a_count_agrees_with_its_noun():
    assert [counted(1, "page"), counted(1200, "page"), counted(0, "entry", "entries")] == [
        "1 page",
        "1,200 pages",
        "0 entries",
    ]
