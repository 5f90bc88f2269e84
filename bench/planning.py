"""Crawl with and without a planner, whose first plan for each question is replayed from plans.jsonl.

A large language model wrote those plans from the questions, before it saw any answer or page. The stand-in
that replays them finds nothing missing at the first review, so reviews add nothing to these figures.
"""

import argparse
import hashlib
import json
from pathlib import Path

from bench import labels
from bench.answers import tables
from bench.answers.running import Setup, run
from tests.loopback import serve
from tests.standins.openai import Server, application

PLANS = Path(__file__).with_name("plans.jsonl")
PORT = 8931  # fixed, since results are cached by their options


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.planning", description=__doc__)
    parser.add_argument(
        "--sets", nargs="+", choices=("seen", "unseen", "two-hop"), default=["unseen", "two-hop"]
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth question")
    parser.add_argument("--fetches", type=int, default=Setup.fetches)
    parser.add_argument("--details", action="store_true", help="also print a row for each question")
    args = parser.parse_args()

    by_id = {record.pop("id"): record for record in labels.records(PLANS)}
    single = [
        it for it in labels.questions("docweb", "wildweb") if it.id in by_id and it.kind == "paraphrase"
    ]
    sets = {
        "seen": [it for it in single if not it.unseen],
        "unseen": [it for it in single if it.unseen],
        "two-hop": labels.read_questions([labels.DOCWEB / "two-hop.jsonl"]),
    }
    plans = {it.question: by_id[it.id] for questions in sets.values() for it in questions}

    def replay(message: str) -> object:
        shown = json.loads(message)
        return {"missing": ""} if "earlier_plans" in shown else plans[shown["question"]]

    groups = {}
    with serve(application(Server(replay)), PORT) as url:
        planner = {"llm_url": url, "llm_model": hashlib.sha256(PLANS.read_bytes()).hexdigest()[:8]}
        for name in args.sets:
            for title, options in (("no planner", {}), ("replayed plans", planner)):
                crawls = run(
                    sets[name][:: args.every], Setup(fetches=args.fetches, options={"delay": 0} | options)
                )
                groups[f"{name}: {title}"] = crawls
                if args.details:
                    print(f"{name}: {title}\n\n{tables.details(crawls)}\n")
    print(tables.summary(groups))


if __name__ == "__main__":
    main()
