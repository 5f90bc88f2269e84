"""The URL ranking of Jina's node-DeepResearch, with our local reranker and no language model to choose.

Unlike the original, it waits for the reranker's scores before it ranks. It keeps no text. It reports each
link text that it scored, as `reranked`.
"""

import asyncio
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import model_cache
from anchors import fetch_anchors
from protocol import Task, answer_tasks

from crawler.models import open_models

PER_HOST = 2
PER_VISIT = 5
ANCHOR_WEIGHT = 0.1


@dataclass
class Candidate:
    url: str
    weight: float = 0.0
    description: str = ""

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    def add_link(self, anchor: str) -> None:
        self.weight += ANCHOR_WEIGHT
        if anchor not in self.description:
            self.description = anchor if self.description in anchor else f"{self.description} {anchor}"

    def prefixes(self) -> list[tuple[str, ...]]:
        segments = tuple(filter(None, urlsplit(self.url).path.split("/")))
        return [segments[: i + 1] for i in range(len(segments))]


def next_visit(candidates: dict[str, Candidate], relevance: dict[str, float]) -> list[str]:
    hosts = Counter(candidate.host for candidate in candidates.values())
    paths = Counter(prefix for candidate in candidates.values() for prefix in candidate.prefixes())

    def score(url: str) -> float:
        candidate = candidates[url]
        cluster = sum(0.4 * 0.8**i * paths[prefix] for i, prefix in enumerate(candidate.prefixes()))
        counts = 0.5 * candidate.weight + 0.5 * hosts[candidate.host] + cluster
        return min(5, counts / len(candidates) + 0.8 * relevance.get(candidate.description, 0))

    chosen, taken = [], Counter[str]()
    for url in sorted(candidates, key=score, reverse=True):
        site = candidates[url].host
        taken[site] += 1
        if taken[site] <= PER_HOST or len(hosts) == 1:
            chosen.append(url)
    return chosen[:PER_VISIT]


async def crawl(task: Task) -> dict:
    model_cache.install(Path(task["cache"]))
    models = await open_models("local")
    candidates = {seed: Candidate(seed, weight=1) for seed in task["seeds"]}
    visited: set[str] = set()
    relevance: dict[str, float] = {}
    while candidates and len(visited) < task["fetches"]:
        # The original sends every description at every step. Here each score is computed once.
        if new := sorted({candidate.description for candidate in candidates.values()} - {"", *relevance}):
            relevance.update(zip(new, await models.rerank(task["question"], new), strict=True))
        for url in next_visit(candidates, relevance)[: task["fetches"] - len(visited)]:
            visited.add(url)
            del candidates[url]
            for target, anchor in fetch_anchors(url, task):
                if target not in visited:
                    candidates.setdefault(target, Candidate(target)).add_link(anchor)
    await models.close()
    return {"reranked": list(relevance)}


if __name__ == "__main__":
    answer_tasks(lambda task: asyncio.run(crawl(task)))
