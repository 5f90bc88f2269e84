import json
import re
from collections import defaultdict

import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

from crawler.discovery.site_search import read_index
from crawler.discovery.site_search.base import IndexReply
from crawler.discovery.site_search.index_ranking import MAX_HITS, USUAL_HITS
from crawler.discovery.site_search.sphinx import members
from policies.errors import PageError

ROOT = "https://example.org/docs"
FILLER = {f"misc/page{n}": f"common words about topic{n} and subject{n % 7}" for n in range(60)}


def sphinx_index(pages, stemmer="porter", **more):
    """An index as Sphinx writes it: stems, with a bare number for a word of one page."""
    pages = FILLER | pages
    postings = defaultdict(list)
    for number, text in enumerate(pages.values()):
        for stem in set(Stemmer.Stemmer(stemmer).stemWords(text.lower().split())):
            postings[stem].append(number)
    terms = {stem: numbers if len(numbers) > 1 else numbers[0] for stem, numbers in postings.items()}
    index = {"docnames": list(pages), "titles": ["A <code>title</code>"] * len(pages), "terms": terms}
    return f"Search.setIndex({json.dumps(index | more)})"


def hits(index, *questions, kind="sphinx"):
    return read_index(IndexReply(kind, f"{ROOT}/searchindex.js", index.encode()), questions).hits


def test_the_page_with_the_rare_words_hits_and_is_strong():
    found = hits(sphinx_index({"a": "common generalization of otters"}), "Common otter generalizations?")
    assert found[0][:2] == (f"{ROOT}/a.html", "A title")
    assert found[0].strength > 0.85
    assert found[1].strength < 0.5
    assert len(found) == USUAL_HITS


def test_a_changelog_that_has_every_word_does_not_win():
    everything = "otters crack shells " + " ".join(f"word{n}" for n in range(2000))
    index = sphinx_index({"changes": everything, "a": "otters crack things"})
    assert hits(index, "Do otters crack shells?")[0].url == f"{ROOT}/a.html"


def test_words_that_the_site_lacks_weaken_every_hit():
    index = sphinx_index({"a": "otters"})
    assert hits(index, "otters walrus narwhal")[0].strength < 0.5 < hits(index, "otters")[0].strength
    assert hits(index, "walrus") == []


@pytest.mark.parametrize(
    ("more", "snippet"),
    [
        ({"alltitles": {"How to crack": [[61, "how"]]}}, "How to crack"),
        (
            {"indexentries": {"crack() (in module otter)": [[61, "crack", False]]}},
            "crack() (in module otter)",
        ),
        ({"objects": {"otter": [[61, 0, 1, "", "crack"]]}}, "otter.crack"),
        ({"objects": {"otter": {"crack": [61, 0, 1, ""]}}}, "otter.crack"),
    ],
)
def test_a_heading_or_object_breaks_a_tie_and_is_the_snippet(more, snippet):
    best = hits(sphinx_index({"a": "crack", "b": "crack"}, **more), "What does crack do?")[0]
    assert (best.url, best.snippet) == (f"{ROOT}/b.html", snippet)


@pytest.mark.parametrize(
    ("stemmer", "text", "question"),
    [
        ("english", "generously", "Who gives generously?"),
        ("german", "häuser", "Wie baut man die Häuser?"),
        ("porter", "max_retries", "What is MAX_RETRIES?"),
        ("porter", "max_retries", "How do I set max retries?"),
        ("porter", "数据库", "如何连接数据库？"),
    ],
)
def test_words_are_found_as_the_index_spells_them(stemmer, text, question):
    assert hits(sphinx_index({"a": text}, stemmer), question)[0].url == f"{ROOT}/a.html"


def test_a_broad_question_gets_its_whole_section_within_a_bound():
    for size in (80, MAX_HITS + 50):
        index = sphinx_index({f"zoo/{n}": "otters" for n in range(size)})
        assert len(hits(index, "otters")) == min(size, MAX_HITS)


def test_each_question_gets_its_own_hits():
    found = hits(sphinx_index({"a": "otters", "b": "kelp"}), "otters", "kelp")
    assert [(hit.question, hit.url) for hit in found] == [
        ("otters", f"{ROOT}/a.html"),
        ("kelp", f"{ROOT}/b.html"),
    ]


def test_the_old_form_with_bare_keys_reads_alike():
    index = sphinx_index({"a": "otters"})
    old = re.sub(r'"(\w+)": ', r"\1:", index).replace("docnames", "filenames")
    assert hits(old, "common otters") == hits(index, "common otters") != []


def test_page_names_become_addresses_under_the_root():
    index = sphinx_index(dict.fromkeys(["index", "a/index", "b c#d", "//example.net/e"], "otters"))
    found = {hit.url for hit in hits(index, "otters", kind="sphinx-dirhtml")}
    assert found == {f"{ROOT}/", f"{ROOT}/a/", f"{ROOT}/b%20c%23d/", f"{ROOT}///example.net/e/"}


@pytest.mark.parametrize("rest", ["terms: run()})", '"terms": {"a": [1', "a:{" * 50, "a:" + "[" * 5000, "})"])
def test_an_index_that_is_not_whole_data_is_refused(rest):
    with pytest.raises(PageError, match="damaged"):
        hits("Search.setIndex({" + rest, "otters")


@given(
    st.dictionaries(st.text(), st.dictionaries(st.text(), st.lists(st.integers() | st.text()), min_size=1))
)
def test_members_agree_with_a_json_parser(value):
    rebuilt = defaultdict(dict)
    for (outer,), key, leaf in members(json.dumps(value, indent=1), 1):
        rebuilt[outer][key] = leaf
    assert rebuilt == value
