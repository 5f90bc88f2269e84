import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.urls import templates, translations


@pytest.mark.parametrize(
    ("shape", "paths"),
    [
        ("/", ["/", "/index.html"]),
        ("/blog/#/#/*/", ["/blog/2020/05/hello/", "/blog/1999/12/bye/index.html"]),
        ("/node/#.html", ["/node/1.html", "/node/12345.html"]),
        ("/tag/*/feed/", ["/tag/rust/feed/", "/tag/go/feed/"]),
        ("/tag/*/index.xml", ["/tag/rust/index.xml", "/tag/go/index.xml"]),
        ("/category/*/page/#/", ["/category/a/page/2/", "/category/b/page/31/"]),
        ("/wiki/Special:*", ["/wiki/Special:Random", "/wiki/Special:Log"]),
        (
            "/w/*.php?action=edit&title",
            ["/w/index.php?title=A&action=edit", "/w/index.php?action=edit&title=B"],
        ),
        ("/de/docs/api/*/*", ["/de/docs/api/files/open", "/de/docs/api/net/listen"]),
    ],
)
def test_pages_of_one_kind_share_a_template(shape, paths):
    assert {templates.template(path) for path in paths} == {shape}


@given(st.text())
def test_any_path_has_a_template(text):
    assert templates.template(f"/{text}").startswith("/")


@pytest.mark.parametrize(
    ("previous", "path", "says_next", "is_next"),
    [
        ("/news/", "/news/page/2/", False, True),
        ("/list?page=2&sort=up", "/list?page=3&sort=up", False, True),
        ("/topic?t=7", "/topic?t=7&start=25", True, True),
        ("/story.html", "/story-2.html", True, True),
        ("/story/2/", "/story/3/", True, True),
        ("/feed", "/feed?after=abc", True, True),
        ("/news/", "/news/page/9/", False, False),
        ("/news/", "/sport/page/2/", False, False),
        ("/list?page=3", "/list?page=2", True, False),
        ("/intro.html", "/install.html", True, False),
    ],
)
def test_a_next_page_is_told_from_the_next_article(previous, path, says_next, is_next):
    assert templates.is_next_page(path, previous, says_next=says_next) is is_next


def test_a_folder_and_its_index_file_are_two_spellings():
    assert templates.other_spelling("/a/") == "/a/index.html"
    assert templates.other_spelling("/a/index.html") == "/a/"
    assert templates.other_spelling("/a/?next=/") is None


def test_a_language_menu_needs_several_codes_in_one_place():
    departments = [f"https://example.org/{name}/" for name in ("hr", "it", "uk", "sales")]
    editions = [f"https://example.org/{code}/guide" for code in ("de", "fr", "pt-BR", "ja")]
    found = translations.in_language_menu(departments + editions)
    assert found == dict(zip(editions, ["de", "fr", "pt", "ja"], strict=True))


@pytest.mark.parametrize(
    ("label", "code"), [("Deutsch", "de"), ("🌏 English", "en"), ("En Español", "es"), ("English law", "")]
)
def test_a_label_may_be_the_name_of_a_language(label, code):
    assert translations.named_by(label) == code
