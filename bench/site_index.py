"""How well a Sphinx site's own index ranks the page with the answer: `python -m bench.site_index`."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bench import corpus
from bench.corpus import Place
from crawler.discovery.base import Hit
from crawler.discovery.site_search import read_index
from crawler.discovery.site_search.base import IndexReply

SITES = ("python", "django", "sqlalchemy", "scrapy", "aiohttp", "linux")
CUTOFFS = (1, 3, 8, 20)
STRENGTH_BANDS = ((0.85, 1.0), (0.7, 0.85), (0.5, 0.7), (0.3, 0.5), (0.0, 0.3))


class Case(NamedTuple):
    part: str
    question: str
    site: str
    gold: Sequence[Place]


def cases() -> list[Case]:
    found = [Case(q.part, q.question, q.site, q.gold) for q in corpus.questions(*corpus.PARTS)]
    found += [Case("tune", **fields) for fields in corpus.records("index-questions.jsonl")]
    found += [Case("topic", topic.question, topic.site, topic.pages) for topic in corpus.topics()]
    return [case for case in found if case.site in SITES]


def leads_by_question(site: str, questions: Sequence[str]) -> dict[str, list[Hit]]:
    index = Place(site, "/searchindex.js")
    leads = defaultdict(list)
    for lead in read_index(IndexReply("sphinx", index.url(), index.body()), questions).hits:
        leads[lead.question].append(lead)
    return leads


def places(case: Case, leads: Sequence[Hit]) -> list[int]:
    return [place for place, lead in enumerate(leads, 1) if Place.at(lead.url) in case.gold]


def print_ranks(results: dict[Case, list[Hit]]) -> None:
    print("| Questions | Count |", " | ".join(f"Top {cutoff}" for cutoff in CUTOFFS), "|")
    print("|---|--:|" + "--:|" * len(CUTOFFS))
    for part in ("tune", "test", "shared"):
        ranks = [min(places(*item), default=math.inf) for item in results.items() if item[0].part == part]
        shares = (sum(rank <= cutoff for rank in ranks) / len(ranks) for cutoff in CUTOFFS)
        print(f"| {part} | {len(ranks)} |", " | ".join(f"{share:.0%}" for share in shares), "|")


def print_calibration(results: dict[Case, list[Hit]]) -> None:
    held_out = [
        (lead.strength, Place.at(lead.url) in case.gold)
        for case, leads in results.items()
        if case.part in ("test", "shared")
        for lead in leads
    ]
    print("\n| Strength | Leads | Hold the answer |\n|---|--:|--:|")
    for low, high in STRENGTH_BANDS:
        hits = [hit for strength, hit in held_out if low < strength <= high]
        print(f"| {low} to {high} | {len(hits)} | {sum(hits) / max(1, len(hits)):.1%} |")


def print_topics(results: dict[Case, list[Hit]]) -> None:
    print("\n| Topic on | Pages | Leads | Among the leads | Within twice its size |\n|---|--:|--:|--:|--:|")
    for case, leads in results.items():
        if case.part == "topic":
            found, size = places(case, leads), len(case.gold)
            early = sum(place <= 2 * size for place in found)
            print(f"| {case.site} | {size} | {len(leads)} | {len(found) / size:.0%} | {early / size:.0%} |")


def main() -> None:
    every = cases()
    results: dict[Case, list[Hit]] = {}
    for site in SITES:
        own = [case for case in every if case.site == site]
        leads = leads_by_question(site, [case.question for case in own])
        results |= {case: leads[case.question] for case in own}
    print_ranks(results)
    print_calibration(results)
    print_topics(results)
    started = time.process_time()
    leads_by_question("linux", ["How do I keep a USB device from being suspended?"])
    print(f"\nThe largest index, for one question: {time.process_time() - started:.2f} CPU-seconds")


if __name__ == "__main__":
    main()
