"""The URL ranking of Jina's node-DeepResearch, with our local reranker and no language model to choose.

Unlike the original, it waits for the reranker's scores before it ranks.
"""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bench.baselines.links import fetch_anchors
from bench.baselines.tasks import Fetch, Task, Trail
from bench.baselines.tokens import pair_tokens
from bench.corpus import Place
from crawler.models import Models, open_models

PER_HOST = 2
PER_VISIT = 5
ANCHOR_WEIGHT = 0.1


@dataclass
class Candidate:
    place: Place
    weight: float = 0.0
    description: str = ""

    def sight(self, anchor: str) -> None:
        self.weight += ANCHOR_WEIGHT
        if anchor not in self.description:
            self.description = anchor if self.description in anchor else f"{self.description} {anchor}"

    def prefixes(self) -> list[tuple[str, ...]]:
        segments = tuple(filter(None, self.place.path.split("/")))
        return [segments[: i + 1] for i in range(len(segments))]


def next_visit(candidates: dict[str, Candidate], relevance: dict[str, float]) -> list[str]:
    hosts = Counter(candidate.place.site for candidate in candidates.values())
    paths = Counter(prefix for candidate in candidates.values() for prefix in candidate.prefixes())

    def score(url: str) -> float:
        candidate = candidates[url]
        cluster = sum(0.4 * 0.8**i * paths[prefix] for i, prefix in enumerate(candidate.prefixes()))
        counts = 0.5 * candidate.weight + 0.5 * hosts[candidate.place.site] + cluster
        return min(5, counts / len(candidates) + 0.8 * relevance.get(candidate.description, 0))

    chosen, taken = [], Counter[str]()
    for url in sorted(candidates, key=score, reverse=True):
        site = candidates[url].place.site
        taken[site] += 1
        if taken[site] <= PER_HOST or len(hosts) == 1:
            chosen.append(url)
    return chosen[:PER_VISIT]


async def follow(task: Task, port: int, models: Models) -> Trail:
    candidates = {seed.url(port): Candidate(seed, weight=1) for seed in task.seeds}
    fetches: list[Fetch] = []
    visited: set[str] = set()
    relevance: dict[str, float] = {}
    price: dict[str, int] = {}
    tokens = 0
    while candidates and len(fetches) < task.fetches:
        # The original sends every description at every step. We count that, but compute each score once.
        texts = {candidate.description for candidate in candidates.values()} - {""}
        if new := sorted(texts - relevance.keys()):
            relevance.update(zip(new, await models.rerank(task.question, new), strict=True))
            price.update(zip(new, pair_tokens(task.question, new), strict=True))
        tokens += sum(price[text] for text in texts)
        for url in next_visit(candidates, relevance):
            visited.add(url)
            fetches.append(Fetch(candidates.pop(url).place, tokens, sum(price.values())))
            for target, anchor in fetch_anchors(url):
                if target not in visited:
                    candidates.setdefault(target, Candidate(Place.at(target))).sight(anchor)
    return Trail(fetches[: task.fetches])


def crawl(tasks: Sequence[Task], port: int) -> Iterator[Trail]:
    with asyncio.Runner() as runner:
        models = runner.run(open_models("local", jina=None))
        try:
            for task in tasks:
                yield runner.run(follow(task, port, models))
        finally:
            runner.run(models.close())
