import pytest

import crawler
from tests.crawler.cluster.harness import QUESTION, Web

QUICK = {"models": "none", "site_index": False, "delay": 0}


@pytest.fixture
def web():
    with Web() as served:
        served.latency_seconds = 0
        yield served


def contents(db):
    with crawler.open_crawl(db) as stored:
        status = stored.status()
        return list(stored.passages()), list(stored.urls()), status.pages, status.stop_reason, status.options


def test_a_crawl_goes_from_a_file_to_a_server_and_back_and_goes_on_in_each(web, postgres_db, tmp_path):
    first, last = tmp_path / "first.db", tmp_path / "last.db"
    crawler.crawl(QUESTION, [web.seed], db=first, max_pages=10, **QUICK)
    crawler.copy(first, postgres_db)
    assert contents(postgres_db) == contents(first)

    crawler.resume(postgres_db, max_pages=25)
    crawler.copy(postgres_db, last)
    assert contents(last) == contents(postgres_db)

    result = crawler.resume(last, max_pages=40)
    asked = [each.url for each in web.pages_asked]
    assert len(asked) == 40
    assert sorted(each.url for each in result.passages) == sorted(set(asked))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first.db", "last.db"]


def test_a_running_crawl_is_copied_with_its_pages_under_way_back_in_the_queue(web, postgres_db, tmp_path):
    target, copies = tmp_path / "copy.db", []

    async def copy_at_first_page(request):
        if not copies and not request.url.endswith("/robots.txt"):
            copies.append(crawler.copy(postgres_db, target))
        return crawler.Response(request.url, b"<p>The lighthouse keeper will trim the wick at dusk.</p>")

    crawler.crawl(QUESTION, [web.seed], db=postgres_db, fetcher=copy_at_first_page, **QUICK)
    assert (copies[0].pages, copies[0].urls["queued"], copies[0].running) == (0, 1, False)
    assert crawler.resume(target, max_pages=3).status.urls["read"] == 3


def test_a_target_that_holds_a_crawl_is_left_alone(web, db, tmp_path):
    source = tmp_path / "source.db"
    crawler.crawl(QUESTION, [web.seed], db=source, max_pages=2, **QUICK)
    crawler.crawl(QUESTION, [web.seed], db=db, max_pages=1, **QUICK)
    before = contents(db)
    with pytest.raises(crawler.UsageError, match="already holds a crawl"):
        crawler.copy(source, db)
    assert contents(db) == before
