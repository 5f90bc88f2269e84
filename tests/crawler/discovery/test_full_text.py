"""Indexes that hold the text of pages: JSON in the shape of each generator, and feeds."""

import json

import pytest

from crawler.discovery.site_search import read_index
from crawler.discovery.site_search.base import IndexReply
from crawler.discovery.site_search.full_text import MAX_MATCHES, Document, search
from policies.errors import PageError

ROOT = "https://example.org/blog"
QUESTION = "How do otters crack shells?"
ANSWER = "Otters crack shells on a stone."
FILLER = "The tide came in and went out again. " * 20


def records(url, title, text, base="/blog/"):
    return [
        {url: f"{base}tide/", title: "Tides", text: FILLER},
        {url: f"{base}zoo/", title: "Zoo", text: f"{FILLER}<p>{ANSWER}</p>{FILLER}"},
    ]


def rss(element):
    items = (
        f"<item><link>{it['url']}</link><title>{it['title']}</title><description>More</description>"
        f"<{element}><![CDATA[{it['text']}]]></{element}></item>"
        for it in records("url", "title", "text")
    )
    return f"<rss><channel>{''.join(items)}</channel></rss>"


INDEXES = {
    "Hugo": ("json", json.dumps(records("permalink", "title", "content", f"{ROOT}/"))),
    "Hugo, capitalised": ("json", json.dumps(records("RelPermalink", "Title", "Plain"))),
    "Just the Docs": ("json", json.dumps(dict(enumerate(records("url", "title", "content"))))),
    "Minimal Mistakes": ("json", f"var store = {json.dumps(records('url', 'title', 'excerpt'))};"),
    "Quarto": ("json", json.dumps(records("href", "title", "text", ""))),
    "Zensical": ("json", json.dumps({"config": {}, "items": records("location", "title", "text", "")})),
    "Zola": (
        "json",
        "window.searchIndex = "
        + json.dumps({"documentStore": {"docs": {it["id"]: it for it in records("id", "title", "body")}}}),
    ),
    "With a byte-order mark": ("json", "\ufeff" + json.dumps(records("url", "title", "text"))),
    "RSS": ("feed", rss("content:encoded")),
}


@pytest.mark.parametrize("name", INDEXES)
def test_the_page_with_the_answer_comes_first_with_the_answer_as_its_snippet(name):
    kind, text = INDEXES[name]
    best, other = read_index(IndexReply(kind, f"{ROOT}/index", text.encode()), [QUESTION]).hits
    assert (best.url, best.title, best.question) == (f"{ROOT}/zoo/", "Zoo", QUESTION)
    assert ANSWER in best.snippet
    assert best.strength > 0.9
    assert (other.url, other.strength) == (f"{ROOT}/tide/", 0)
    assert other.snippet.startswith("The tide came in")


def test_mkdocs_sections_add_up_to_their_page():
    docs = [
        {"location": "", "title": "Home", "text": "Welcome, otters"},
        {"location": "zoo/", "title": "Zoo", "text": "<p>Otters live here.</p>"},
        {"location": "zoo/#food", "title": "Cracking <code>shells</code>", "text": "With stones."},
    ]
    reply = IndexReply("mkdocs", f"{ROOT}/search/search_index.json", json.dumps({"docs": docs}).encode())
    assert [hit[:3] for hit in read_index(reply, [QUESTION]).hits] == [
        (f"{ROOT}/zoo/", "Zoo", "Otters live here. Cracking shells With stones."),
        (f"{ROOT}/", "Home", "Welcome, otters"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "<html><p>Not found</p></html>",
        '{"title": "One page", "url": "/blog/a/"}',
        '[{"id": "en", "name": "English"}]',
        '[{"url": "https://example.net/", "title": "Otters elsewhere"}]',
        "[" * 100_000,
    ],
)
def test_a_file_that_lists_no_page_of_the_site_is_refused(text):
    with pytest.raises(PageError, match="not a search index"):
        read_index(IndexReply("json", f"{ROOT}/index.json", text.encode()), [QUESTION])


def test_words_that_stand_together_beat_the_same_words_apart():
    apart = Document("/apart", "", FILLER.join(["Otters ", "crack ", "shells "]))
    together = Document("/together", "", f"{FILLER}Otters crack shells {FILLER}")
    assert [hit.url for hit in search([apart, together], [QUESTION])] == ["/together", "/apart"]


def test_the_best_of_poor_matches_is_weak():
    (hit,) = search([Document("/beach", "Beach", "We found shells.")], [QUESTION])
    assert 0 < hit.strength < 0.4


def test_each_question_has_its_matches_and_every_page_is_listed():
    documents = [Document(f"/{n}", "", "otters" if n else "kelp") for n in range(2 * MAX_MATCHES)]
    hits = search(documents, [QUESTION, "What is kelp?"])
    assert sorted(hit.url for hit in hits) == sorted(document.url for document in documents)
    assert sum(hit.question == QUESTION for hit in hits) == MAX_MATCHES
    assert [hit.url for hit in hits if hit.question == "What is kelp?"] == ["/0"]
