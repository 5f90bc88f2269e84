"""Which links are taken to act, and which are read."""

import random

import pytest

from crawler import read_html
from policies.ranking.candidate import Candidate
from policies.urls import actions

ALWAYS = [
    ("/w/index.php?title=Otter&action=rollback&from=Ann&token=a1b2%2B%5C", "rollback"),
    ("/w/index.php?title=Special:UserLogout&returnto=Otter", ""),
    ("/wiki/Special:UserLogout", ""),
    ("/wp-login.php?action=logout&_wpnonce=1a2b3c", ""),
    ("/wp-admin/post.php?post=7&action=x&_wpnonce=1a2b3c", "?"),
    ("/doku.php?id=start&do=logout", ""),
    ("/ucp.php?mode=logout&sid=0f1e2d", ""),
    ("/index.php?route=account/logout", ""),
    ("/index.php?option=com_users&task=user.logout", ""),
    ("/course/view.php?id=4&hide=9&sesskey=Ab12", ""),
    ("/?add-to-cart=7", ""),
    ("/cart/?remove_item=5d7b9adc", "×"),
    ("/cart/add/7", ""),
    ("/shop/7", "In den Warenkorb"),
    ("/logout", ""),
    ("/logout.html?token=1", "Log out"),
    ("/users/sign_out", ""),
    ("/Account/LogOff/", ""),
    ("/compte/d%C3%A9connexion", ""),
    ("/cerrar-sesion.php", ""),
    ("/bye", "Выйти"),
    ("/x", "ログアウト"),
    ("/x", "ÇIKIŞ YAP"),
    ("/x", "लॉग आउट"),
    ("/posts/7/delete", ""),
    ("/vote?id=7&how=up", ""),
    ("/item.php?id=7", "Löschen"),
    ("/item.php?id=7&op=deleteComment", ""),
    ("/unsubscribe?token=abc", ""),
]
WITH_CREDENTIALS = [
    ("/run?id=7&token=a1b2c3", "Run"),
    ("/index.php?action=frobnicate", ""),
    ("/w/index.php?title=Otter&action=watch", "Watch"),
    ("/settings/delete-account", ""),
    ("/settings/x", "Delete my old drafts"),
    ("/server/restart", "Restart"),
    ("/issues/7/close", ""),
    ("/notes/delete/first", "×"),
    ("/draft_delete.php?n=first", ""),
    ("/wiki/Logout", "Logout"),
    ("/help/42", "Log out"),
]
NEVER = [
    ("/help/how-to-log-out", "How to log out"),
    ("/how-to-log-out-of-every-device", "How to log out of every device"),
    ("/help/logout", "Ending your session safely"),
    ("/logging-out.html", "Logging out"),
    ("/articles/abmelden-so-geht-es", "Abmelden: so geht es"),
    ("/2020/01/05/vote/", "Vote"),
    ("/docs/15/sql-delete.html", "DELETE"),
    ("/docs/sql/rollback.html", "ROLLBACK"),
    ("/wiki/Vote", "Vote"),
    ("/remove-stains-from-wool", "Remove stains from wool in five steps"),
    ("/w/index.php?title=Delete", "About deleting"),
    ("/w/index.php?title=Otter&action=history", "View history"),
    ("/w/api.php?action=query&list=search&srsearch=delete+logout", ""),
    ("/search?q=logout", "Search"),
    ("/list?pageToken=CAoQAA", "Next"),
    ("/files/report.pdf?token=a1b2c3", "Report"),
    ("/a.html?X-Amz-Signature=0f&X-Amz-Expires=60", "Report"),
    ("/posts/7", "Show | Destroy"),
    ("/cart", "Your cart"),
    ("/", ""),
]
ANONYMOUSLY = [
    ("/watch?v=12345678", "Otters"),
    ("/docs/auth/logout", "logout()"),
    ("/cpp/algorithm/remove.html", "remove"),
    ("/man.cgi?query=remove", "remove"),
    ("/en/del/2", "Del 2 av serien"),
]


def acts(path, label, *, signed_in):
    return bool(actions.evidence(Candidate("https://example.org" + path, label), signed_in=signed_in))


@pytest.mark.parametrize(
    ("path", "label", "expected"),
    [
        *((*link, (True, True)) for link in ALWAYS),
        *((*link, (False, True)) for link in WITH_CREDENTIALS),
        *((*link, (False, False)) for link in NEVER),
    ],
)
def test_credentials_lower_the_evidence_that_is_needed(path, label, expected):
    assert (acts(path, label, signed_in=False), acts(path, label, signed_in=True)) == expected


@pytest.mark.parametrize(("path", "label"), ANONYMOUSLY)
def test_a_page_about_an_action_is_read(path, label):
    assert not acts(path, label, signed_in=False)


def test_credentials_never_let_more_through():
    rng = random.Random(12)
    paths, labels = zip(*ALWAYS, *WITH_CREDENTIALS, *NEVER, *ANONYMOUSLY, strict=True)
    for _ in range(3000):
        path, label = rng.choice(["", "/docs", "/7"]) + rng.choice(paths), rng.choice(labels)
        assert acts(path, label, signed_in=True) >= acts(path, label, signed_in=False), (path, label)


def test_a_token_that_the_page_was_opened_with_gives_access():
    link = "https://example.org/next?token=b2"
    assert actions.has_own_token(link, "https://example.org/")
    assert not actions.has_own_token(link, "https://example.org/?token=a1")


def test_markup_marks_a_url_unless_the_page_also_links_to_it_plainly():
    html = """<a href="/1" data-method="DELETE">x</a> <a href="/2" data-method="GET">x</a>
        <a href="/3" hx-post="/3" data-confirm="Sure?">x</a> <a href="/4" onclick="return confirm('?')">x</a>
        <a href="/5">Show</a> <a href="/5" data-turbo-method="delete">x</a>"""
    found = read_html(html, "https://example.org/").acting_urls
    assert found == {f"https://example.org/{number}" for number in (1, 3, 4)}
