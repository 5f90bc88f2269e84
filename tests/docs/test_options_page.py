from tests.docs import options_page


def test_the_page_of_options_is_current():
    written = options_page.PAGE.read_text(encoding="utf-8")
    assert written == options_page.render(), "run `python -m tests.docs.options_page`"
