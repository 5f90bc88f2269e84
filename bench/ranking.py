"""How many fetches Forage needs to answer docweb's questions, beside the baselines.

Results are cached by question and options. Pass --again after Forage has changed.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from bench import runs
from bench.baselines import trails
from bench.corpus import DEAD_HOSTS, PARTS, Question, questions, topics
from bench.runs import Order, Run
from crawler.config.options import DEFAULTS

BUDGET = DEFAULTS["max_pages"]
NO_DEAD_HOSTS = f"--exclude={DEAD_HOSTS}"
USUAL = ("--delay=0", "--patience=0", NO_DEAD_HOSTS)
ROUTES = {
    "`--no-site-index`": (*USUAL, "--no-site-index"),
    "Through the stand-in Reader": (*USUAL, runs.READER),
    "Default delay, no `--exclude`": ("--patience=0",),
    "`--models none`": (*USUAL, "--models=none"),
}
SIGNALS = {
    "the link's words": ("relevance", "host_relevance"),
    "the embedder": ("similarity",),
    "the reranker": ("reranker",),
    "what the crawl learns": ("learned", "host_learned", "referrer", "diversity"),
    "popularity": ("frequency", "cluster", "host_popularity"),
    "hubs, short lists and depth": ("hub", "share", "depth"),
    "language": ("language",),
}
TABLES = ("headline", "routes", "signals", "patience", "tokens", "harvest")


class Bench:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.parts = {part: questions(part)[:: args.every] for part in args.parts}
        self.asked = [question for part in self.parts.values() for question in part]

    def run(self, options: Sequence[str], fetches: int | None, *, waits: bool = False) -> list[Run]:
        orders = [Order(question, tuple(options), fetches) for question in self.asked]
        return runs.run_all(orders, self.args.processes * (4 if waits else 1), again=self.args.again)

    def answered_at(self, done: list[Run]) -> dict[str, int | None]:
        return {it.id: run.answered_at(it.answer) for it, run in zip(self.asked, done, strict=True)}

    def row(self, name: str, at: dict[str, int | None], budgets: Sequence[int]) -> None:
        cells = (" / ".join(f"{share(part, at, n):.0%}" for n in budgets) for part in self.parts.values())
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    def head(self, title: str) -> None:
        names = " | ".join(f"{name} ({len(part)})" for name, part in self.parts.items())
        print(f"\n| {title} | {names} |\n|---|{'--:|' * len(self.parts)}")

    def headline(self) -> None:
        done = self.run(USUAL, BUDGET)
        curves = {"Forage: answer saved": self.answered_at(done)}
        for method, name in reversed(trails.METHODS.items()):
            found = trails.trails(method, self.asked)
            curves[f"{name}: page fetched"] = {it.id: first(found[it.id].fetched(), it) for it in self.asked}
        self.head("Within 10 / 25 / 50 fetches")
        for name, at in curves.items():
            self.row(name, at, (10, 25, 50))
        fetched = {it.id: first(run.fetched, it) for it, run in zip(self.asked, done, strict=True)}
        self.row("Forage: page fetched", fetched, (10, 25, 50))
        if self.args.plot:
            plot(curves, self.asked, self.args.plot)

    def providers(self) -> None:
        self.head("Answered within 25")
        self.row("Defaults", self.answered_at(self.run(USUAL, BUDGET)), (25,))
        for name, options in ROUTES.items():
            self.row(name, self.answered_at(self.run(options, 25, waits="--delay=0" not in options)), (25,))

    def signals(self) -> None:
        self.head("Answered within 10 / 25")
        self.row("Every signal", self.answered_at(self.run(USUAL, BUDGET)), (10, 25))
        for name, parts in SIGNALS.items():
            options = (*USUAL, *(f"--weight={part}=0" for part in parts))
            self.row(f"Without {name}", self.answered_at(self.run(options, 25)), (10, 25))

    def patience(self) -> None:
        found = {name for name, at in self.answered_at(self.run(USUAL, BUDGET)).items() if at}
        done = self.run(("--delay=0", NO_DEAD_HOSTS), None)
        kept = {name for name, at in self.answered_at(done).items() if at} & found
        spent = mean(len(run.fetched) for run in done)
        chars = mean(len(text) for run in done for texts in run.saved.values() for text in ["".join(texts)])
        print(f"\nPatience keeps {len(kept)} of {len(found)} answers, in {spent:.0f} of {BUDGET} fetches.")
        print(f"A page that gives passages gives {chars:,.0f} characters on average.")

    def tokens(self) -> None:
        ours = mean(run.link_tokens for run in self.run(("--delay=0", NO_DEAD_HOSTS), None))
        theirs = [trail.last(25) for trail in trails.trails("jina_formula", self.asked).values()]
        print(
            f"\nReranker tokens on links by the 25th fetch: Forage {ours:,.0f}; Jina's formula "
            f"{mean(it.tokens for it in theirs):,.0f}, or {mean(it.distinct_tokens for it in theirs):,.0f} "
            "if it paid for each text once."
        )

    def harvest(self) -> None:
        asked = topics("tune" if self.args.parts == ["tune"] else "test")
        orders = [Order(topic, (*USUAL, f"--max-pages={2 * len(topic.pages)}")) for topic in asked]
        done = runs.run_all(orders, self.args.processes, again=self.args.again)
        print("\n| Harvest | Section fetched | Section with passages | Of those fetched |\n|---|--:|--:|--:|")
        counts = [
            (len(topic.pages), len({*topic.pages} & {*run.fetched}), len({*topic.pages} & {*run.saved}))
            for topic, run in zip(asked, done, strict=True)
        ]
        for name, some in (
            *((it.id, [count]) for it, count in zip(asked, counts, strict=True)),
            ("Forage", counts),
        ):
            shares = [(got / size, saved / size, saved / max(got, 1)) for size, got, saved in some]
            print(f"| {name} | {' | '.join(f'{mean(column):.0%}' for column in zip(*shares, strict=True))} |")
        for method in ("best_first", "breadth_first"):
            found = trails.trails(method, asked)
            coverage = mean(found[it.id].coverage(it.pages) for it in asked)
            print(f"| {trails.METHODS[method]} | {coverage:.0%} | | |")


def first(fetched: list, question: Question) -> int | None:
    return next((number for number, place in enumerate(fetched, 1) if place in question.gold), None)


def share(asked: Sequence[Question], at: dict[str, int | None], budget: int) -> float:
    return mean((at[question.id] or budget + 1) <= budget for question in asked)


def plot(curves: dict[str, dict[str, int | None]], asked: Sequence[Question], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    budgets = range(1, 51)
    for number, (name, at) in enumerate(curves.items()):
        axes.plot(
            budgets, [100 * share(asked, at, n) for n in budgets], label=name, linewidth=1.5 if number else 3
        )
    axes.set(xlabel="Fetches", ylabel=f"% of {len(asked)} questions", xlim=(0, 50), ylim=(0, 100))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="upper left")
    figure.savefig(file, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=["shared", "test"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth question")
    parser.add_argument("--processes", type=int, default=2)
    parser.add_argument("--plot", type=Path, help="draw the headline figures into this PNG file")
    parser.add_argument("--again", action="store_true", help="replace the cached results")
    args = parser.parse_args()
    bench = Bench(args)
    for table in args.tables:
        getattr(bench, table)()


if __name__ == "__main__":
    main()
