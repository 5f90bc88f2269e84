"""Small sites about otters, and ways to crawl them and look at the outcome."""

import asyncio
import random
import subprocess
import sys
import time
from itertools import pairwise

from aiohttp import web

import crawler

QUESTION = "How do sea otters keep warm?"
QUICK = {"models": "none", "delay": 0, "patience": 0}
COMMAND = [sys.executable, "-m", "crawler"]
FLAGS = ["--models", "none", "--delay", "0", "--patience", "0"]


def fact(name, claim="Sea otters keep warm"):
    """A sentence that answers the question, and resembles no other."""
    rng = random.Random(name)
    words = " ".join("".join(rng.choices("bcdfghklmnprst", k=6)) for _ in range(14))
    return f"{claim} in the {name} way, {words}."


def page(text="", *links, head=""):
    anchors = " ".join(f'<a href="{link}">more</a>' for link in links)
    return (
        f"<html><head><title>Notes</title>{head}</head><body><main><p>{text}</p></main><nav>{anchors}</nav>"
    )


def hub(count, *more_links):
    """A home page that links to `count` pages with one answer each."""
    pages = {f"/p{number}": page(fact(f"p{number}")) for number in range(count)}
    return {"/": page("Welcome.", *pages, *more_links), **pages}


def reply(status=200, body="", content_type="text/html", *, wait=0, **headers):
    async def handler(request):
        await asyncio.sleep(wait)
        return web.Response(
            status=status,
            body=body.encode() if isinstance(body, str) else body,
            headers={"Content-Type": content_type} | {k.replace("_", "-"): v for k, v in headers.items()},
        )

    return handler


def redirect(target):
    return reply(302, Location=target)


def in_turn(*handlers):
    """Each handler answers once, and the last from then on."""
    left = list(handlers)
    return lambda request: (left.pop(0) if len(left) > 1 else left[0])(request)


def crawl(db, *seeds, **options):
    """A seed is a URL, or a `Site` for its home page."""
    urls = [seed if isinstance(seed, str) else seed.url + "/" for seed in seeds]
    return crawler.crawl(QUESTION, urls, db=db, **QUICK | options)


def command(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=90, **options
    )


def records(db, site=None):
    """What became of each URL, by URL; or of a site's, by path."""
    prefix = site.url if site else ""
    with crawler.open_crawl(db) as stored:
        return {it.url.removeprefix(prefix): it for it in stored.urls() if it.url.startswith(prefix)}


def paths_in(state, db, site):
    return {path for path, record in records(db, site).items() if record.state == state}


def sources(result):
    """The path of each passage's page."""
    return sorted("/" + passage.url.split("/", 3)[3] for passage in result.passages)


def gaps(site):
    return [later.time - earlier.time for earlier, later in pairwise(site.log)]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.005)


class Notices(list):
    """A listener that keeps the text of each notice."""

    def __call__(self, event):
        if isinstance(event, crawler.Notice):
            self.append(event.text)

    def __bool__(self):
        return True

    def mention(self, words):
        return any(words in text for text in self)
