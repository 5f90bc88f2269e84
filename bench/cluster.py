"""Several workers on one PostgreSQL: how they scale on a slow docweb, and what faults do to a crawl.

Run this on an idle machine. It starts a PostgreSQL server of its own.
"""

import argparse
import asyncio
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlsplit

import asyncpg
import psutil

from bench.webs import DEAD_HOSTS, Place, Server, serve
from tests import postgres
from tests.crawler.cluster import faults, harness

QUESTION = "How do I roll back a database transaction to a savepoint?"
LATENCY_MS = 200
ROUND_TRIP_MS = 5  # between a worker and PostgreSQL
WARM_UP_PAGES = 60
SAMPLE_SECONDS = 0.02
SERVER_CORES = 8

# Who waits for a lock, and who holds one of the two that all workers need: the questions' and the budget's.
SAMPLE = """
    SELECT count(*) FILTER (WHERE wait_event_type = 'Lock'),
           (SELECT count(DISTINCT pid) FROM pg_locks
            WHERE relation = 'questions'::regclass AND mode = 'RowExclusiveLock'
            AND pg_blocking_pids(pid) = '{}'),
           (SELECT count(DISTINCT pid) FROM pg_locks
            WHERE relation = 'crawl'::regclass AND mode = 'RowExclusiveLock'
            AND pg_blocking_pids(pid) = '{}')
    FROM pg_stat_activity WHERE application_name LIKE 'forage-%'
"""


class Run(NamedTuple):
    workers: int
    concurrency: int  # of each
    pages_per_second: float
    lock_wait_share: float  # of the workers' time
    serial_share: float  # of the time, during which the busier of the two common locks was held
    server_cpu_share: float  # of one core
    worker_cpu_share: float
    round_trips_per_second: float

    def ms_per_page(self, share: float) -> float:
        return 1000 * share / self.pages_per_second


def cpu_seconds(pid: int, but: int = 0) -> float:
    total = 0.0
    for process in harness.family(pid):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2]) if process.pid != but else 0
    return total


@dataclass
class Relay:
    """Another way to a database, by which each round trip takes `ROUND_TRIP_MS` longer."""

    url: str = ""
    round_trips: int = 0


async def watch(
    db: str, far: Relay, docweb: Server, server_pid: int, starter_pid: int, pages: int
) -> list[float]:
    """Return the pages a second, the workers waiting, and the last four fields of `Run`.

    The same stretch of the crawl is measured however many work on it, since early pages cost more.
    """
    connection = await asyncpg.connect(db)

    def totals() -> list[float]:
        server = cpu_seconds(server_pid, but=connection.get_server_pid())
        return [time.monotonic(), len(docweb.requests()), server, cpu_seconds(starter_pid), far.round_trips]

    before, samples = totals(), []
    while len(docweb.requests()) < before[1] + pages:
        if not harness.is_running(psutil.Process(starter_pid)):
            raise RuntimeError("the crawl ended early; its own message is above")
        for _ in range(10):
            samples.append(await connection.fetchrow(SAMPLE))
            await asyncio.sleep(SAMPLE_SECONDS)
    elapsed, fetched, *spent = (now - then for now, then in zip(totals(), before, strict=True))
    await connection.close()
    waiting, *held = (sum(column) / len(samples) for column in zip(*samples, strict=True))
    return [fetched / elapsed, waiting, max(held), *(each / elapsed for each in spent)]


@contextmanager
def distant(url: str) -> Iterator[Relay]:
    target, loop, far = urlsplit(url), asyncio.new_event_loop(), Relay()

    async def relay(source: asyncio.StreamReader, sink: asyncio.StreamWriter, seconds: float) -> None:
        with suppress(OSError):
            while data := await source.read(2**20):
                far.round_trips += bool(seconds)
                loop.call_later(seconds, sink.write, data)
        loop.call_later(seconds, sink.close)

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        replies, requests = await asyncio.open_connection(target.hostname, target.port)
        await asyncio.gather(relay(reader, requests, ROUND_TRIP_MS / 1000), relay(replies, writer, 0))

    proxy = loop.run_until_complete(asyncio.start_server(connected, target.hostname, 0))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        far.url = url.replace(f":{target.port}/", f":{proxy.sockets[0].getsockname()[1]}/")
        yield far
    finally:
        loop.call_soon_threadsafe(proxy.close)


def crawl(server: postgres.Server, docweb: Server, workers: int, concurrency: int, pages: int) -> Run:
    options = [
        f"--workers={workers}",
        f"--concurrency={concurrency}",
        f"--exclude={DEAD_HOSTS}",
        "--host-concurrency=16",
        "--delay=0",
        "--max-pages=100000",
        "--models=none",
        "--no-site-index",
        "--quiet",
    ]
    seed = Place("portal", "/").url(docweb.port)
    mark = docweb.mark()
    with postgres.new_database(server.url) as db, distant(db) as far:
        command = [sys.executable, "-m", "crawler", "crawl", QUESTION, seed, f"--db={far.url}", *options]
        keyless = os.environ | {"JINA_API_KEY": ""}
        with subprocess.Popen(command, env=keyless, stdout=subprocess.DEVNULL) as starter:
            try:
                harness.wait_until(lambda: len(docweb.requests(mark)) >= WARM_UP_PAGES, "the first pages")
                rate, waiting, *shares = asyncio.run(watch(db, far, docweb, server.pid, starter.pid, pages))
                return Run(workers, concurrency, rate, waiting / workers, *shares)
            finally:
                starter.terminate()


def print_scaling(server: postgres.Server, concurrency: int, pages: int) -> None:
    with serve("docweb", LATENCY_MS) as docweb:
        # The second shape has as many requests under way as the third, which is what latency limits.
        shapes = (1, concurrency), (1, 4 * concurrency), (4, concurrency)
        one, busy_one, four = (crawl(server, docweb, *shape, pages) for shape in shapes)
    print(
        "| Workers | Requests under way, each | Pages a second | Against row 1 | Lock waits "
        "| Worker CPU, ms a page | PostgreSQL CPU, ms a page | Common lock held, ms a page "
        "| Round trips a page |"
    )
    print("|--:" * 9 + "|")
    for run in (one, busy_one, four):
        shares = (run.worker_cpu_share, run.server_cpu_share, run.serial_share)
        costs = " | ".join(f"{run.ms_per_page(share):.1f}" for share in shares)
        trips = run.round_trips_per_second / run.pages_per_second
        gain = run.pages_per_second / one.pages_per_second
        print(
            f"| {run.workers} | {run.concurrency} | {run.pages_per_second:.1f} | {gain:.2f} "
            f"| {run.lock_wait_share:.1%} | {costs} | {trips:.1f} |"
        )

    by_locks = 1000 / max(four.ms_per_page(four.serial_share), 0.001)
    by_cpu = 1000 * SERVER_CORES / four.ms_per_page(four.server_cpu_share)
    ceiling = min(by_locks, by_cpu)
    print(
        f"\nEstimate: the common locks allow {by_locks:.0f} pages a second, and {SERVER_CORES} cores of "
        f"PostgreSQL {by_cpu:.0f}. That feeds about {ceiling / one.pages_per_second:.0f} such workers.\n"
    )


def print_faults(server: postgres.Server) -> None:
    os.environ["FORAGE_TEST_POSTGRES"] = server.url
    print(
        f"| Fault | Pages read, of {harness.BUDGET} | Charged | Lost | Passages twice | Asked again "
        f"| Shortest gap (delay {harness.DELAY_SECONDS} s) | Recovery |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    with ThreadPoolExecutor(len(faults.FAULTS)) as threads:
        for fault, running in [(fault, threads.submit(fault)) for fault in faults.FAULTS]:
            books, _, seconds = running.result()
            print(
                f"| {fault.__name__.replace('_', ' ')} | {books.pages_read} | {books.pages_charged} "
                f"| {books.pages_lost} | {books.passages_twice} | {books.asked_again} "
                f"| {books.shortest_gap_seconds:.3f} s | {seconds:.0f} s |"
            )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.cluster", description=__doc__)
    parser.add_argument("--only", choices=["scaling", "faults"])
    parser.add_argument("--concurrency", type=int, default=16, help="of each worker")
    parser.add_argument("--pages", type=int, default=400, help="how many of each crawl are measured")
    arguments = parser.parse_args()
    with postgres.Server() as server:
        if arguments.only != "faults":
            print_scaling(server, arguments.concurrency, arguments.pages)
        if arguments.only != "scaling":
            print_faults(server)


if __name__ == "__main__":
    main()
