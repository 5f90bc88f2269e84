import asyncio
import os
import time
from contextlib import aclosing
from functools import partial

import pytest

import crawler
from crawler.child import ChildLostError
from crawler.extract import pool
from crawler.extract.pool import ParserProcess
from tests.crawler.engine.sites import page


def test_a_parser_process_outlives_errors_crashes_and_cancelled_calls():
    async def run():
        async with aclosing(ParserProcess()) as process:
            first = await process.call(os.getpid)
            with pytest.raises(crawler.UsageError, match="empty"):
                await process.call(partial(crawler.default_db, ""))
            assert await process.call(os.getpid) == first != os.getpid()
            with pytest.raises(ChildLostError):
                await process.call(partial(os._exit, 9))
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(process.call(partial(time.sleep, 60)), 0.3)
            assert await asyncio.gather(*(process.call(partial(abs, -n)) for n in range(3))) == [0, 1, 2]

    asyncio.run(run())


def test_a_busy_crawl_reads_on_spare_cores_with_the_same_result(site, tmp_path, monkeypatch):
    paths = [f"/{n}" for n in range(30)]
    site.pages = {path: page(f"Otters keep warm in {len(path) * n} ways.") for n, path in enumerate(paths)}
    site.pages["/0"] = b"PK\x03\x04"
    calls, call = [], ParserProcess.call
    monkeypatch.setattr(
        ParserProcess, "call", lambda self, function: calls.append(self) or call(self, function)
    )
    monkeypatch.setattr(pool, "_LOAD_WINDOW_SECONDS", 1e-9)
    monkeypatch.setattr(pool, "_BUSY_SHARE", 0)

    def saved(spare_cores):
        monkeypatch.setattr(pool, "SPARE_CORES", spare_cores)
        seeds = [site.url + path for path in reversed(paths)]
        result = crawler.crawl(
            "How do otters keep warm?", seeds, db=tmp_path / f"{spare_cores}.db", models="none", delay=0
        )
        return result.status.urls, sorted((passage.url, passage.text) for passage in result.passages)

    alone = saved(0)
    assert (calls, alone[0]["failed"], len(alone[1])) == ([], 1, 29)
    assert saved(1) == alone
    assert len(set(calls)) == 1
