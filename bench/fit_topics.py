"""Fit the regressions that tell whether a page is on a topic, and write policies/passages/topic-weights.toml.

The examples are the pages that a crawl by words alone meets for each topic on the seen sites.
"""

import argparse
import asyncio
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import crawler
from bench import harvest, labels, webs
from bench.contenders import model_cache
from bench.labels import Question
from crawler.models import open_models
from crawler.passages.harvest import features, subject_of

FILE = webs.ROOT / "policies/passages/topic-weights.toml"
REGRESSIONS = {
    "both": ["named", "density", "name_cosine", "opening_cosine"],
    "words": ["named", "title", "density"],
    "cosines": ["name_cosine", "opening_cosine"],
}
OTHER_PAGES = 50
RIDGE = 0.01


class Example(NamedTuple):
    features: dict[str, float]
    is_on_topic: bool
    weight: float  # longer pages count for more, and every topic for the same


def examples(topic: Question, port: int) -> Iterator[Example]:
    with tempfile.TemporaryDirectory() as folder:
        seeds, db = [seed.url(port) for seed in topic.seeds], Path(folder, "crawl.db")
        budget = OTHER_PAGES + len(topic.gold)
        crawler.crawl(topic.question, seeds, db=db, models="none", delay=0, same_host=True, max_pages=budget)
        with crawler.open_crawl(db) as stored:
            found = map(harvest.read, [record.url for record in stored.urls("read")])
    pages = [page for page in found if page and len(page.text) >= 200]
    wanted, weights = harvest.topic_runs(topic, port), np.sqrt([len(page.text) for page in pages])
    described = asyncio.run(_features(topic.question, pages))
    for page, values, weight in zip(pages, described, weights / weights.mean(), strict=True):
        runs = harvest.runs(page.text)
        yield Example(values, 2 * sum(each in wanted for each in runs) > len(runs), weight)


async def _features(topic: str, pages: Sequence[crawler.Page]) -> list[dict[str, float]]:
    models = await open_models("local")
    try:
        return await features(topic, list(map(subject_of, pages)), models)
    finally:
        await models.close()


def logistic_regression(every: Sequence[Example], names: Sequence[str]) -> dict[str, float]:
    x = np.array([[*(it.features[name] for name in names), 1] for it in every])
    y, weights = np.array([it.is_on_topic for it in every]), np.array([it.weight for it in every])
    fitted, ridge = np.zeros(x.shape[1]), RIDGE * np.eye(x.shape[1])
    for _ in range(20):  # Newton's method
        p = 1 / (1 + np.exp(-x @ fitted))
        hessian = (x.T * (weights * p * (1 - p))) @ x + ridge
        fitted += np.linalg.solve(hessian, x.T @ (weights * (y - p)) - ridge @ fitted)
    return dict(zip([*names, "bias"], fitted, strict=True))


def main() -> None:
    model_cache.install(webs.CACHE)
    every = []
    for web in webs.WEBS:
        with webs.serve(web) as server:
            for topic in labels.topics():
                if topic.web == web and not topic.unseen:
                    every += examples(topic, server.port)
    lines = ["# Written by `python -m bench.fit_topics`. The cosines are the default embedder's."]
    for model, names in REGRESSIONS.items():
        weights = logistic_regression(every, names)
        lines += [f"\n[{model}]", *(f"{name} = {weight:.2f}" for name, weight in weights.items())]
    FILE.write_text("\n".join(lines) + "\n")
    print(FILE.read_text(), f"from {len(every):,} pages", sep="\n")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
