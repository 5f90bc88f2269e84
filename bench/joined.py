"""What is lost when two questions on two sites are asked as one.

Each docweb question is first crawled alone. Those whose answer is then in the top three are paired at random,
so that a miss is the fault of the joining. A pair has the budget of one question, and starts from both
sites' home pages.
"""

import argparse
import random
from dataclasses import replace
from itertools import combinations

from bench import labels
from bench.answers import Setup, run, tables
from bench.docweb.server import SITES
from bench.labels import Question
from bench.webs import Place

HOMES = {site.name: Place(site.name, site.home) for site in SITES}


def joined(first: Question, second: Question) -> Question:
    return replace(
        first,
        id=f"{first.id}-{second.id}",
        question=f"{first.question} {second.question}",
        seeds=(HOMES[first.site], HOMES[second.site]),
        gold=first.gold + second.gold,
        answers=first.answers + second.answers,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seen", action="store_true", help="use the sites that Forage is tuned on")
    parser.add_argument("--pairs", type=int, default=40)
    parser.add_argument("--processes", type=int, default=1)
    args = parser.parse_args()
    asked = [it for it in labels.questions("docweb") if it.unseen != args.seen and it.lang == "en"]
    found = [it.question for it in run(asked, Setup(), processes=args.processes) if it.in_top]
    pairs = [pair for pair in combinations(found, 2) if pair[0].site != pair[1].site]
    both = [joined(*pair) for pair in random.Random(0).sample(pairs, args.pairs)]
    title = f"Pairs of the {len(found)} questions that are answered alone"
    print(tables.summary({title: run(both, Setup(), processes=args.processes)}))


if __name__ == "__main__":
    main()
