"""A long list is looked up, not tried entry by entry, and must decide as its entries do one at a time."""

from hypothesis import given
from hypothesis import strategies as st

from policies import urls
from policies.urls.scope import Globs, HostList, entry_key

HOSTS = st.sampled_from(["kiln.example", "www.kiln.example", "shop.kiln.example:8080", "glaze.test"])
STEPS = ["/", "/shop", "/shop/", "/cart", "ping", "/a]b"]
PATHS = st.lists(st.sampled_from(STEPS), max_size=3).map(lambda steps: "/" + "".join(steps)[1:])
URLS = st.builds("https://{}{}".format, HOSTS, PATHS)
PIECES = [*STEPS, "*", "*", "?", "[sc]", "[!]x]", "kiln.example", "glaze.test", "https://"]
GLOBS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map(lambda pieces: "*" + "*".join(pieces))
OTHERS = [f"*.other{number}.example/*" for number in range(40)]


@given(st.lists(GLOBS, max_size=3), st.lists(URLS, min_size=10))
def test_many_globs_match_what_each_matches_alone(globs, addresses):
    together = Globs([*OTHERS, *globs])
    for url in addresses:
        assert (url in together) == any(url in Globs([glob]) for glob in globs)
    assert "https://www.other7.example/page" in together


@given(st.lists(st.builds("{}{}".format, HOSTS, PATHS), max_size=8), st.lists(URLS, min_size=10))
def test_many_prefixes_match_what_each_matches_alone(entries, addresses):
    together = HostList(entries)
    for url in addresses:
        assert (url in together) == any(url in HostList([entry]) for entry in entries)


def test_a_prefix_is_not_hidden_by_a_longer_one():
    assert "https://kiln.example/shop/z" in HostList(["kiln.example/shop/", "kiln.example/shop/a"])


@given(st.from_regex(r"([a-zA-Z0-9-]{1,8}\.){1,3}[a-z]{2,5}", fullmatch=True))
def test_a_plain_host_is_read_as_the_url_parser_reads_it(host):
    assert entry_key(f"http://{host}") == urls.key(urls.typed(f"http://{host}")[0])
