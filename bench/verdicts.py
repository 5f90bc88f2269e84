"""How good the results and the verdicts are when the answer's page is among those that were fetched.

python -m bench.verdicts [--seen] [--models none] [--every N] [--fit]

It replays the samples of `bench.crawl_samples` through the picker, with the bar rising as in a crawl. That
leaves the link ranking out, and takes a fraction of the time of `bench.answers`, which measures everything.

`--fit` replays the seen sites, and writes policies/answers/weights.toml. The weight of a passage's lead comes
from a logistic regression. The thresholds are set by the share of found answers that should pass each.
"""

import argparse
import asyncio
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from bench import crawl_samples, webs
from bench.contenders import model_cache
from bench.labels import Question, answers
from bench.webs import Place
from crawler.config.settings import Picking
from crawler.models import Models, open_models
from crawler.page import Page
from crawler.passages.picking import outline_of, pick_passages
from policies.answers.names import names_around
from policies.answers.parts import parts_of
from policies.answers.progress import assess
from policies.answers.results import Finding, shortlist
from policies.answers.verdicts import evidence, judge

WEIGHTS_FILE = webs.ROOT / "policies/answers/weights.toml"
PASSING = {"answered": 0.8, "partial": 0.95}
MOST_FOR_THE_LEAD = 1.0  # more would deny that a site can have many good answers


class Replay(NamedTuple):
    asked: Question
    results: list[Finding]
    verdict: str

    def has_answer(self, top: int | None = None) -> bool:
        return any(answers(it.text, phrase) for it in self.results[:top] for phrase in self.asked.answers)


async def replay(asked: Question, pages: Sequence[Page], models: Models | None) -> Replay:
    question, picking = asked.question, Picking()
    results: list[Finding] = []
    best = assess(question, results).best
    for page in pages:
        if passages := await pick_passages(
            question, await outline_of(page, picking), picking, models, best=best
        ):
            sources = (
                " ".join([page.title, page.url, *names_around(question, it.text, page.text)])
                for it in passages
            )
            new = [
                Finding(0, it.text, source, it.part_scores, Place.at(page.url).site)
                for it, source in zip(passages, sources, strict=True)
            ]
            results = shortlist(question, [*results, *new])
            best = assess(question, results).best
    return Replay(asked, results, judge(question, results).verdict)


def report(replays: Sequence[Replay]) -> None:
    answerable = [it for it in replays if it.asked.answers]
    print("| Questions | Number | First | In three | In the results | Median characters |")
    print("|---|--:|--:|--:|--:|--:|")
    groups = {web: [it for it in answerable if it.asked.web == web] for web in webs.WEBS}
    for kind in ("keyword", "paraphrase", "crosslingual"):
        groups[kind] = [it for it in answerable if it.asked.kind == kind]
    for name, group in groups.items():
        shares = (f"{fmean(it.has_answer(top) for it in group):.0%}" for top in (1, 3, None))
        chars = median(sum(len(finding.text) for finding in it.results) for it in group)
        print("", name, len(group), *shares, f"{chars:,.0f}", "", sep=" | ")

    print("\n| Questions | Number | `answered` | `partial` | `not_found` |\n|---|--:|--:|--:|--:|")
    groups = {
        "The answer is in the top three": [it for it in answerable if it.has_answer(3)],
        "It is not": [it for it in answerable if not it.has_answer(3)],
        "The site lacks a name": [it for it in replays if it.asked.kind == "absent-name"],
        "The site lacks the fact": [it for it in replays if it.asked.kind == "absent-fact"],
    }
    for name, group in groups.items():
        counts = Counter(it.verdict for it in group)
        shares = (f"{counts[verdict] / len(group):.0%}" for verdict in ("answered", "partial", "not_found"))
        print("", name, len(group), *shares, "", sep=" | ")


def fit(replays: Sequence[Replay]) -> None:
    from sklearn.linear_model import LogisticRegression

    plain = [it for it in replays if it.results and len(parts_of(it.asked.question)) == 1]
    x = np.array([evidence(it.asked.question, parts_of(it.asked.question)[0], it.results) for it in plain])
    found = np.array([it.has_answer(3) for it in plain])
    of_odds, of_lead = LogisticRegression().fit(x, found).coef_[0]
    lead = min(of_lead / of_odds, MOST_FOR_THE_LEAD)
    confidences = x[found] @ [1, lead]
    weights = {"lead": lead} | {name: np.quantile(confidences, 1 - share) for name, share in PASSING.items()}
    heading = "# How a verdict follows from the best passages. Written by `python -m bench.verdicts --fit`.\n"
    WEIGHTS_FILE.write_text(heading + "".join(f"{name} = {value:.2f}\n" for name, value in weights.items()))


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seen", action="store_true", help="use the sites that Forage is tuned on")
    parser.add_argument("--models", choices=["local", "none"], default="local")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth question")
    parser.add_argument("--fit", action="store_true", help="fit the verdict on the seen sites")
    options = parser.parse_args()
    model_cache.install(webs.CACHE)
    unseen = not (options.seen or options.fit)
    samples = (await asyncio.to_thread(crawl_samples.samples, unseen=unseen))[:: options.every]
    models = await open_models(options.models)
    (fit if options.fit else report)([await replay(asked, pages, models) for asked, pages in samples])
    if models:
        await models.close()


if __name__ == "__main__":
    asyncio.run(main())
