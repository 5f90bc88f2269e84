"""Crawl the offline webs for their labelled questions, and print how often the answer was found.

Forage runs with its default settings, apart from the budget of fetches and `delay=0`. Results are cached
by commit, uncommitted changes, options and question.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench import labels
from bench.answers import Crawl, Setup, run, tables
from bench.answers.running import CONTENDERS
from bench.labels import Question
from bench.webs import NEEDS_JAVASCRIPT, ROOT, WEBS

SITE_SETS: dict[str, Callable[[Question], bool]] = {
    "all": lambda question: True,
    "seen": lambda question: not question.unseen,
    "unseen": lambda question: question.unseen,
}
GROUPINGS: dict[str, Callable[[Question], str]] = {
    "seen": lambda it: f"{it.web}, {'unseen' if it.unseen else 'seen'} sites",
    "web": lambda it: it.web,
    "site": lambda it: f"{it.web}, {it.site}{' (unseen)' if it.unseen else ''}",
    "kind": lambda it: f"{it.web}, {it.kind}",
    "javascript": lambda it: f"{it.web}, {'needs' if it.site in NEEDS_JAVASCRIPT else 'no'} JavaScript",
}


def keyword(text: str) -> tuple[str, Any]:
    """Read NAME=VALUE. A value that is not JSON is a string."""
    name, _, value = text.partition("=")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.answers", description=__doc__)
    add = parser.add_argument
    add("--webs", nargs="+", choices=WEBS, default=list(WEBS))
    add("--questions", nargs="+", type=Path, metavar="FILE", help="ask these in place of the webs' own")
    add("--sites", nargs="+", default=["all"], help="all, seen, unseen, or the names of sites")
    add("--ids", nargs="+", help="ask only these questions")
    add("--every", type=int, default=1, metavar="N", help="take every Nth question")
    add("--crawlers", nargs="+", choices=CONTENDERS, default=["forage"])
    add("--checkout", type=Path, default=ROOT, help="measure the Forage in this folder")
    add("--fetches", type=int, default=Setup.fetches, help="the budget of each crawl")
    add("--set", type=keyword, action="append", default=[], metavar="NAME=VALUE", help="a keyword of `crawl`")
    add("--default-delay", action="store_true", help="wait between requests, as a user's crawl does")
    add("--processes", type=int, default=1)
    add("--keep-databases", action="store_true", help="keep each crawl's database beside its record")
    add("--by", nargs="+", choices=GROUPINGS, default=["seen"], help="how to group the rows")
    add("--details", action="store_true", help="also print a row for each question")
    return parser.parse_args()


def chosen_questions(args: argparse.Namespace) -> list[Question]:
    asked = labels.read_questions(args.questions) if args.questions else labels.questions(*args.webs)
    asked = [
        it
        for it in asked
        if any(SITE_SETS[name](it) if name in SITE_SETS else name == it.site for name in args.sites)
        and (not args.ids or it.id in args.ids)
    ]
    if not asked:
        raise SystemExit("no question matches --sites and --ids")
    return asked[:: args.every]


def main() -> None:
    args = parse_arguments()
    asked = chosen_questions(args)
    forage_options = ({} if args.default_delay else {"delay": 0}) | dict(args.set)
    groups: dict[str, list[Crawl]] = defaultdict(list)
    for name in args.crawlers:
        setup = Setup(name, args.fetches, forage_options if name == "forage" else {}, args.checkout.resolve())
        crawls = run(asked, setup, processes=args.processes, keep_databases=args.keep_databases)
        title = f"Forage {setup.version()}" if name == "forage" else CONTENDERS[name].title
        for grouping in args.by:
            for crawl in crawls:
                groups[f"{GROUPINGS[grouping](crawl.question)}: {title}"].append(crawl)
        if args.details:
            print(f"{title}, in {crawls[0].file.parent}\n\n{tables.details(crawls)}\n")
    print(tables.summary(dict(sorted(groups.items()))))


if __name__ == "__main__":
    main()
