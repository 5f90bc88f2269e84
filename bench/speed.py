"""The full job (fetch, links, main text, passages) on docweb: Forage beside Scrapy and crawl4ai.

Every crawler starts at the portal, follows only the .html pages of the same sites, and has no delay. The
peers have 16 requests under way. Forage has its default concurrency unless its row says otherwise, and only
Forage also reads dates and commits each page to a database. Run this on an idle machine.
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple
from urllib.request import ProxyHandler, build_opener

from bench import peers
from bench.answers.tables import markdown
from bench.docweb import graph
from bench.docweb.server import SITES
from bench.meter import Cost, measure
from bench.webs import Place, Server, hosts, serve

QUESTION = "How do I roll back a database transaction to a savepoint?"
PORTAL = Place("portal", "/")
CONCURRENCY = 16
TO_THE_END = 100_000


class Work(NamedTuple):
    title: str
    sites: tuple[str, ...]
    fetches: int = TO_THE_END

    def scope(self, port: int) -> str:
        names = "|".join(re.escape(hosts("docweb")[site]) for site in self.sites)
        return rf"http://(?:{names}):{port}/.*\.html"


# Crawlers that stop at a limit have chosen different pages. Those that finish a site have read the same ones.
WORKS = {
    "small": Work("Small pages: postgresql", ("postgresql",)),
    "large": Work("Large pages: sqlalchemy and nodejs", ("sqlalchemy", "nodejs")),
    "mix": Work("The mix: postgresql, sqlite and django", ("postgresql", "sqlite", "django")),
}


def run_script(peer: str, work: Work, port: int, **options: bool) -> Cost:
    job = {"seed": PORTAL.url(port), "scope": work.scope(port), "question": QUESTION, "fetches": work.fetches}
    request = json.dumps(job | {"concurrency": CONCURRENCY, **options})
    return measure(peers.command(peer, peers.SCRIPTS / f"{peer}_crawl.py"), request, peers.environment())


def run_crawl4ai(work: Work, port: int) -> Cost:
    task = {
        "question": QUESTION,
        "seeds": [PORTAL.url(port)],
        "fetches": work.fetches,
        "user_agent": "crawl4ai",
        "live_hosts": [],
        "options": {"scope": work.scope(port), "concurrency": CONCURRENCY, "keep_text": True},
    }
    command = peers.command("crawl4ai", peers.SCRIPTS / "crawl4ai_best_first.py")
    return measure(command, json.dumps(task), peers.environment())


def run_forage(work: Work, port: int, *, more: tuple[str, ...] = ()) -> Cost:
    globs = [PORTAL.url(port), *(Place(site, "/").url(port) + "*.html" for site in work.sites)]
    options = [
        *(f"--include={glob}" for glob in globs),
        f"--max-pages={work.fetches}",
        "--delay=0",
        "--patience=0",
        "--no-site-index",
        "--reader=direct",
        *more,
    ]
    forage = [sys.executable, "-m", "crawler"]
    with tempfile.TemporaryDirectory() as folder:
        return measure([*forage, "crawl", QUESTION, PORTAL.url(port), f"--db={folder}/speed.db", *options])


class Crawler(NamedTuple):
    title: str
    run: Callable[[Work, int], Cost]


CRAWLERS = {
    "scrapy": Crawler("Scrapy + trafilatura + BM25 on stems", partial(run_script, "scrapy", fast=False)),
    "scrapy-fast": Crawler("The same, trafilatura in fast mode", partial(run_script, "scrapy", fast=True)),
    "crawl4ai": Crawler("crawl4ai, HTTP mode, BM25 filter", run_crawl4ai),
    "resiliparse": Crawler("aiohttp + resiliparse, no passages", partial(run_script, "resiliparse")),
    "forage": Crawler("Forage, default models", partial(run_forage, more=("--models=local",))),
    "forage-lexical": Crawler("Forage, `--models none`", partial(run_forage, more=("--models=none",))),
    "forage-lexical-16": Crawler(
        "Forage, `--models none --host-concurrency 16`",
        partial(run_forage, more=("--models=none", f"--host-concurrency={CONCURRENCY}")),
    ),
}


class Run(NamedTuple):
    title: str
    cost: Cost
    pages: dict[Place, int]  # the size of each distinct page that was served

    @property
    def megabytes(self) -> float:
        return sum(self.pages.values()) / 1e6

    @property
    def rate(self) -> float:
        return len(self.pages) / self.cost.cpu_seconds


def run(crawler: Crawler, work: Work, web: Server) -> Run:
    mark = web.mark()
    cost = crawler.run(work, web.port)
    pages = {it.place: it.size_bytes for it in web.requests(mark) if it.status == 200}
    return Run(crawler.title, cost, pages)


def median_runs(jobs: list[tuple[Crawler, Work]], web: Server, repeats: int) -> list[Run]:
    """Return each job's median run. The jobs take turns, so that a slow spell of the machine slows all."""
    rounds = [[run(crawler, work, web) for crawler, work in jobs] for _ in range(repeats)]
    return [sorted(runs, key=lambda run: run.rate)[repeats // 2] for runs in zip(*rounds, strict=True)]


def after(whole: Run, start: Run) -> Run:
    """Return what a run cost beyond a shorter run of the same crawler."""
    pages = dict(list(whole.pages.items())[len(start.pages) :])
    cpu_seconds, wall_seconds = (ours - its for ours, its in zip(whole.cost[:2], start.cost[:2], strict=True))
    return Run(whole.title, Cost(cpu_seconds, wall_seconds, whole.cost.peak_bytes), pages)


def warm(work: Work, port: int) -> None:
    """Have the server prepare each page, so that the first crawler does not wait for that."""
    opener = build_opener(ProxyHandler({}))
    for site in SITES:
        for place in graph.files(site) if site.name in work.sites else ():
            with opener.open(place.url(port)) as reply:
                reply.read()


# Each measure, and its digits after the point.
MEASURES: dict[str, tuple[Callable[[Run], float], int]] = {
    "Pages per CPU-s": (lambda run: run.rate, 0),
    "MB per CPU-s": (lambda run: run.megabytes / run.cost.cpu_seconds, 2),
    "Wall s": (lambda run: run.cost.wall_seconds, 1),
    "Peak MB": (lambda run: run.cost.peak_bytes / 1e6, 0),
}


def table(runs: list[Run]) -> str:
    """A row for each run, with each measure's ratio to the first row in brackets."""
    first = runs[0]
    head = ["Crawler", "Pages", "Shared with row 1", "MB read", "CPU s", *MEASURES]
    rows = []
    for run in runs:
        counts = [str(len(run.pages)), str(len(run.pages.keys() & first.pages.keys()))]
        measures = [f"{of(run):.{digits}f} ({of(run) / of(first):.2f}×)" for of, digits in MEASURES.values()]
        rows.append([run.title, *counts, f"{run.megabytes:.1f}", f"{run.cost.cpu_seconds:.1f}", *measures])
    return markdown(head, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=WORKS, default=["small"])
    parser.add_argument(
        "--crawlers", nargs="+", choices=CRAWLERS, default=list(CRAWLERS), help="ratios are to the first"
    )
    parser.add_argument("--max-pages", type=int, default=TO_THE_END, help="cut every crawl short, as a check")
    parser.add_argument("--from-page", type=int, help="also show the stretch after so many pages")
    parser.add_argument("--repeats", type=int, default=1, help="report the median of this many runs")
    args = parser.parse_args()
    with serve() as web:
        for work in map(WORKS.__getitem__, args.work):
            work = work._replace(fetches=min(work.fetches, args.max_pages))
            warm(work, web.port)
            chosen = [CRAWLERS[name] for name in args.crawlers]
            for crawler in chosen:  # installs, compiles and converts what it must
                crawler.run(work._replace(fetches=2), web.port)
            works = [work, work._replace(fetches=args.from_page)] if args.from_page else [work]
            found = median_runs(list(product(chosen, works)), web, args.repeats)
            runs, starts = found[:: len(works)], found[1::2]
            extent = "to the end" if work.fetches == TO_THE_END else f"{work.fetches:,} fetches"
            print(f"### {work.title}, {extent}\n\n{table(runs)}\n", flush=True)
            if args.from_page:
                print(f"From page {args.from_page}:\n\n{table(list(map(after, runs, starts)))}\n", flush=True)
    print(f"Peers: {peers.versions('scrapy')}; {peers.versions('crawl4ai')}.")


if __name__ == "__main__":
    main()
