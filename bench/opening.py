"""What the opening of a crawl costs, beside another checkout of Forage such as 0.1.0's.

Each question on docweb's unseen sites is crawled by the command, with default settings and 25 pages. The
first crawl has no delay, and gives the CPU time. The second has the default delay and 200 ms of latency, and
gives the wall time until the answer is in the database. Run this on an idle machine.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from statistics import fmean, geometric_mean, median

from bench import labels
from bench.answers.running import SERVICE_KEYS
from bench.answers.tables import markdown
from bench.labels import Question
from bench.meter import measure
from bench.webs import DEAD_HOSTS, ROOT, serve

PAGES = 25
LATENCY_MS = 200
POLL_SECONDS = 0.05


@contextmanager
def new_crawl(asked: Question, port: int) -> Iterator[tuple[list[str], Path]]:
    """Yield the command for a crawl, and its database."""
    with tempfile.TemporaryDirectory() as folder:
        db, seeds = Path(folder, "crawl.db"), [seed.url(port) for seed in asked.seeds]
        options = [f"--db={db}", f"--max-pages={PAGES}", f"--exclude={DEAD_HOSTS}"]
        yield [sys.executable, "-P", "-m", "crawler", "crawl", asked.question, *seeds, *options], db


def environment(checkout: Path) -> dict[str, str]:
    keyless = {name: value for name, value in os.environ.items() if name not in SERVICE_KEYS}
    return keyless | {"PYTHONPATH": str(checkout)}


def cpu_seconds(asked: Question, port: int, checkout: Path) -> float:
    with new_crawl(asked, port) as (command, _):
        return measure([*command, "--delay=0"], env=environment(checkout)).cpu_seconds


def seconds_to_answer(asked: Question, port: int, checkout: Path) -> float | None:
    with new_crawl(asked, port) as (command, db):
        began, quiet = time.perf_counter(), subprocess.DEVNULL
        with subprocess.Popen(command, env=environment(checkout), stdout=quiet, stderr=quiet) as process:
            while process.poll() is None and not has_answer(db, asked):
                time.sleep(POLL_SECONDS)
            seconds = time.perf_counter() - began
            process.terminate()
        return seconds if has_answer(db, asked) else None


def has_answer(db: Path, asked: Question) -> bool:
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        saved = connection.execute("SELECT text FROM passages")
        return any(labels.answers(text, asked.answers[0]) for (text,) in saved)
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the folder of the other checkout")
    parser.add_argument("--every", type=int, default=5, metavar="N", help="take every Nth question")
    parser.add_argument("--only", choices=["cpu", "wall"])
    args = parser.parse_args()
    asked = [it for it in labels.questions("docweb") if it.unseen][:: args.every]
    checkouts, rows = (ROOT, args.other.resolve()), []
    with serve() as web:
        for checkout in checkouts:  # downloads, compiles and converts what it must
            cpu_seconds(asked[0], web.port, checkout)
        if args.only != "wall":
            costs = [[cpu_seconds(it, web.port, checkout) for checkout in checkouts] for it in asked]
            ours, its = map(fmean, zip(*costs, strict=True))
            rows.append([f"Mean CPU seconds of {len(asked)} crawls", ours, its, ours / its])
    if args.only != "cpu":
        with serve("docweb", LATENCY_MS) as web:
            waits = [[seconds_to_answer(it, web.port, checkout) for checkout in checkouts] for it in asked]
        both = list(filter(all, waits))
        title = f"Median seconds to the answer, for the {len(both)} questions that both answer"
        ratio = geometric_mean(ours / its for ours, its in both)
        rows.append([title, *map(median, zip(*both, strict=True)), ratio])
        print("Answered:", *(sum(map(bool, each)) for each in zip(*waits, strict=True)), "of", len(asked))
    cells = [[title, *(f"{figure:.2f}" for figure in figures)] for title, *figures in rows]
    print(markdown(["Measure", "This checkout", "The other", "Ratio"], cells))


if __name__ == "__main__":
    main()
