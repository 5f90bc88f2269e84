import pytest

from policies.text.languages import is_foreign

ENGLISH = "The ferry leaves at nine, and it is back before the shops have closed for the night."


@pytest.mark.parametrize(
    ("text", "code", "foreign"),
    [
        (ENGLISH, "en", False),
        (ENGLISH, "de", True),
        (ENGLISH, "zh", True),
        ("渡轮每天早上九点出发，晚上回来。", "zh", False),
        ("渡轮每天早上九点出发，晚上回来。", "en", True),
        ("Паром уходит в девять, и он возвращается до того, как все магазины уже закрыты.", "en", True),
        ("abs, acos, asin, atan", "de", False),
    ],
)
def test_only_a_text_that_is_plainly_in_another_language_is_foreign(text, code, foreign):
    assert is_foreign(text, code) == foreign
