import pytest

from policies.politeness.directives import OBEYED, in_header


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("", set()),
        ("noindex, noarchive, max-snippet: 50", set()),
        ("NoFollow,NOSNIPPET", {"nofollow", "nosnippet"}),
        ("noindex nofollow", {"nofollow"}),
        ("none", {"nofollow"}),
        ("max-snippet: 0", {"nosnippet"}),
        ("max-image-preview: none", set()),
        ("unavailable_after: Friday, 25-Jun-10 15:00:00 PST, nofollow", {"nofollow"}),
        ("googlebot: noindex, nofollow", set()),
        ("googlebot: nofollow, Forage: noindex, nosnippet", {"nosnippet"}),
        ("nofollow, bingbot: nosnippet", {"nofollow"}),
    ],
)
def test_the_header_is_read_for_this_crawler_alone(header, expected):
    assert in_header(header, "Forage/1.0 (a crawler)") & OBEYED == expected
