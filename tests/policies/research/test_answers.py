import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.research.answers import supported

SOURCES = [
    'Walnuts\nSeeds need ninety days of cold at 2.5 °C. The label says "keep moist". '
    "A sack holds 1,200 seeds.",
    "Hazel\nPrune hedges in February 2024, with `shears[0]`, when it is above -5 °C.",
]


@pytest.mark.parametrize(
    ("reply", "text", "cited"),
    [
        ("Seeds need 90 days of cold [1].", "Seeds need 90 days of cold.", (0,)),
        ("Seeds need ninety days. [1]", "Seeds need ninety days.", (0,)),
        ("1. A sack holds 1200 seeds[1]", "A sack holds 1200 seeds", (0,)),
        (
            "Die Samen brauchen 2,5 Grad und sind im Sack [1].",
            "Die Samen brauchen 2,5 Grad und sind im Sack.",
            (0,),
        ),
        ("The label says “Keep moist.” [1]", "The label says “Keep moist.”", (0,)),
        ("Use `shears[0]` in 2024 on one hedge [2].", "Use `shears[0]` in 2024 on one hedge.", (1,)),
        ("Seeds want 2.5 °C, hedges -5 °C [2, 1].", "Seeds want 2.5 °C, hedges -5 °C.", (1, 0)),
    ],
)
def test_a_supported_sentence_is_kept_however_it_is_cited(reply, text, cited):
    assert supported(reply, SOURCES) == ([(text, cited)], 0)


@pytest.mark.parametrize(
    "sentence",
    [
        "Seeds need cold.",
        "Seeds need cold [3].",
        "Seeds need cold [0].",
        "Seeds need cold [1][7].",
        "Seeds need 60 days [1].",
        "Seeds need sixty days [1].",
        "Seeds need 25 °C [1].",
        "A sack holds 200 seeds [1].",
        "Prune hedges above 5 °C [2].",
        "Seeds need cold in 2024 [1].",
        'The label says "keep dry" [1].',
        "The label says 'keep dry' [1].",
        "Buy seeds at https://example.org/shop [1].",
        "Bananas are blue [1].",
    ],
)
def test_an_unsupported_sentence_is_left_out_and_its_neighbours_stay(sentence):
    kept, left_out = supported(f"Seeds are kept moist [1]. {sentence} Prune hedges in February [2].", SOURCES)
    assert ([it.text for it in kept], left_out) == (["Seeds are kept moist.", "Prune hedges in February."], 1)


@pytest.mark.parametrize("reply", ["", "not found", "Not found. [1]"])
def test_not_found_is_no_sentence(reply):
    assert supported(reply, SOURCES) == ([], 0)


@given(
    st.lists(st.sampled_from(["Seeds ", "7", "[1]", "[2]", "[9]", ". ", '"', "`", "\n", "["])).map("".join)
)
def test_whatever_is_kept_cites_a_source_and_invents_no_number(reply):
    for text, cited in supported(reply, SOURCES)[0]:
        assert cited and set(cited) <= {0, 1}
        assert "7" not in text
