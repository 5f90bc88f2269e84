"""A worker that freezes with one request under way and another claimed but not sent, whose URL it prints."""

import asyncio
import os
import signal
import sys

from crawler.config.secrets import Secrets
from crawler.engine.job import Job
from crawler.engine.run import finished_run
from crawler.fetch.http.client import HttpFetcher
from crawler.fetch.http.network import Network


async def main(db, concurrency):
    under_way, has_slept = set(), False

    async def fetch(request):
        nonlocal has_slept
        if under_way and not has_slept and not request.url.endswith("/robots.txt"):
            has_slept = True
            print(request.url, flush=True)
            os.kill(os.getpid(), signal.SIGSTOP)
            await asyncio.sleep(0)
        under_way.add(request.url)
        try:
            return await direct(request)
        finally:
            under_way.discard(request.url)

    async with Network("sleeper") as network:
        direct = HttpFetcher(network, Secrets.gather(None, ()).headers)
        async with finished_run(
            Job.of("work", db, None, (), {"fetcher": fetch, "concurrency": int(concurrency)})
        ):
            pass


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
