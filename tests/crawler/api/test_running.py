"""Crawls under asyncio, trio and threads, and with the caller's own parts."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
import trio

import crawler
from tests.crawler.engine.sites import QUESTION, QUICK, crawl, fact, hub, page, reply, sources

under_each_loop = pytest.mark.parametrize(
    "run", [lambda main: asyncio.run(main()), trio.run], ids=["asyncio", "trio"]
)


def stream(db, site, **options):
    return crawler.stream(QUESTION, [site.url], db=db, **QUICK | options)


def assert_resumes(db, site):
    with crawler.open_crawl(db) as stored:
        assert (stored.status().stop_reason, stored.status().urls["fetching"]) == ("interrupted", 0)
    site.pages = hub(3)
    result = crawler.resume(db)
    assert (len(result.passages), result.status.pages) == (3, 4)


@under_each_loop
def test_a_stream_gives_every_passage_once(run, db, site):
    site.pages = hub(6)

    async def main():
        async with stream(db, site) as passages:
            return [passage async for passage in passages], passages.result

    streamed, result = run(main)
    assert sorted(streamed, key=repr) == sorted(result.passages, key=repr)
    assert len(streamed) == 6


@under_each_loop
def test_leaving_a_stream_early_leaves_a_crawl_that_resumes(run, db, site):
    site.pages = hub(3) | {"/p2": reply(wait=60)}

    async def main():
        async with stream(db, site) as passages:
            return await anext(passages)

    assert "otters" in run(main).text
    assert_resumes(db, site)


def test_asyncio_cancels_a_stream(db, site):
    site.pages = hub(3) | {"/p2": reply(wait=60)}

    async def main():
        async with asyncio.timeout(None) as limit, stream(db, site) as passages:
            async for _ in passages:
                limit.reschedule(0)

    with pytest.raises(TimeoutError):
        asyncio.run(main())
    assert_resumes(db, site)


def test_trio_cancels_a_stream(db, site):
    site.pages = hub(3) | {"/p2": reply(wait=60)}

    async def main():
        with trio.CancelScope() as scope:
            async with stream(db, site) as passages:
                async for _ in passages:
                    scope.cancel()
        return scope.cancelled_caught

    assert trio.run(main)
    assert_resumes(db, site)


def test_a_crawl_cancelled_at_any_step_of_its_start_resumes(tmp_path, site):
    site.pages = hub(3)

    async def cancelled(db, seconds):
        task = asyncio.create_task(crawler.acrawl(QUESTION, [site.url], db=db, **QUICK))
        await asyncio.sleep(seconds)
        task.cancel()
        await asyncio.wait([task])
        return await crawler.acrawl(QUESTION, [site.url], db=db, **QUICK)

    for step in range(12):
        assert asyncio.run(cancelled(tmp_path / f"{step}.db", step**2 / 1000)).status.passages == 3


@under_each_loop
def test_a_crawls_error_is_raised_from_its_stream(run, tmp_path, site):
    async def main():
        async with stream(tmp_path / "x.db", site) as passages:
            return [passage async for passage in passages]

    with pytest.raises(crawler.RunError, match="404"):
        run(main)


def test_a_stream_outside_its_block_says_how_to_use_it(tmp_path, site):
    with pytest.raises(crawler.UsageError, match="async with"):
        aiter(stream(tmp_path / "x.db", site))


@under_each_loop
def test_blocking_and_awaited_calls_work_inside_a_running_loop(run, tmp_path, site):
    site.pages, db = hub(4), tmp_path / "x.db"

    async def main():
        first = crawl(db, site, max_pages=2).passages
        second = (await crawler.acrawl(QUESTION, [site.url], db=db, max_pages=3)).passages
        return first, second, (await crawler.aresume(db, max_pages=4)).passages

    assert list(map(len, run(main))) == [1, 2, 3]


def test_two_crawls_share_a_process(tmp_path, site):
    site.pages = hub(10)

    async def on_one_loop():
        crawls = (crawler.acrawl(QUESTION, [site.url], db=tmp_path / name, **QUICK) for name in "ab")
        return await asyncio.gather(*crawls)

    with ThreadPoolExecutor() as pool:
        results = [*pool.map(lambda name: crawl(tmp_path / name, site), "cd"), *asyncio.run(on_one_loop())]
    assert [len(result.passages) for result in results] == [10] * 4


def score(question, texts):
    return [0.9 if " p1 " in text else 0.0 for text in texts]


async def score_awaited(question, texts):
    return score(question, texts)


@pytest.mark.parametrize("scorer", [score, score_awaited])
def test_a_scorer_of_ones_own_decides_and_is_needed_again(tmp_path, site, scorer):
    site.pages = hub(3)
    result = crawl(tmp_path / "x.db", site, scorer=scorer)
    assert (sources(result), result.status.scorer) == (["/p1"], "custom")
    with pytest.raises(crawler.UsageError, match="custom scorer"):
        crawler.resume(tmp_path / "x.db")


def test_a_fetcher_of_ones_own_gets_every_request(tmp_path, site):
    pages, asked = hub(2) | {"/robots.txt": "User-agent: *\nDisallow: /p0"}, []

    async def fetcher(request):
        asked.append(path := request.url.removeprefix(site.url))
        return crawler.Response(request.url, pages[path].encode())

    assert sources(crawl(tmp_path / "x.db", site, fetcher=fetcher)) == ["/p1"]
    assert (asked, site.log) == (["/robots.txt", "/", "/p1"], [])


def test_a_fault_in_ones_own_part_is_raised_and_loses_nothing(tmp_path, site):
    site.pages = {"/": page(fact("a"))}
    with pytest.raises(ZeroDivisionError):
        crawl(tmp_path / "x.db", site, fetcher=lambda request: 1 / 0)
    assert sources(crawler.resume(tmp_path / "x.db")) == ["/"]


def test_run_limits_hold_for_one_run_and_are_not_stored(site, tmp_path):
    site.pages, db = hub(3), tmp_path / "crawl.db"
    assert crawl(db, site, limits=crawler.RunLimits(named_only=True)).status.pages == 1
    assert crawler.resume(db, limits=crawler.RunLimits(seconds=0)).stop_reason == "max_minutes"
    assert site.fetched == ["/"]
    assert len(crawler.resume(db).passages) == 3
