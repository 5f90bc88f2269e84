from hashlib import sha256

import pytest

import crawler
from tests.crawler.engine.sites import crawl, fact, hub, page, redirect, reply, sources

DATED = '<meta property="article:published_time" content="{}">'


def changes(result, site):
    return {change.url.removeprefix(site.url): change.kind for change in result.changes}


def validating(html, statuses):
    """Serves a page with an ETag, and notes each status that it gives."""
    etag = f'"{sha256(html.encode()).hexdigest()}"'

    def answer(request):
        statuses.append(304 if request.headers.get("If-None-Match") == etag else 200)
        return reply(statuses[-1], html if statuses[-1] == 200 else "", ETag=etag)(request)

    return answer


class CountingScorer:
    calls = 0

    def __call__(self, question, texts):
        self.calls += 1
        return [0.9 * ("otters" in text) for text in texts]


def test_unchanged_pages_cost_no_body_and_no_model_call(db, site):
    statuses, scorer = [], CountingScorer()
    site.pages = {path: validating(html, statuses) for path, html in hub(5).items()}
    before = crawl(db, site, scorer=scorer).passages
    del statuses[:]
    scorer.calls = 0
    result = crawler.refresh(db, scorer=scorer)
    assert (statuses, scorer.calls, result.unchanged, result.changes) == ([304] * 6, 0, 6, ())
    assert result.passages == before


def test_last_modified_is_sent_back(file, site):
    site.pages = {"/": reply(body=page(fact("a")), Last_Modified=(then := "Tue, 04 Jun 2024 10:00:00 GMT"))}
    crawl(file, site)
    crawler.refresh(file)
    assert site.log[-1].headers["If-Modified-Since"] == then


def test_without_validators_the_same_text_calls_no_model(file, site, route):
    site.pages, scorer = hub(3), CountingScorer()
    before = [it.id for it in crawl(file, site, scorer=scorer, **route).passages]
    scorer.calls = 0
    result = crawler.refresh(file, scorer=scorer)
    assert (scorer.calls, result.unchanged, [it.id for it in result.passages]) == (0, 4, before)


def test_reader_is_asked_past_its_cache_and_paid_dates_are_kept(file, site, reader):
    stamp = '<span itemprop="datePublished" content="2021-04-17"></span>'
    site.pages = {"/": page(fact("a") + stamp)}
    assert crawl(file, site, reader_url=reader.url).passages[0].published == "2021-04-17"
    reader.calls.clear()
    assert crawler.refresh(file).passages[0].published == "2021-04-17"
    assert [call.headers["X-No-Cache"] for call in reader.calls] == ["true"]


def test_changed_gone_moved_and_new_pages_are_told(db, site, route):
    site.pages = hub(4)
    crawl(db, site, **route)
    site.pages |= {
        "/p0": page(fact("rewritten"), "/new"),
        "/new": page(fact("new")),
        "/p1": reply(410),
        "/p2": redirect("/moved"),
        "/moved": page(fact("p2")),
    }
    result = crawler.refresh(db)
    assert changes(result, site) == {
        "/p0": "changed",
        "/p1": "gone",
        "/p2": "gone",
        "/new": "new",
        "/moved": "new",
    }
    assert {it.url.removeprefix(site.url): (it.text, it.gone) for it in result.passages} == {
        "/p0": (fact("rewritten"), False),
        "/p1": (fact("p1"), True),
        "/moved": (fact("p2"), False),
        "/p3": (fact("p3"), False),
        "/new": (fact("new"), False),
    }


def test_a_page_that_comes_back_is_no_longer_gone(file, site):
    site.pages = hub(1)
    crawl(file, site)
    for state, gone in ((reply(404), True), (hub(1)["/p0"], False)):
        site.pages["/p0"] = state
        assert [it.gone for it in crawler.refresh(file).passages] == [gone]


@pytest.mark.parametrize(
    "trouble",
    [reply(500), reply(403), page(), "<title>Just a moment...</title><p>Checking your browser</p>"],
    ids=["500", "403", "empty", "bot check"],
)
def test_a_failed_reread_keeps_what_we_had(file, site, hurried, trouble):
    site.pages = hub(1)
    before = crawl(file, site).passages
    site.pages["/p0"] = trouble
    result = crawler.refresh(file)
    assert (changes(result, site), result.passages) == ({"/p0": "failed"}, before)


def test_a_refresh_has_its_own_budget_and_goes_on_where_it_stopped(db, site):
    site.pages = hub(20)
    crawl(db, site, max_pages=10)
    read = set(site.fetched)
    site.log.clear()
    assert crawler.refresh(db, max_pages=4).stop_reason == "max_pages"
    result = crawler.refresh(db)
    assert sorted(site.fetched) == sorted(read)
    assert (result.unchanged, result.status.pages, result.status.max_pages) == (10, 10, 10)
    assert len(crawler.resume(db, max_pages=21).passages) == 20


@pytest.mark.parametrize("go_on", [crawler.refresh, crawler.resume])
def test_an_interrupted_refresh_loses_nothing(db, site, go_on):
    def interrupt(event):
        if isinstance(event, crawler.Progress):
            raise InterruptedError

    site.pages = hub(8)
    crawl(db, site)
    with pytest.raises(InterruptedError):
        crawler.refresh(db, on_event=interrupt)
    result = go_on(db)
    assert (len(result.passages), result.status.urls["read"], result.status.pages) == (8, 9, 9)
    assert result.unchanged == (9 if go_on is crawler.refresh else 0)


def test_a_date_filter_keeps_its_range_and_counts_the_undated(db, site, route):
    days = {"/p0": "2019-03-04", "/p1": "2022-06-01", "/p2": "2025-01-15"}
    site.pages = hub(4) | {path: page(fact(path), head=DATED.format(day)) for path, day in days.items()}
    result = crawl(db, site, since="2020", until="2023", **route)
    assert (sources(result), result.status.undated_kept) == (["/p1", "/p3"], 1)
    assert sources(crawler.resume(db, since="2018")) == ["/p0", "/p1", "/p3"]


def test_both_dates_are_cited_and_the_later_one_is_filtered_on(file, site):
    head = '<meta property="article:modified_time" content="2024-06-01">' + DATED.format("2019-03-04")
    site.pages = hub(2) | {
        "/p0": page(fact("a"), head=head),
        "/p1": page(fact("b")) + "<footer>© 2025</footer>",
    }
    dates = {(it.published, it.modified) for it in crawl(file, site, since="2024").passages}
    assert dates == {("2019-03-04", "2024-06-01"), (None, None)}
