"""Whatever a site sends, a request gives hits that can be stored, or a `PageError`."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.discovery.site_search import read_index
from crawler.discovery.site_search.base import IndexReply
from policies.errors import PageError

SPHINX = {
    "docnames": ["a", "b"],
    "titles": ["Otter", "B"],
    "terms": {"otter": [0, 1], "kelp": 1},
    "alltitles": {"Otter": [[0, "x"]]},
    "objects": {"m": [[0, 1, 1, "", "otter"]], "n": {"otter": [1, 0, 1, ""]}},
}
WIKI = {
    "search": [{"title": "A", "snippet": "b", "timestamp": "2020-01-02"}],
    "general": {"articlepath": "/$1"},
}
SOUND = {
    "sphinx": f"Search.setIndex({json.dumps(SPHINX)})",
    "mkdocs": json.dumps({"docs": [{"location": "a/#b", "title": "Otter", "text": "kelp"}]}),
    "mediawiki": json.dumps({"query": WIKI}),
    "wordpress": json.dumps([{"url": "/a", "title": "Otter"}]),
    "sitemap": "<urlset><url><loc>/a</loc><lastmod>2020</lastmod></url></urlset>",
    "feed": '<feed><entry><link href="/a"/><title>Otter</title><updated>2020</updated></entry></feed>',
    "json": 'var store = [{"url": "/a", "title": "Otter", "content": "kelp"}];',
    "docsify": "- [Otter](/a) kelp\n",
    "form": '<main><h1>Results for b</h1><p><a href="/a">Otter</a> in kelp</p></main>',
    "opensearch": '<Url type="text/html" template="/s?q={searchTerms}"/>',
    "llms.txt": "- [Otter](/a): kelp\n",
}
TOKEN = re.compile(r'("[^"]*"|\[[^][]*\]|<[^<>]*>|\w+)')
ODDITIES = [
    *(
        "null",
        "true",
        "-1",
        "1e999",
        "NaN",
        "9" * 5000,
        "[]",
        "{}",
        "[[]]",
        "[{}]",
        "[null]",
        '{"0": {"a": 1}}',
    ),
    *(
        '""',
        '"\\ud800 otter"',
        '"\\u0000"',
        '"//["',
        '"&#xD800;&#0;"',
        '"&#' + "9" * 5000 + ';"',
        "<![CDATA[",
        "&",
    ),
]
EDITS = st.lists(st.tuples(st.integers(0, 200), st.sampled_from(ODDITIES) | st.text(max_size=5)), max_size=3)


@pytest.mark.parametrize("kind", SOUND)
@given(edits=EDITS)
def test_a_damaged_reply_gives_sound_hits_or_a_page_error(kind, edits):
    parts = TOKEN.split(SOUND[kind])
    for position, replacement in edits:
        parts[position % len(parts)] = replacement
    try:
        found = read_index(
            IndexReply(kind, "http://example.org/a/b", "".join(parts).encode()), ["otter kelp"]
        )
    except PageError:
        assert edits
        return
    for hit in found.hits:
        assert hit.url.startswith(("http://", "https://"))
        assert b"\0" not in (hit.url + hit.title + hit.snippet).encode()
        assert 0 <= hit.strength <= 1
