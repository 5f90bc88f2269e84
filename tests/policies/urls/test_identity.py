import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from policies import urls
from policies.errors import UsageError

BASE = "https://example.org/docs/page"
PIECES = [
    *"/?&=#%;.@:'(aZ4é ",
    "%2f",
    "%2E",
    "%7e",
    "%25",
    "%27",
    "%C3%a9",
    "utm_source=x",
    "#/",
    "//",
    "../",
]
references = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=30)


def identity(url):
    return urls.key(urls.resolve(url, BASE))


@settings(max_examples=500)
@given(references)
@example("http://a../")
def test_resolving_and_identity_are_idempotent(reference):
    url = urls.resolve(reference, BASE)
    if url is not None:
        assert urls.resolve(url, "http://other.example/") == url
        assert identity("".join(urls.key(url))) == urls.key(url)
        assert urls.key(urls.without_fragment(url)) == urls.key(url)


@given(st.permutations(["a=1", "b=2", "c=", "utm_medium=mail", "fbclid=9"]))
def test_the_order_of_parameters_and_tracking_ones_do_not_count(pairs):
    assert identity("/list?" + "&".join(pairs)) == identity("/list?a=1&b=2&c=")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/Guide", "/guide"),
        ("/team/", "/team"),
        ("/?pageId=Ab1", "/?pageid=ab1"),
        ("/a%2Fb", "/a/b"),
        ("/?q=a%26b", "/?q=a&b"),
        ("/?tag=a&tag=b", "/?tag=b&tag=a"),
        ("/?s=one", "/?s=two"),
        ("/?ref=main", "/"),
        ("/#/settings", "/#/profile"),
        ("http://example.org:8080/", "http://example.org/"),
    ],
)
def test_pages_that_may_differ_stay_apart(one, other):
    assert identity(one) != identity(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://bücher.example/", "https://xn--bcher-kva.example/"),
        ("HTTPS://EXAMPLE.org:443", "/"),
        ("https://example.org./", "/"),
        ("https://example.org.:8443/", "https://example.org:8443/"),
        ("/wiki/Python_%28language%29", "/wiki/Python_(language)"),
        ("/?a%5B%5D=1", "/?a[]=1"),
        ("/caf%c3%a9", "/café"),
        ("/%7Euser", "/~user"),
        ("/a;jsessionid=F00?x=1", "/a?x=1"),
        ("/a#part", "/a?"),
    ],
)
def test_spellings_of_one_page_share_an_identity(one, other):
    assert identity(one) == identity(other)


@pytest.mark.parametrize(
    "href", ["http://[broken", "http://a b/", "http://a:99999/", "mailto:a@b.c", "\ud800"]
)
def test_a_link_that_no_browser_would_fetch_is_none(href):
    assert urls.resolve(href, BASE) is None


@pytest.mark.parametrize(
    "url",
    [
        "https://my_blog.example.org/",
        "https://example.org/@someone",
        "https://example.org/login?next=https://example.net&mail=a@example.org",
        "https://web.example/web/2020/https://example.org//x?b=2&a=1&utm_source=y",
    ],
)
def test_the_url_to_request_is_left_as_written(url):
    assert urls.resolve(url, BASE) == url


def test_a_password_in_a_link_is_dropped():
    assert urls.resolve("//me:p@ss@example.net/a@b", BASE) == "https://example.net/a@b"


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("example.org", "https://example.org/"),
        ("\ufeff Example.ORG/Guide\r\n", "https://example.org/Guide"),
        ('"https://example.org/a b"', "https://example.org/a%20b"),
        ("<https://example.org/>", "https://example.org/"),
        ("//example.org/a", "https://example.org/a"),
        ("https:/example.org", "https://example.org/"),
        ("web.example/2020/http://example.org/", "https://web.example/2020/http://example.org/"),
        ("example.org/@someone", "https://example.org/@someone"),
        ("example.org?at=12:30", "https://example.org/?at=12:30"),
        ("localhost:8000/docs", "http://localhost:8000/docs"),
        ("192.168.1.5", "http://192.168.1.5/"),
        ("[::1]:8000", "http://[::1]:8000/"),
        ("example.org:4430", "http://example.org:4430/"),
        ("example.org:8443", "https://example.org:8443/"),
        ("bücher.example", "https://xn--bcher-kva.example/"),
        ("http://wiki", "http://wiki/"),
    ],
)
def test_urls_are_read_as_people_type_them(text, url):
    assert urls.typed(text) == (url, None)


@pytest.mark.parametrize("text", ["https://me:p%40ss@example.org", "me:p@ss@example.org"])
def test_a_typed_login_is_set_apart(text):
    assert urls.typed(text) == ("https://example.org/", ("me", "p@ss"))


@pytest.mark.parametrize(
    "text",
    [
        *("", "url", "3.11", "2024", "./seeds.txt", "/srv.old/index.html", "someone@example.org"),
        *("mailto:someone@example.org", "ftp://example.org/", "file:///tmp/a.html", "C:\\docs\\a.html"),
        *("what is a tide?", "https://a.example/ https://b.example/", "https://a.example/" + "x" * 2000),
    ],
)
def test_what_is_no_web_address_is_refused(text):
    with pytest.raises(UsageError):
        urls.typed(text)


@pytest.mark.parametrize("password", ["hunter#2", "hunter/2", "hunter?2", "hunter 2/"])
@pytest.mark.parametrize("scheme", ["https://", "ftp://", ""])
def test_a_refusal_never_quotes_a_password(scheme, password):
    with pytest.raises(UsageError) as refusal:
        urls.typed(f"{scheme}me:{password}@example.org/")
    assert "hunter" not in str(refusal.value)


@given(references)
def test_typing_a_url_again_changes_nothing(text):
    try:
        url, _ = urls.typed("example.org" + text)
    except UsageError:
        return
    assert urls.typed(url) == (url, None)


@pytest.mark.parametrize(
    "question",
    [
        "What does https://a.example/x_(y) say?",
        "Why (see https://a.example/x_(y)).",
        "Is `https://a.example/x_(y)` right?",
        "Read [https://a.example/x_(y)](https://a.example/x_(y))",
        "请看https://a.example/x_(y)，为什么？",
    ],
)
def test_urls_in_a_question_lose_the_punctuation_around_them(question):
    assert set(urls.named_in(question)) == {"https://a.example/x_(y)"}


@given(
    st.sampled_from(["", "/", "https://example.org/", "http://a-b.example.org/", "https://xn--a.org/"]),
    st.text("ab1_-./?#=&%+~,:", max_size=12),
    st.sampled_from(["https://example.org/docs/page?x=1#y", "http://me:pw@EXAMPLE.org:80", "file:///a/b"]),
)
def test_a_plain_reference_resolves_as_the_parser_would_resolve_it(start, rest, base):
    assert urls.resolve(start + rest, base) == urls.resolve(f" {start}{rest}", base)  # a space is not plain
