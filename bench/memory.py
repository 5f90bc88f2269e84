"""Peak memory of `forage crawl --models none` over all of docweb, and over a tenth as many pages.

With `--first-run`, it measures a crawl with default models and empty caches instead, and its download.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import crawler
from bench import opening
from bench.labels import questions
from bench.meter import Cost, measure
from bench.webs import ROOT, Place, serve

QUESTION = "How do I roll back a database transaction to a savepoint?"
TO_THE_END = 1_000_000


class Run(NamedTuple):
    status: crawler.Status
    cost: Cost

    def row(self, title: str) -> str:
        counts = (self.status.pages, sum(self.status.urls.values()), self.status.passages)
        figures = [f"{count:,}" for count in counts] + [f"{self.cost.peak_bytes / 1e6:.0f}"]
        return f"| {title} | {' | '.join(figures)} | {self.cost.cpu_seconds:.0f} |"


def run(port: int, pages: int, render: str) -> Run:
    scope = ["--include=127.0.*", "--exclude=127.0.99.*"]
    options = [*scope, f"--max-pages={pages}", "--models=none", "--delay=0", "--patience=0", "--quiet"]
    options.append(f"--render={render}")
    with tempfile.TemporaryDirectory() as folder:
        db, seed = f"{folder}/memory.db", Place("portal", "/").url(port)
        cost = measure([sys.executable, "-m", "crawler", "crawl", QUESTION, seed, f"--db={db}", *options])
        with crawler.open_crawl(db) as stored:
            return Run(stored.status(), cost)


def print_first_run(port: int) -> None:
    with tempfile.TemporaryDirectory() as folder, opening.new_crawl(questions("docweb")[0], port) as crawl:
        hub = Path(folder, "hub")
        caches = {"XDG_CACHE_HOME": folder, "HF_HUB_CACHE": str(hub)}
        cost = measure([*crawl[0], "--delay=0"], env=opening.environment(ROOT) | caches)
        downloaded = sum(file.lstat().st_size for file in hub.rglob("*"))
    print(f"A first run downloads {downloaded / 1e6:.0f} MB, and peaks at {cost.peak_bytes / 1e6:.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=TO_THE_END, help="stop the long run after so many")
    parser.add_argument(
        "--render", choices=["never", "auto"], default="never", help="auto may start a browser"
    )
    parser.add_argument("--first-run", action="store_true")
    args = parser.parse_args()
    with serve() as docweb:
        if args.first_run:
            print_first_run(docweb.port)
            return
        whole = run(docweb.port, args.pages, args.render)
        tenth = run(docweb.port, max(whole.status.pages // 10, 1), args.render)
    print("| | Pages | URLs known | Passages | Peak MB | CPU s |\n|---|--:|--:|--:|--:|--:|")
    print(tenth.row("A tenth"), whole.row("The whole run"), sep="\n")
    growth = whole.cost.peak_bytes / tenth.cost.peak_bytes - 1
    print(f"\nTen times the pages take {growth:.0%} more memory.")


if __name__ == "__main__":
    main()
