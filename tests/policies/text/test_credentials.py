"""What is masked in a URL, and what is left alone."""

import random
from urllib.parse import quote

import pytest

from policies.text.credentials import MASK, redact, without_echoes

SECRET = "s3cretValue0123456789"
NAMES = [
    "token",
    "access_token",
    "api_key",
    "apiKey",
    "key",
    "password",
    "sig",
    "Signature",
    "X-Amz-Credential",
    "X-Amz-Security-Token",
    "X-Goog-Signature",
    "auth",
    "client_secret",
    "PHPSESSID",
    "sid",
    "code",
    "_wpnonce",
    "user%5Bpassword%5D",
    "rlkey",
]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "form",
    ["https://a.org/p?{}&b=2#c", "cannot read a.org?b=2&{}: HTTP 404", "(https://a.org/#{}).", "/p;{}"],
)
def test_a_secret_is_masked_and_the_rest_stays(name, form):
    assert redact(form.format(f"{name}={SECRET}")) == form.format(f"{name}={MASK}")


@pytest.mark.parametrize("inner", [f"/p?token={SECRET}", quote(f"/p?a=1&token={SECRET}&b=2", safe="")])
def test_a_url_within_a_url_is_masked(inner):
    url = f"https://a.org/login?next={inner}"
    assert redact(url) == url.replace(SECRET, MASK)


def test_logins_and_web_tokens_go():
    token = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.c2ln"
    assert redact(f"https://me:word@a.org/share/{token}/page") == f"https://a.org/share/{MASK}/page"


@pytest.mark.parametrize(
    "text",
    [
        "https://a.org/?key=title&code=DE&session=2024&sid=42&author=ann&pageToken=CAoQAA",
        "https://a.org/token=7/password-reset?q=token",
        "What does token=abc mean?",
    ],
)
def test_ordinary_parameters_stay(text):
    assert redact(text) == text


def test_masking_twice_changes_nothing():
    rng = random.Random(3)
    pieces = [
        "https://",
        "a.org",
        "/",
        "?",
        "&",
        "#",
        "=",
        "token",
        "key",
        SECRET,
        "%3F",
        "%3D",
        " ",
        ":",
        ".",
    ]
    for _ in range(3000):
        once = redact("".join(rng.choices(pieces, k=12)))
        assert redact(once) == once


def test_a_page_does_not_give_its_own_token_away():
    text = without_echoes(f"Opened with {SECRET}.", f"https://a.org/?token={SECRET}")
    assert text == f"Opened with {'*' * len(SECRET)}."
