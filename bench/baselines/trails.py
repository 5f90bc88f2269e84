"""Run the baselines on docweb, keep what they fetched, and print how often that was the right page.

Results are cached by question, seeds and budget. Pass --again after a baseline, a peer or docweb has changed.
"""

import argparse
import hashlib
import importlib
import json
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from bench.baselines.tasks import Fetch, Task, Trail
from bench.corpus import CACHE, PARTS, Place, Question, Topic, questions, serve, topics

# Each is a module of this package, with `crawl(tasks, port)`.
METHODS = {
    "breadth_first": "Breadth first",
    "jina_formula": "Jina's formula",
    "best_first": "crawl4ai best-first, tuned",
}
BUDGETS = (10, 25, 50)


def _file(method: str, task: Task) -> Path:
    return CACHE / "trails" / method / f"{hashlib.sha256(json.dumps(task).encode()).hexdigest()[:16]}.json"


def cached(method: str, labels: Sequence[Question | Topic]) -> dict[str, Trail]:
    """By id, the trails of those questions or topics that the method has already run."""
    return {
        label.id: Trail([Fetch(Place(*place), *tokens) for place, *tokens in json.loads(file.read_text())])
        for label in labels
        if (file := _file(method, Task.of(label))).exists()
    }


def trails(method: str, labels: Sequence[Question | Topic], *, again: bool = False) -> dict[str, Trail]:
    """By id, what the method fetches for each question or topic. Runs those that are not cached."""
    if tasks := [task for task in map(Task.of, labels) if again or not _file(method, task).exists()]:
        crawl = importlib.import_module(f"bench.baselines.{method}").crawl
        with serve() as web:
            for task, trail in zip(tasks, crawl(tasks, web.port), strict=True):
                file = _file(method, task)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.with_suffix(".new").write_text(json.dumps(trail.fetches))
                file.with_suffix(".new").replace(file)
    return cached(method, labels)


def print_questions(methods: Sequence[str], parts: Sequence[str], every: int, again: bool) -> None:
    print(
        "| Gold page fetched | Part | Questions | Within 10 | 25 | 50 | Link tokens by 25 | Each text once |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for part in parts:
        asked = questions(part)[::every]
        for method in methods:
            found = trails(method, asked, again=again)
            shares = [f"{mean(found[q.id].reaches(q.gold, budget) for q in asked):.0%}" for budget in BUDGETS]
            spent = [trail.last(25) for trail in found.values()]
            tokens = f"{mean(f.tokens for f in spent):,.0f} | {mean(f.distinct_tokens for f in spent):,.0f}"
            print(
                f"| {METHODS[method]} | {part} | {len(asked)} | {' | '.join(shares)} | {tokens} |", flush=True
            )


def print_topics(methods: Sequence[str], again: bool) -> None:
    print("\n| Harvest, given twice the section's size | Share of the section fetched |\n|---|--:|")
    asked = topics()
    for method in methods:
        found = trails(method, asked, again=again)
        print(f"| {METHODS[method]} | {mean(found[t.id].coverage(t.pages) for t in asked):.0%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["breadth_first", "best_first"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["shared", "test"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth question")
    parser.add_argument("--topics", action="store_true", help="run the harvest topics too")
    parser.add_argument("--again", action="store_true", help="replace the cached results")
    args = parser.parse_args()
    print_questions(args.methods, args.parts, args.every, args.again)
    if args.topics:
        print_topics(args.methods, args.again)


if __name__ == "__main__":
    main()
