"""What the browser route costs: its speed beside crawl4ai's, its memory, and how often it is used needlessly.

For how many questions it answers, run `python -m bench.answers --sites docsify app shell`.
"""

import argparse
import json
import os
import re
import sqlite3
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import cycle, islice
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil

import crawler
from bench import meter, peers
from bench.answers.tables import markdown
from bench.webs import NEEDS_JAVASCRIPT, WEBS, Place, hosts, serve
from crawler.engine import endings
from crawler.fetch.browser.install import system_browser

QUESTION = "What is the history of the subject?"
QUICK = {"models": "none", "delay": 0, "patience": 0, "site_index": False}


def articles(site: str, port: int) -> list[str]:
    """Return the URLs of a JavaScript site's articles, from the files that its scripts read."""
    base = Place(site, "/").url(port)

    def read(path: str) -> str:
        return build_opener(ProxyHandler({})).open(base + path).read().decode()

    if site == "docsify":
        return [f"{base}#{path}" for path in re.findall(r"\]\((\S+)\.md\)", read("_sidebar.md"))]
    found, number = [], 1
    while number:
        listed = json.loads(read(f"api/lists/{number}.json"))
        found += [
            base + ("articles/{}" if site == "app" else "story/{}/").format(it["slug"])
            for it in listed["items"]
        ]
        number = listed["next"]
    return found


def cpu_seconds(command: Sequence[str], stdin: str = "", env: dict[str, str] | None = None) -> float:
    """Run a command and return its CPU time, with that of browser processes which left its process group."""
    ours = set(psutil.Process().children())
    seconds = meter.measure(command, stdin, env).cpu_seconds
    while orphans := set(psutil.Process().children()) - ours:
        seconds += sum(sum(os.wait4(each.pid, 0)[2][:2]) for each in orphans)
    return seconds


def forage_rate(urls: list[str], browser: str, folder: Path) -> tuple[int, float]:
    db = folder / "crawl.db"
    flags = [
        "--models=none",
        "--delay=0",
        "--no-site-index",
        f"--max-pages={len(urls)}",
        f"--browser={browser}",
    ]
    seconds = cpu_seconds(
        [sys.executable, "-m", "crawler", "crawl", QUESTION, *urls, f"--db={db}", "-q", *flags]
    )
    with closing(sqlite3.connect(db)) as rows:
        return rows.execute("SELECT count(DISTINCT text_hash) FROM pages").fetchone()[0], seconds


def crawl4ai_rate(urls: list[str], browser: str, folder: Path, *, reuse_tab: bool) -> tuple[int, float]:
    task = {"urls": urls, "browser": browser, "reuse_tab": reuse_tab, "output": str(folder / "count")}
    command = peers.command("crawl4ai", peers.SCRIPTS / "crawl4ai_browser.py")
    seconds = cpu_seconds(command, json.dumps(task), peers.environment())
    return int((folder / "count").read_text()), seconds


CONTENDERS = {
    "forage": forage_rate,
    "crawl4ai": lambda *task: crawl4ai_rate(*task, reuse_tab=False),
    "crawl4ai-one-tab": lambda *task: crawl4ai_rate(*task, reuse_tab=True),
}


def speed(args: argparse.Namespace) -> None:
    """Print how many distinct pages each crawler renders per CPU-second, start-up included."""
    rows = []
    with serve("liveweb") as server:
        for site in args.sites:
            urls, row = articles(site, server.port)[: args.pages], [site]
            for name in args.crawlers:
                with tempfile.TemporaryDirectory() as folder:
                    pages, seconds = CONTENDERS[name](urls, args.browser, Path(folder))
                row.append(f"{pages / seconds:.2f} ({pages} in {seconds:.1f} s)")
            rows.append(row)
    print(markdown(["Pages per CPU-second", *args.crawlers], rows))


def memory(args: argparse.Namespace) -> None:
    """Print the memory of Forage and its browser along a crawl of the React site."""
    rows, me = [], psutil.Process()

    def note(event: object) -> None:
        if isinstance(event, crawler.Progress) and event.pages % (args.pages // 10) == 0:
            processes = {me, *me.children(recursive=True)} - others
            rows.append([event.pages, f"{sum(map(proportional_bytes, processes)) / 2**20:,.0f}"])

    with serve("liveweb") as server, tempfile.TemporaryDirectory() as folder:
        others = set(me.children(recursive=True))
        pages = islice(cycle(articles("app", server.port)), args.pages)
        urls = [f"{url}?copy={number}" for number, url in enumerate(pages)]
        options = QUICK | {"max_pages": args.pages, "browser": args.browser}
        crawler.crawl(QUESTION, urls, db=Path(folder, "crawl.db"), on_event=note, **options)
    print(markdown(["Pages rendered", "MB (PSS)"], rows))


def proportional_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_full_info().pss
    except psutil.Error:  # a tab that has just closed
        return 0


def needless(args: argparse.Namespace) -> None:
    """Print how many pages of the static webs `--render auto` would choose. Each counts as needless."""
    rows = []
    for web in ("docweb", "wildweb"):
        counts = {False: [0, 0], True: [0, 0]}
        with serve(web) as server:
            for site in hosts(web).keys() - {"portal", "wildportal"}:
                chosen, read = _chosen_for_rendering(Place(site, "/").url(server.port), args.pages)
                print(
                    f"{site}: {len(chosen)} of {read}",
                    *chosen[:3] * (site not in WEBS[web].unseen),
                    file=sys.stderr,
                )
                counts[site in WEBS[web].unseen][0] += len(chosen)
                counts[site in WEBS[web].unseen][1] += read
        for unseen, (chosen_count, read) in counts.items():
            rows.append(
                [
                    f"{web}, {'unseen' if unseen else 'seen'} sites",
                    read,
                    chosen_count,
                    f"{chosen_count / read:.1%}",
                ]
            )
    print(markdown(["Web", "Pages", "Chosen for rendering", "Share"], rows))


def _chosen_for_rendering(seed: str, pages: int) -> tuple[list[str], int]:
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "crawl.db")
        with suppress(crawler.RunError):  # the home page itself may be chosen
            crawler.crawl(QUESTION, [seed], db=db, max_pages=pages, same_host=True, render="never", **QUICK)
        with crawler.open_crawl(db) as stored:
            records = [
                it for it in stored.urls() if it.state == "read" or it.reason == endings.NEEDS_JAVASCRIPT
            ]
    return [it.url for it in records if it.state != "read" or "#" in it.url], len(records)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.rendering", description=__doc__)
    commands = parser.add_subparsers(required=True)
    for measure, pages in ((speed, 40), (memory, 1000), (needless, 150)):
        command = commands.add_parser(measure.__name__, description=measure.__doc__)
        command.add_argument("--pages", type=int, default=pages, help="of each site")
        command.add_argument("--browser", default=system_browser())
        command.set_defaults(measure=measure)
    commands.choices["speed"].add_argument("--sites", nargs="+", default=sorted(NEEDS_JAVASCRIPT))
    commands.choices["speed"].add_argument(
        "--crawlers", nargs="+", choices=CONTENDERS, default=list(CONTENDERS)
    )
    args = parser.parse_args()
    args.measure(args)


if __name__ == "__main__":
    main()
