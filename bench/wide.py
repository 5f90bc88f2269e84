"""CPU time of every command, export format, Python function and MCP tool, on an input and on ten times it.

All of it runs in this process on one core, so that starting Python hides no growth; a second table has
what a new process takes. Linux only.
"""

import argparse
import asyncio
import cProfile
import gc
import os
import pstats
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, redirect_stdout, suppress
from functools import cache, partial
from itertools import count
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any, NamedTuple

import crawler
from bench import labels, webs, wide_site
from bench.meter import measure
from bench.wide_site import CJK_QUESTION, GAP, PASSAGES_A_PAGE, QUESTION, words
from crawler.cli import forage
from crawler.discovery.site_search import read_index
from crawler.discovery.site_search.base import IndexReply
from crawler.mcp.folder import Folder
from crawler.mcp.runs import Runs
from crawler.mcp.tools import Tools

PLAIN = {"models": "none", "reader": "direct", "delay": 0}
FORAGE = (sys.executable, "-m", "crawler")
Work = Callable[[], object]


class Case(NamedTuple):
    name: str
    size: int  # of the large input
    unit: str
    prepare: Callable[[int], Work]  # given a size; only the work that it returns is timed


def command(*arguments: object) -> Work:
    return partial(forage.main, list(map(str, arguments)), standalone_mode=False)


class Inputs:
    """Sites, files and stored crawls of a given size, and the work that is done on them."""

    def __init__(self, origins: list[str], folder: Path) -> None:
        self.origins, self.home, self.folder = origins, origins[0], folder
        self._names = count()
        self.rich, self.repeats = cache(self._rich), cache(self._repeats)
        self.queue, self.harvest = cache(self._queue), cache(self._harvest)

    def file(self, suffix: str, text: str | None = None) -> Path:
        path = self.folder / f"{next(self._names)}{suffix}"
        if text is not None:
            path.write_text(text, encoding="utf-8")
        return path

    def spare(self, db: Path) -> Path:
        return shutil.copy(db, self.file(".db"))

    def url(self, kind: str, size: int, number: int = 0) -> str:
        return f"{self.home}/{kind}/{size}/{number}"

    def crawl(self, pages: int, *arguments: object, db: Path | None = None) -> Work:
        plain = [f"--{name}={value}" for name, value in PLAIN.items()]
        limits = [f"--max-pages={pages}", "--patience=0", "--host-concurrency=8", "--quiet"]
        return command("crawl", QUESTION, *arguments, *plain, *limits, f"--db={db or self.file('.db')}")

    def seeds(self, urls: Iterator[str]) -> str:
        return "--seeds=" + str(self.file(".txt", "\n".join(urls)))

    def spread(self, size: int, hosts: int) -> str:
        return self.seeds(f"{self.origins[at % hosts]}/prose/8/{at}" for at in range(size))

    def blocklist(self, size: int) -> str:
        """Eight in ten entries are hosts; the rest are prefixes and globs."""
        forms = ["{}.example"] * 8 + ["{}.example/shop/", "*.{}.example/*/cart*"]
        entries = (forms[at % 10].format(f"site{at}") for at in range(size))
        return "--blocklist=" + str(self.file(".txt", "\n".join(entries)))

    def tool(self, name: str, **arguments: Any) -> Work:
        async def report_progress(*_: object) -> None: ...

        if name not in ("next_urls", "passages", "status"):
            arguments["ctx"] = SimpleNamespace(report_progress=report_progress)
        tools = Tools(
            Folder.open(self.folder, False), Runs(), {**PLAIN, "allow_private": True}, call_seconds=600
        )
        return lambda: asyncio.run(getattr(tools, name)(**arguments))

    def _rich(self, passages: int) -> Path:
        pages, db = passages // PASSAGES_A_PAGE, self.file(".db")
        seeds = self.seeds(self.url("rich", PASSAGES_A_PAGE, at) for at in range(pages))
        self.crawl(pages, seeds, "--page-chars=100000", db=db)()
        return _holding(db, "passages", passages)

    def _repeats(self, pages: int) -> Path:
        db = self.file(".db")
        self.crawl(pages, self.seeds(self.url("repeat", 1, at) for at in range(pages)), db=db)()
        if _count(db, "(SELECT DISTINCT cluster FROM passages)") > 1:
            raise SystemExit("the passage that was to be repeated differs from page to page")
        return _holding(db, "passages", pages)

    def _harvest(self, pages: int) -> Path:
        db, seeds = self.file(".db"), self.seeds(self.url("prose", 30, at) for at in range(pages))
        self.crawl(pages, seeds, "--harvest", "--min-score=0", db=db)()
        return _holding(db, "passages", pages)

    def _queue(self, urls: int) -> Path:
        db = self.file(".db")
        self.crawl(5, self.url("mapped", urls), db=db)()
        return _holding(db, "urls", urls)


def _holding(db: Path, table: str, rows: int) -> Path:
    if (found := _count(db, table)) < 0.95 * rows:
        raise SystemExit(f"the crawl has {found:,} {table} where {rows:,} were to be measured")
    return db


def _count(db: Path, table: str) -> int:
    with closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def documents(on: Inputs) -> Iterator[Case]:
    def pick(kind: str, size: int, question: str = QUESTION, models: str = "none") -> Work:
        return command("pick", question, on.url(kind, size), f"--models={models}", "--reader=direct", "-q")

    def text(size: int) -> str:
        return "\n\n".join(wide_site.paragraphs(size))

    def read_html(size: int) -> Work:
        return partial(crawler.read_html, wide_site.KINDS["links"](size, 0), on.home + "/")

    def pick_from(size: int) -> Work:
        return partial(crawler.pick_from, QUESTION, on.file(".md", text(size)), **PLAIN)

    def pick_csv(size: int) -> Work:
        rows = "\n".join(
            f'{at},{words(at, 3)},"{text}"' for at, text in enumerate(wide_site.paragraphs(size))
        )
        return partial(crawler.pick_from, QUESTION, on.file(".csv", f"No.,Kiln,Notes\n{rows}"), **PLAIN)

    def index(kind: str, size: int) -> Work:
        body = wide_site.INDEXES[kind](size).encode()
        return partial(read_index, IndexReply(kind, f"{on.home}/search/index", body), [QUESTION, GAP])

    def keep_all(size: int) -> Work:
        return partial(crawler.pick, QUESTION, text(size), page_chars=10**8, min_score=0, **PLAIN)

    yield Case("A Sphinx index", 5000, "pages", partial(index, "sphinx"))
    yield Case("A MkDocs index", 3000, "pages", partial(index, "mkdocs"))
    yield Case("A JSON index", 3000, "pages", partial(index, "json"))
    yield Case("A feed", 10_000, "entries", partial(index, "feed"))
    yield Case("`pick`, HTML", 10_000, "paragraphs", partial(pick, "prose"))
    yield Case("`pick`, Japanese", 10_000, "paragraphs", partial(pick, "cjk", question=CJK_QUESTION))
    yield Case("`pick`, one unbroken line", 10_000, "× 300 characters", partial(pick, "line"))
    yield Case("`pick`, a table", 20_000, "rows", partial(pick, "table"))
    yield Case("`pick`, PDF", 1000, "pages", partial(pick, "pdf"))
    yield Case("`pick`, Word", 10_000, "paragraphs", partial(pick, "docx"))
    yield Case("`pick`, Excel", 20_000, "rows", partial(pick, "xlsx"))
    yield Case("`pick`, CSV", 20_000, "rows", pick_csv)
    yield Case("`pick`, a forum thread", 3000, "posts", partial(pick, "thread"))
    yield Case("`pick`, local models", 10_000, "paragraphs", partial(pick, "prose", models="local"))
    yield Case(
        "`pick`, local models, across languages", 10_000, "paragraphs", partial(pick, "cjk", models="local")
    )
    yield Case("`pick()`, keeping everything", 10_000, "paragraphs", keep_all)
    yield Case("`pick()`", 10_000, "paragraphs", lambda n: partial(crawler.pick, QUESTION, text(n), **PLAIN))
    yield Case("`pick_from()`, Markdown", 10_000, "paragraphs", pick_from)
    yield Case("`read_html()`", 15_000, "links", read_html)
    yield Case(
        "MCP `pick`", 1000, "PDF pages", lambda n: on.tool("pick", question=QUESTION, source=on.url("pdf", n))
    )


def crawls(on: Inputs) -> Iterator[Case]:
    hub = on.url("hub", 20)

    def questions(size: int) -> Work:
        return on.crawl(100, hub, *(f"--also=Why is the kiln {words(at, 3)}?" for at in range(1, size)))

    async def stream(pages: int) -> None:
        async with crawler.stream(
            QUESTION, [hub], db=on.file(".db"), max_pages=pages, patience=0, **PLAIN
        ) as found:
            async for _ in found:
                pass

    def refresh(pages: int) -> Work:
        on.crawl(pages, hub, db=(db := on.file(".db")))()
        return command("refresh", db, "--quiet")

    def refresh_edited(pages: int) -> Work:
        on.crawl(pages, on.seeds(on.url("edited", 8, at) for at in range(pages)), db=(db := on.file(".db")))()
        return command("refresh", db, "--quiet")

    def research(pages: int) -> Work:
        return on.tool("research", question=f"{QUESTION} {words(pages, 1)}", seeds=(hub,), max_pages=pages)

    yield Case("`crawl`, one page of links", 15_000, "links", lambda n: on.crawl(5, on.url("links", n)))
    yield Case("`crawl`, a sitemap", 50_000, "URLs", lambda n: partial(on.queue, n))
    yield Case(
        "`crawl`, 100 pages, a blocklist", 100_000, "entries", lambda n: on.crawl(100, hub, on.blocklist(n))
    )
    yield Case(
        "`crawl`, 20 pages, many seeds", 10_000, "seeds", lambda n: on.crawl(20, on.spread(n, n // 20))
    )
    yield Case("`crawl`, a page a host", wide_site.HOSTS, "hosts", lambda n: on.crawl(n, on.spread(n, n)))
    yield Case("`crawl`, 100 pages, many questions", 50, "questions", questions)
    yield Case("`crawl`, many passages", 50_000, "passages", lambda n: partial(on.rich, n))
    yield Case("`crawl`, one passage repeated", 3000, "pages", lambda n: partial(on.repeats, n))
    yield Case("`stream()`", 1000, "pages", lambda n: lambda: asyncio.run(stream(n)))
    yield Case("`refresh`", 1000, "pages", refresh)
    yield Case("`refresh`, every page edited", 1000, "pages", refresh_edited)
    yield Case("`crawl --harvest`", 1000, "pages", lambda n: partial(on.harvest, n))
    yield Case("MCP `research`", 200, "pages", research)


def stored_passages(on: Inputs) -> Iterator[Case]:
    def export(db: Callable[[int], Path], suffix: str, *more: str) -> Callable[[int], Work]:
        return lambda size: command("export", db(size), "-o", on.file(suffix), *more)

    def read_urls(size: int) -> Work:
        return on.tool("read_urls", crawl=on.spare(on.rich(size)).name, urls=(on.url("prose", 8),))

    def follow_up(size: int) -> Work:
        return on.tool("follow_up", crawl=on.spare(on.rich(size)).name, question=GAP)

    def listed(size: int) -> Work:
        db = on.rich(size)

        def read() -> None:
            with crawler.open_crawl(db) as crawl:
                list(crawl.passages())

        return read

    def ask(size: int, *, is_indexed: bool) -> Work:
        work = command("ask", on.spare(on.rich(size)), QUESTION, "--models=none")
        if is_indexed:
            work()
        return work

    case = partial(Case, size=50_000, unit="passages")
    for suffix in ("jsonl", "csv", "md", "html"):
        yield case(f"`export`, {suffix}", prepare=export(on.rich, f".{suffix}"))
    yield case("`export --max-chars`", prepare=export(on.rich, ".md", "--max-chars=8000"))
    yield Case("`export`, html, one passage repeated", 3000, "pages", export(on.repeats, ".html"))
    for suffix in ("jsonl", "html"):
        yield Case(f"`export`, {suffix}, a harvest", 1000, "pages", export(on.harvest, f".{suffix}"))
    yield case("`ask`, the first time", prepare=partial(ask, is_indexed=False))
    yield case("`ask`, indexed", prepare=partial(ask, is_indexed=True))
    yield case("MCP `status`", prepare=lambda n: on.tool("status", crawl=on.rich(n).name))
    yield case("`open_crawl().passages()`", prepare=listed)
    yield case("`status`", prepare=lambda n: command("status", on.rich(n)))
    yield case("`copy`", prepare=lambda n: command("copy", on.rich(n), on.file(".db")))
    yield case(
        "`resume`, nothing left to do", prepare=lambda n: command("resume", on.spare(on.rich(n)), "-q")
    )
    yield case("MCP `passages`", prepare=lambda n: on.tool("passages", crawl=on.rich(n).name))
    yield case("MCP `read_urls`", prepare=read_urls)
    yield case("MCP `follow_up`", prepare=follow_up)


def stored_urls(on: Inputs) -> Iterator[Case]:
    def resume(size: int, *more: str) -> Work:
        return command("resume", on.spare(on.queue(size)), "--max-pages=25", "--quiet", *more)

    case = partial(Case, size=50_000, unit="URLs")
    for form in ("table", "jsonl", "url-list"):
        yield case(
            f"`urls`, {form}", prepare=lambda n, form=form: command("urls", on.queue(n), f"--format={form}")
        )
    yield case("`explain`", prepare=lambda n: command("explain", on.queue(n), on.url("prose", 8, n - 1)))
    yield case("`resume`, 20 pages", prepare=resume)
    yield case("`resume --also`, 20 pages", prepare=lambda n: resume(n, f"--also={GAP}"))
    yield case("MCP `next_urls`", prepare=lambda n: on.tool("next_urls", crawl=on.queue(n).name))


def cpu_seconds(case: Case, size: int, profile: cProfile.Profile | None = None) -> float:
    with open(os.devnull, "w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
        work = case.prepare(size)
        gc.collect()
        gc.freeze()  # or a full collection would charge this work with all that came before
        started = time.process_time()
        profile.runcall(work) if profile else work()
        return time.process_time() - started


def print_growth(only: str, profiled: bool) -> None:
    print("| Work | Large input | A tenth of it, s | Large, s | Growth |\n|---|--:|--:|--:|--:|")
    with wide_site.serve() as origins, tempfile.TemporaryDirectory() as folder:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # or pages would be parsed by other processes
        on = Inputs(origins, Path(folder))
        for case in (*documents(on), *crawls(on), *stored_passages(on), *stored_urls(on)):
            if not re.search(only, case.name):
                continue
            profile = cProfile.Profile() if profiled else None
            cpu_seconds(case, max(case.size // 100, 1))  # pays for the imports
            small, large = cpu_seconds(case, case.size // 10), cpu_seconds(case, case.size, profile)
            cells = f"{case.size:,} {case.unit} | {small:.2f} | {large:.2f} | {large / small:.1f}"
            print(f"| {case.name} | {cells} |", flush=True)
            if profile:
                pstats.Stats(profile).sort_stats("tottime").print_stats(15)


def first_passage_seconds(question: labels.Question, port: int) -> float:
    """From starting the command until a passage can be read from its database."""
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "crawl.db")
        seeds = [seed.url(port) for seed in question.seeds]
        options = ["--delay=0", "--models=local", "--reader=direct", f"--exclude={webs.DEAD_HOSTS}", "-q"]
        started = time.perf_counter()
        arguments = [*FORAGE, "crawl", question.question, *seeds, f"--db={db}", *options]
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None:
                with suppress(sqlite3.Error):  # not made yet
                    if _count(db, "passages"):
                        process.terminate()
                        return time.perf_counter() - started
                time.sleep(0.02)
    return float("inf")


def print_starts() -> None:
    print("| A new process | Wall time, s |\n|---|--:|")
    for arguments in (["--help"], ["completion", "bash"]):
        seconds = median(measure([*FORAGE, *arguments]).wall_seconds for _ in range(3))
        print(f"| `forage {' '.join(arguments)}` | {seconds:.2f} |", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        demo = measure([*FORAGE, "demo", "--models=local", f"--db={folder}/demo.db"])
    print(f"| `forage demo` | {demo.wall_seconds:.1f} |", flush=True)
    with webs.serve() as web:
        times = [first_passage_seconds(question, web.port) for question in labels.questions("docweb")[::50]]
    spread = f"{median(times):.1f} ({min(times):.1f} to {max(times):.1f})"
    print(f"| `forage crawl` to its first passage, median of {len(times)} questions | {spread} |\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=("starts", "growth"), default=("starts", "growth"))
    parser.add_argument("--only", default="", metavar="REGEX", help="only the work whose name matches")
    parser.add_argument("--profile", action="store_true", help="show where each large input's time goes")
    args = parser.parse_args()
    if "starts" in args.tables:
        print_starts()
    if "growth" in args.tables:
        print_growth(args.only, args.profile)


if __name__ == "__main__":
    main()
