import json

import pytest

from policies.rendering import TemplateStats, is_shared, only_reads


def rendered(stats, pages, *, seems_empty, added_chars):
    """The numbers of the pages that are rendered, out of so many alike."""
    chosen = []
    for number in range(1, pages + 1):
        if stats.should_render(seems_empty=seems_empty, has_text=True):
            stats.note(added_chars=added_chars, added_links=0)
            chosen.append(number)
    return chosen


def test_a_template_that_only_looks_empty_is_rendered_ever_more_rarely():
    assert rendered(TemplateStats(), 40, seems_empty=True, added_chars=0) == [1, 2, 3, 5, 9, 17, 33]


def test_a_template_that_gains_is_rendered_even_where_it_looks_complete_until_that_is_needless():
    stats = TemplateStats()
    assert rendered(stats, 3, seems_empty=False, added_chars=900) == []
    assert rendered(stats, 2, seems_empty=True, added_chars=900) == [1, 2]
    assert rendered(stats, 3, seems_empty=False, added_chars=900) == [1, 2, 3]
    assert rendered(stats, 3, seems_empty=False, added_chars=0) == [1]


@pytest.mark.parametrize(
    ("sent", "is_read"),
    [
        ({"query": "query Otter { name }"}, True),
        ([{"query": "{ a }"}, {"query": "{ b }"}], True),
        ({"query": "query A { a } mutation B { b }", "operationName": "B"}, False),
        ([{"query": "{ a }"}, {"query": "mutation { b }"}], False),
        ({"query": "DELETE FROM otters"}, False),
        ({"extensions": {"persistedQuery": {}}}, False),
        ([], False),
        ("query", False),
    ],
)
def test_a_post_only_reads_if_it_is_plainly_a_graphql_query(sent, is_read):
    assert only_reads("POST", json.dumps(sent).encode()) == is_read


@pytest.mark.parametrize(
    ("headers", "as_script", "as_data"),
    [
        ({}, True, False),
        ({"last-modified": "x", "vary": "Accept-Encoding"}, True, True),
        ({"last-modified": "x", "cache-control": "no-cache"}, True, False),
        ({"cache-control": "max-age=60", "vary": "Referer"}, False, False),
        ({"cache-control": "no-store"}, False, False),
    ],
)
def test_pages_share_only_replies_that_would_be_the_same(headers, as_script, as_data):
    assert (is_shared(200, headers, is_script=True), is_shared(200, headers, is_script=False)) == (
        as_script,
        as_data,
    )
