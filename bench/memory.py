"""Peak memory of `forage crawl --models none` over all of docweb, and over a tenth as many pages."""

import argparse
import sys
import tempfile
from typing import NamedTuple

import crawler
from bench.meter import Cost, measure
from bench.webs import Place, serve

QUESTION = "How do I roll back a database transaction to a savepoint?"
TO_THE_END = 1_000_000


class Run(NamedTuple):
    status: crawler.Status
    cost: Cost

    def row(self, title: str) -> str:
        counts = (self.status.pages, sum(self.status.urls.values()), self.status.passages)
        figures = [f"{count:,}" for count in counts] + [f"{self.cost.peak_bytes / 1e6:.0f}"]
        return f"| {title} | {' | '.join(figures)} | {self.cost.cpu_seconds:.0f} |"


def run(port: int, pages: int) -> Run:
    scope = ["--include=127.0.*", "--exclude=127.0.99.*"]
    options = [*scope, f"--max-pages={pages}", "--models=none", "--delay=0", "--patience=0", "--quiet"]
    options.append("--render=never")  # a few pages would start a browser, which `bench.rendering` measures
    with tempfile.TemporaryDirectory() as folder:
        db, seed = f"{folder}/memory.db", Place("portal", "/").url(port)
        cost = measure([sys.executable, "-m", "crawler", "crawl", QUESTION, seed, f"--db={db}", *options])
        with crawler.open_crawl(db) as stored:
            return Run(stored.status(), cost)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=TO_THE_END, help="stop the long run after so many")
    pages = parser.parse_args().pages
    with serve() as docweb:
        whole = run(docweb.port, pages)
        tenth = run(docweb.port, max(whole.status.pages // 10, 1))
    print("| | Pages | URLs known | Passages | Peak MB | CPU s |\n|---|--:|--:|--:|--:|--:|")
    print(tenth.row("A tenth"), whole.row("The whole run"), sep="\n")
    growth = whole.cost.peak_bytes / tenth.cost.peak_bytes - 1
    print(f"\nTen times the pages take {growth:.0%} more memory.")


if __name__ == "__main__":
    main()
