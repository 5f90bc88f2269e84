"""How near Forage comes to the rate that concurrency and politeness allow, on many slow hosts.

docweb answers after 200 ms. The crawl starts at every site's home page, and the rate is taken from the
server's log once it is under way. Run this on an idle machine.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from pathlib import Path

import crawler
from bench.docweb.server import SITES
from bench.speed import QUESTION
from bench.webs import DEAD_HOSTS, Place, serve
from crawler.extract import pool

LATENCY_SECONDS = 0.2
WARM_UP_SECONDS = 5
MEASURED_SECONDS = 15
TICK_SECONDS = 0.01
# Small sites would run out of pages, and leave fewer hosts than the allowed rate assumes.
HOMES = [Place(site.name, site.home) for site in SITES if site.name not in ("aiohttp", "nodejs", "scrapy")]
SETTINGS = [
    {"delay": 0.5, "concurrency": 16, "host_concurrency": 2, "models": "none"},
    {"delay": 0, "concurrency": 16, "host_concurrency": 4, "models": "none"},
    {"delay": 0.5, "concurrency": 16, "host_concurrency": 2, "models": "local"},
]


def allowed_rate(delay: float, concurrency: int, host_concurrency: int, models: str) -> float:
    per_host = min(host_concurrency / LATENCY_SECONDS, 1 / delay if delay else float("inf"))
    return min(concurrency / LATENCY_SECONDS, per_host * len(HOMES))


async def crawl_for(seconds: float, port: int, settings: dict) -> tuple[list[float], float]:
    """How late each tick of the crawl's event loop was, and the cores that it kept busy."""
    with tempfile.TemporaryDirectory() as folder:
        seeds, db = [home.url(port) for home in HOMES], Path(folder, "crawl.db")
        crawl = crawler.acrawl(QUESTION, seeds, db=db, max_pages=100_000, exclude=[DEAD_HOSTS], **settings)
        running = asyncio.create_task(crawl)
        await asyncio.sleep(seconds - MEASURED_SECONDS)
        lags, began, cpu_began = [], time.monotonic(), time.process_time()
        while (before := time.monotonic()) < began + MEASURED_SECONDS:
            await asyncio.sleep(TICK_SECONDS)
            lags.append(time.monotonic() - before - TICK_SECONDS)
        cores = (time.process_time() - cpu_began) / MEASURED_SECONDS
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)
    return lags, cores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spare-cores", type=int, default=pool.SPARE_CORES, help="for parsing")
    pool.SPARE_CORES = parser.parse_args().spare_cores
    print(
        "| Settings | Allowed, pages a second | Reached | Share | Cores busy "
        "| Event loop's lag, 99th percentile and worst, ms |\n|---|--:|--:|--:|--:|--:|"
    )
    with serve("docweb", LATENCY_SECONDS * 1000) as web:
        for settings in SETTINGS:
            mark = web.mark()
            seconds = MEASURED_SECONDS + WARM_UP_SECONDS * (4 if settings["models"] == "local" else 1)
            lags, cores = asyncio.run(crawl_for(seconds, web.port, settings))
            times = [request.time for request in web.requests(mark)]
            rate = sum(moment > times[-1] - MEASURED_SECONDS for moment in times) / MEASURED_SECONDS
            allowed, late = allowed_rate(**settings), statistics.quantiles(lags, n=100)[-1]
            named = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in settings.items())
            print(
                f"| `{named}` | {allowed:.0f} | {rate:.1f} | {rate / allowed:.0%} | {cores:.2f} "
                f"| {late * 1000:.0f}, {max(lags) * 1000:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
