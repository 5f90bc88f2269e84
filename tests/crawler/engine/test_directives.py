"""Page-wide nofollow and nosnippet, judged by what a crawl fetches and saves."""

import pytest

import crawler
from tests.crawler.engine.sites import crawl, fact, page, records, reply, sources


def meta(directives):
    return f'<meta name="robots" content="{directives}">'


def in_meta(directives, *args):
    return page(*args, head=meta(directives))


def in_header(directives, *args):
    return reply(body=page(*args), X_Robots_Tag=directives)


@pytest.mark.parametrize("saying", [in_meta, in_header])
def test_both_are_obeyed_with_a_reason(file, site, saying):
    site.pages = {
        "/": page("Welcome.", "/end", "/quiet", "/unlisted"),
        "/end": saying("none", fact("end"), "/beyond"),
        "/quiet": saying("noindex, nosnippet", fact("quiet"), "/behind"),
        "/unlisted": saying("noindex, noarchive", fact("unlisted")),
        "/behind": page(fact("behind")),
    }
    assert sources(crawl(file, site)) == ["/behind", "/end", "/unlisted"]
    assert "/beyond" not in site.fetched
    known = records(file, site)
    assert known["/end"].reason == "the page asks not to be followed (nofollow)"
    assert known["/quiet"].reason == "the page asks not to be quoted (nosnippet)"


def test_a_seed_waives_its_own_directives_on_its_own_host_across_a_resume(db, site, other):
    site.pages = {
        "/": in_meta("nofollow", "Welcome.", "/a"),
        "/a": in_meta("nofollow, nosnippet", fact("a"), "/b", other.url + "/c"),
        "/b": page(fact("b")),
    }
    other.pages = {"/c": in_meta("nofollow", fact("c"), "/d")}
    crawl(db, site, max_pages=1)
    assert sources(crawler.resume(db, max_pages=10)) == ["/b", "/c"]
    assert other.fetched == ["/c"]


def test_a_page_that_starts_to_say_nosnippet_loses_no_saved_passage(file, site):
    site.pages = {"/": page("Welcome.", "/a"), "/a": page(fact("a"))}
    crawl(file, site)
    site.pages["/a"] = in_meta("nosnippet", fact("edited"))
    assert [passage.text for passage in crawler.refresh(file).passages] == [fact("a")]


def test_the_ending_says_that_directives_stood_in_the_way(file, site):
    site.pages = {"/": page("Welcome.", "/a"), "/a": in_meta("nosnippet", fact("a"))}
    assert crawl(file, site).status.obstacle.kind == "directives"
