"""How well a Sphinx site's own index ranks the page with the answer."""

import argparse
import math
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bench import labels
from bench.webs import WEBS, Place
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
    asked = [(it.question, it.site, it.gold) for it in labels.questions("docweb")]
    asked += [tuple(it.values()) for it in labels.records(labels.DOCWEB / "index-questions.jsonl")]
    found = [Case("unseen" if it[1] in WEBS["docweb"].unseen else "seen", *it) for it in asked]
    found += [
        Case("topic", topic.question, topic.site, topic.gold)
        for topic in labels.topics()
        if topic.web == "docweb"
    ]
    return [case for case in found if case.site in SITES]


def hits_by_question(site: str, questions: Sequence[str]) -> dict[str, list[Hit]]:
    index = Place(site, "/searchindex.js")
    hits = defaultdict(list)
    for hit in read_index(IndexReply("sphinx", index.url(), index.reply().body), questions).hits:
        hits[hit.question].append(hit)
    return hits


def places(case: Case, hits: Sequence[Hit]) -> list[int]:
    return [place for place, hit in enumerate(hits, 1) if Place.at(hit.url) in case.gold]


def print_ranks(results: dict[Case, list[Hit]]) -> None:
    print("| Questions | Count |", " | ".join(f"Top {cutoff}" for cutoff in CUTOFFS), "|")
    print("|---|--:|" + "--:|" * len(CUTOFFS))
    for part in ("seen", "unseen"):
        ranks = [min(places(*item), default=math.inf) for item in results.items() if item[0].part == part]
        shares = (sum(rank <= cutoff for rank in ranks) / len(ranks) for cutoff in CUTOFFS)
        print(f"| {part} | {len(ranks)} |", " | ".join(f"{share:.0%}" for share in shares), "|")


def print_calibration(results: dict[Case, list[Hit]]) -> None:
    judged = [
        (hit.strength, Place.at(hit.url) in case.gold)
        for case, hits in results.items()
        if case.part != "topic"
        for hit in hits
    ]
    print("\n| Strength | Hits | Hold the answer |\n|---|--:|--:|")
    for low, high in STRENGTH_BANDS:
        hits = [hit for strength, hit in judged if low < strength <= high]
        print(f"| {low} to {high} | {len(hits)} | {sum(hits) / max(1, len(hits)):.1%} |")


def print_topics(results: dict[Case, list[Hit]]) -> None:
    print("\n| Topic on | Pages | Hits | Among the hits | Within twice its size |\n|---|--:|--:|--:|--:|")
    for case, hits in results.items():
        if case.part == "topic":
            found, size = places(case, hits), len(case.gold)
            early = sum(place <= 2 * size for place in found)
            print(f"| {case.site} | {size} | {len(hits)} | {len(found) / size:.0%} | {early / size:.0%} |")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    every = cases()
    results: dict[Case, list[Hit]] = {}
    for site in SITES:
        own = [case for case in every if case.site == site]
        hits = hits_by_question(site, [case.question for case in own])
        results |= {case: hits[case.question] for case in own}
    print_ranks(results)
    print_calibration(results)
    print_topics(results)
    started = time.process_time()
    hits_by_question("linux", ["How do I keep a USB device from being suspended?"])
    print(f"\nThe largest index, for one question: {time.process_time() - started:.2f} CPU-seconds")


if __name__ == "__main__":
    main()
