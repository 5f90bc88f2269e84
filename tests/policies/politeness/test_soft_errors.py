"""Pages that answer 200 but are only a notice."""

import pytest

from policies.errors import Fault
from policies.politeness.soft_errors import detect_soft_error

FILLER = " Try the search box, or go back to the front page and browse from there." * 6


@pytest.mark.parametrize(
    ("title", "text", "fault"),
    [
        ("Page not found | Ferries", "Go home.", Fault.GONE),
        ("404", "", Fault.GONE),
        ("Ferries", "# 404 - Not Found", Fault.GONE),
        ("Ferries", "Sorry, the page you are looking for doesn’t exist.", Fault.GONE),
        ("Oops! Page not found", "We couldn't find that page." + FILLER, Fault.GONE),
        ("Fähren", "Die Seite wurde leider nicht gefunden.", Fault.GONE),
        ("ページが見つかりません", "トップへ", Fault.GONE),
        ("Just a moment...", "Enable JavaScript and cookies to continue", Fault.WALL),
        ("example.org", "Checking your browser before accessing example.org.", Fault.WALL),
        ("Attention Required! | Cloudflare", "Sorry, you have been blocked." + FILLER, Fault.WALL),
        ("Sign in · Ferries", "Name\n\nPassword", Fault.WALL),
        ("Ferries", "You must be logged in to view this page.", Fault.WALL),
    ],
)
def test_a_notice_is_diagnosed(title, text, fault):
    assert detect_soft_error(title, text)[0] is fault


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("404 Not Found", "A server answers 404 when the page was not found." + FILLER * 4),
        ("404 Not Found", "The status means that the server has nothing at that address." + FILLER),
        ("How to fix a 404 error", "Check the link."),
        ("Custom errors", "Visitors see “page not found” by default." + FILLER),
        ("ENOENT", "File not found."),
        ("open()", "Fails if the file does not exist."),
        ("Login", "```\nlogin(user)\n```"),
        ("Room 404", "Second floor."),
        ("Fares", "A pass costs 5. Please log in to leave a comment."),
        ("", ""),
    ],
)
def test_a_page_about_such_notices_is_kept(title, text):
    assert detect_soft_error(title, text) is None
