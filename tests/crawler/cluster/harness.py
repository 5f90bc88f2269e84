"""A small web with a log, real `forage` processes that crawl it, and the books that they must balance."""

import asyncio
import os
import random
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil
from aiohttp import web

import crawler
from tests import postgres
from tests.loopback import Site
from tests.needs import ROOT

QUESTION = "When does the lighthouse keeper trim the wick?"
HOSTS, PAGES_PER_HOST = 4, 30
BUDGET = 90
DELAY_SECONDS = 0.3
CONCURRENCY = 3
PATIENCE_SECONDS = 240  # only so that a test that hangs ends


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.1)
    return found


def family(pid):
    """A process and its descendants."""
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    return []


def kill_all(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Request(NamedTuple):
    time: float
    site: str
    path: str
    worker: str | None

    @property
    def url(self):
        return self.site + self.path


class Web(ExitStack):
    """Sites whose every page has a passage of its own, and links to its own site and to the others."""

    def __enter__(self):
        self.log = []
        self.latency_seconds = 0.1
        handlers = {"*": self._answer, "/robots.txt": self._answer}
        self.sites = [self.enter_context(Site(handlers)).url for _ in range(HOSTS)]
        self.seed = f"{self.sites[0]}/0"
        return self

    @property
    def pages_asked(self):
        return [each for each in self.log if each.path != "/robots.txt"]

    def links(self, url):
        site, _, number = url.rpartition("/")
        children = [n for n in range(int(number) * 3 + 1, int(number) * 3 + 4) if n < PAGES_PER_HOST]
        return [*(f"{site}/{n}" for n in children), *(f"{other}/{number}" for other in self.sites)]

    def passage(self, url):
        chance = random.Random(url)
        words = " ".join("".join(chance.choices("abcdefghijklmnop", k=7)) for _ in range(40))
        return f"The lighthouse keeper will trim the wick when {words}."

    async def _answer(self, request):
        asked = Request(
            _arrival(request), f"http://{request.host}", request.path, request.headers.get("X-Worker")
        )
        self.log.append(asked)
        if asked.path == "/robots.txt":
            return web.Response(status=404)
        await asyncio.sleep(self.latency_seconds)
        links = "".join(f'<li><a href="{url}">lighthouse keeper</a></li>' for url in self.links(asked.url))
        body = f"<title>Log</title><main><p>{self.passage(asked.url)}</p></main><nav><ul>{links}</ul></nav>"
        return web.Response(text=body, content_type="text/html")


def _arrival(request):
    """When the request came, by the kernel's account: a busy machine may get round to it much later."""
    if sys.platform != "linux":
        return time.monotonic()
    connection = request.transport.get_extra_info("socket")
    while True:
        before = time.monotonic()
        info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 56)
        if time.monotonic() - before < 0.002:
            return before - struct.unpack_from("I", info, 52)[0] / 1000  # tcpi_last_data_recv


class Books(NamedTuple):
    """A crawl's database, held against the servers' log."""

    pages_charged: int
    pages_read: int
    pages_lost: int  # linked to or asked for, yet neither saved nor still queued
    passages_twice: int
    asked_again: int
    shortest_gap_seconds: float


class Crawl(ExitStack):
    """One crawl of a new `Web`. Whatever processes it starts end with it."""

    def __init__(self, db):
        super().__init__()
        self.db = db
        self._processes = []

    def __enter__(self):
        self.web = self.enter_context(Web())
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        return self

    def start(self, *options, **named):
        limits = ["--max-pages", BUDGET, "--delay", DELAY_SECONDS, "--concurrency", CONCURRENCY]
        limits += ["--host-concurrency", 3 * CONCURRENCY]  # so that one host can keep three workers busy
        plain = ["--models", "none", "--no-site-index"]
        return self.forage(
            "crawl", QUESTION, self.web.seed, "--db", self.db, *limits, *plain, *options, **named
        )

    def join(self, name):
        self.wait_until(lambda: self.web.log, "the crawl to begin")
        return self.forage("worker", self.db, name=name)

    def forage(self, *arguments, **named):
        return self.python("-m", "crawler", *arguments, **named)

    def python(self, *arguments, name="starter", environment=()):
        """The process signs its requests with `name`, which it gets as it would a secret."""
        headers = "\n".join(f"{site}=X-Worker: {name}" for site in self.web.sites)
        own = {"FORAGE_HEADERS": headers, "JINA_API_KEY": "", "PYTHONPATH": str(ROOT)}
        log = self._folder / f"{name}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                env=os.environ | own | dict(environment),
                cwd=self._folder,
                stdout=output,
                stderr=output,
            )
        process.said = log.read_text
        self._processes.append(process)
        self.callback(process.wait)
        self.callback(lambda: process.poll() is None and kill_all(family(process.pid)))
        return process

    def finish(self, *processes):
        for process in processes:
            assert process.wait(PATIENCE_SECONDS) == 0, process.said()

    def wait_until(self, condition, what):
        """Gives up at once if one of our processes fails, or if all have ended of themselves."""

        def check():
            statuses = [process.poll() for process in self._processes]
            if found := condition():
                return found
            is_hopeless = set(statuses) == {0} or any(status and status > 0 for status in statuses)
            assert not is_hopeless, f"in vain for {what}: {[each.said()[-600:] for each in self._processes]}"
            return None

        return wait_until(check, what)

    def workers(self):
        return {name for (name,) in postgres.execute(self.db, "SELECT name FROM workers")}

    def wait_for_borrowers(self, count):
        """Slow the web down, so that there is time to do harm, until this many workers hold pages at once."""
        self.wait_until(lambda: len(self.web.pages_asked) >= 8, "the first pages")
        self.web.latency_seconds = 3
        query = "SELECT DISTINCT worker FROM leases WHERE NOT holds_host"
        self.wait_until(lambda: len(postgres.execute(self.db, query)) >= count, f"{count} workers with pages")

    def hurry(self):
        self.web.latency_seconds = 0.1

    def books(self):
        with crawler.open_crawl(self.db) as stored:
            charged = stored.status().pages
            states = {record.url: record.state for record in stored.urls()}
            saved = {each.url for each in stored.passages() if self.web.passage(each.url) in each.text}
        read = {url for url, state in states.items() if state == "read"}
        asked = Counter(each.url for each in self.web.pages_asked)
        known = {*asked, *(link for url in read for link in self.web.links(url))}
        twice = postgres.execute(self.db, "SELECT count(*) - count(DISTINCT text) FROM passages")[0][0]
        by_site = [sorted(each.time for each in self.web.log if each.site == site) for site in self.web.sites]
        return Books(
            pages_charged=charged,
            pages_read=len(read),
            pages_lost=sum(url not in saved and states.get(url) != "queued" for url in known),
            passages_twice=twice,
            asked_again=asked.total() - len(read),
            shortest_gap_seconds=min(
                after - before for times in by_site for before, after in pairwise(times)
            ),
        )


def assert_balanced(books, at_most_asked_again=0):
    """Only a page that was under way when a worker was lost may be asked for again."""
    assert books.pages_charged == books.pages_read == BUDGET
    assert books.pages_lost == books.passages_twice == 0
    assert books.asked_again <= at_most_asked_again
    assert books.shortest_gap_seconds >= DELAY_SECONDS - 0.012  # the kernel counts in ticks of up to 10 ms
