"""How good the results and the verdicts are when the answer's page is among those that were fetched.

python -m bench.verdicts [--seen] [--models none] [--every N]

It replays the samples of `bench.crawl_samples` through the picker, with the bar rising as in a crawl. That
leaves the link ranking out, and takes a fraction of the time of `bench.answers`, which measures everything.
"""

import argparse
import asyncio
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

from bench import crawl_samples, webs
from bench.contenders import model_cache
from bench.labels import Question, answers
from crawler.config.settings import Picking
from crawler.models import Models, open_models
from crawler.page import Page
from crawler.passages.picking import outline_of, pick_passages
from policies.answers.names import names_around
from policies.answers.progress import assess
from policies.answers.results import Finding, shortlist
from policies.answers.verdicts import judge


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
                Finding(0, it.text, source, it.part_scores)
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


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seen", action="store_true", help="use the sites that Forage is tuned on")
    parser.add_argument("--models", choices=["local", "none"], default="local")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth question")
    options = parser.parse_args()
    model_cache.install(webs.CACHE)
    samples = (await asyncio.to_thread(crawl_samples.samples, unseen=not options.seen))[:: options.every]
    models = await open_models(options.models)
    report([await replay(asked, pages, models) for asked, pages in samples])
    if models:
        await models.close()


if __name__ == "__main__":
    asyncio.run(main())
