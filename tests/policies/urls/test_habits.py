import pytest

from policies.urls.habits import Habits

SITE = "http://example.org"
TOKENS = [f"{n}a" * 16 for n in range(1, 6)]


@pytest.mark.parametrize(
    ("path", "target", "other", "expected"),
    [
        ("/a", f"{SITE}/a/", "/b", f"{SITE}/b/"),
        ("/a.html", f"{SITE}/a", "/b.html", f"{SITE}/b"),
        ("/a/?p=1", "https://www.example.org/a/?p=1", "/b/?p=2", "https://www.example.org/b/?p=2"),
        ("/a", f"{SITE}/a/", "/docs/b.pdf", None),
        ("/a", f"{SITE}/login?next=/a", "/b", None),
        ("/old", f"{SITE}/new", "/other", None),
        ("/shop", "http://shop.example.org/shop", "/b", None),
    ],
)
def test_only_a_redirect_that_keeps_the_path_is_expected_again(path, target, other, expected):
    habits = Habits()
    habits.note_redirect(SITE, path, target)
    assert Habits.loads(habits.dumps()).alias(SITE + other, other) == expected


def test_a_template_that_gave_a_page_is_no_longer_expected_to_redirect():
    habits = Habits()
    habits.note_redirect(SITE, "/a", f"{SITE}/a/")
    habits.note_page(SITE, "/files/a")
    assert habits.alias(f"{SITE}/files/b", "/files/b") is None
    assert habits.alias(f"{SITE}/b", "/b") == f"{SITE}/b/"


@pytest.mark.parametrize(
    ("path", "link", "is_copy", "learnt"),
    [
        ("/", "/topic?t={n}&sid={token}", False, ["sid"]),
        (f"/?visit={TOKENS[0]}", "/topic?t={n}&visit={token}", True, ["visit"]),
        (f"/?visit={TOKENS[0]}", "/topic?t={n}&visit={token}", False, []),
        ("/", "/article?sid={token}", False, []),  # the token is what tells these pages apart
        (f"/log?id={TOKENS[0]}", f"/tree/{{n}}?id={TOKENS[0]}", True, []),  # a commit, carried along
    ],
)
def test_a_session_id_is_told_from_a_token_that_selects_content(path, link, is_copy, learnt):
    habits = Habits()
    linked = [SITE + link.format(n=n, token=token) for n, token in enumerate(TOKENS[1:])]
    habits.note_links(path, linked, is_copy=is_copy)
    assert habits.session_parameters == learnt
