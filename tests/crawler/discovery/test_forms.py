"""Pages of search results, OpenSearch descriptions and Docsify's sidebar."""

import pytest

from crawler.discovery.site_search import read_index
from crawler.discovery.site_search.base import IndexReply
from policies.errors import PageError

SITE = "https://example.org"
QUESTION = "How do otters crack shells?"
ASKED = f"{SITE}/find?q=otters%20crack%20shells"


def read(kind, body, url=ASKED):
    return read_index(IndexReply(kind, url, body.encode()), [QUESTION])


def results(main, title="Results for otters crack shells"):
    return f'<title>{title}</title><nav><a href="/otters">Otters</a></nav><main><h1>Search</h1>{main}</main>'


def test_results_are_the_links_of_the_main_text_that_do_not_search_again():
    found = read(
        "form",
        results(
            '<p><a href="/help">Help</a>. <a href="/edit?title=Otters_crack_shells">Create this page</a></p>'
            '<ul><li><a href="/t?id=7&hilit=otters+crack+shells">Tools</a> They crack them on stones.</li>'
            '<li><a href="/zoo">Sea otters</a></li><li><a href="https://example.net/">Otters</a></li></ul>'
            '<p><a href="/find?q=otters+crack+shells&page=2">Next</a></p>'
        ),
    )
    assert [hit.url for hit in found.hits] == [f"{SITE}/t?id=7", f"{SITE}/zoo", f"{SITE}/help"]
    assert found.hits[0].strength > found.hits[1].strength > 0
    assert not found.requests


def test_a_search_that_finds_nothing_is_made_again_with_fewer_words():
    found = read("form", results('<p>Nothing was found. Read <a href="/help">the help</a>.</p>'))
    assert [request.url for request in found.requests] == [f"{SITE}/find?q=otters%20shells"]
    assert not any(hit.strength for hit in found.hits)


def test_a_site_that_ignores_the_query_is_not_asked_again():
    with pytest.raises(PageError, match="without JavaScript"):
        read("form", results('<p>Welcome. Read <a href="/news">the news</a>.</p>', title="Home"))


def test_results_count_after_a_redirect_has_rewritten_the_query():
    (hit,) = read(
        "form", results('<a href="/zoo">Sea otters</a>'), f"{SITE}/search/otters-crack-shells/"
    ).hits
    assert (hit.question, hit.strength > 0) == (QUESTION, True)


@pytest.mark.parametrize(
    ("template", "path"),
    [
        ("/s?q={searchTerms}&amp;p={startPage?}&amp;in=all", "/s?in=all&q=otters%20crack%20shells"),
        (SITE + "/search/{searchTerms}", "/search/otters%20crack%20shells"),
    ],
)
def test_opensearch_names_the_url_of_a_search(template, path):
    description = f"""<OpenSearchDescription>
        <Url type="application/x-suggestions+json" template="/suggest?q={{searchTerms}}"/>
        <Url type="text/html" method="POST" template="/post?q={{searchTerms}}"/>
        <Url type="text/html" template="https://example.net/?q={{searchTerms}}"/>
        <Url template='{template}' type='text/html'/></OpenSearchDescription>"""
    (request,) = read("opensearch", description, f"{SITE}/opensearch.xml").requests
    assert (request.kind, request.url) == ("form", SITE + path)


def test_docsify_routes_become_markdown_files_under_its_folder():
    sidebar = (
        "- [Home](/)\n- [A](/a.md)\n  - [B](guide/b?id=top)\n- [C](#/c/)\n- [Out](https://example.net/d)"
    )
    hits = read("docsify", sidebar, f"{SITE}/docs/_sidebar.md").hits
    assert {hit.title: hit.url.removeprefix(f"{SITE}/docs/") for hit in hits} == {
        "Home": "README.md",
        "A": "a.md",
        "B": "guide/b.md",
        "C": "c/README.md",
    }
