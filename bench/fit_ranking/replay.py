"""Running real crawls until they reach a gold page, and recording the frontier at each choice.

To make that quick, parsed pages and embeddings are cached, and passages are picked by words alone.
"""

import contextlib
import dataclasses
import functools
import json
import random
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

import crawler
from bench.contenders import model_cache
from bench.fit_ranking import graph
from bench.labels import Question
from bench.webs import CACHE, Place
from crawler.engine.collector import PassageCollector
from crawler.extract.pool import ParserPool
from policies.ranking.score import SCALE
from storage.frontier.queue import Frontier

# What a fetch is worth, by its clicks from a gold page. One that only leads there counts while no link
# that describes a gold page is known, and while no nearer page is queued.
WORTH = (1.0, 0.5, 0.2, 0.1)
_KEPT_BEST, _KEPT_OTHERS = 40, 80
_QUEUE = """
    SELECT origin || substr(key, instr(key, '/')), label != '' OR searched > 0,
        urls.score + hosts.score, parts
    FROM urls JOIN hosts ON hosts.id = host_id WHERE stage <= 1 AND tier = 0 AND kind = ''
"""


class Choice(NamedTuple):
    """A sample of the frontier at one moment, with a row for each link."""

    parts: np.ndarray  # a column for each name in `Replay.names`
    scores: np.ndarray  # under the weights that the crawl ran with
    worth: np.ndarray
    represents: np.ndarray  # how many links each row stands for


@dataclasses.dataclass
class Replay:
    question: Question
    weights: Mapping[str, float]
    found_at: int | None = None  # the number of the request for a gold page
    requests: list[str] = dataclasses.field(default_factory=list)
    names: Sequence[str] = ()
    choices: list[Choice] = dataclasses.field(default_factory=list)
    revealed: list[tuple[str, float]] = dataclasses.field(default_factory=list)  # by each group's link type


def replay(
    question: Question, port: int, weights: Mapping[str, float], fetches: int, **options: Any
) -> Replay:
    """Crawl for one question with the given weights, for at most `fetches` requests."""
    result = Replay(question, weights)
    clicks = graph.clicks_to(question.gold, question.site, port)
    claim = Frontier.claim

    async def watched(frontier: Frontier, *args: Any, **keywords: Any) -> Any:
        batch = await claim(frontier, *args, **keywords)
        for each in batch.claims:
            if not (each.for_robots or each.alias_of):
                result.requests.append(each.link.url)
                if not (each.link.hops or each.link.kind or each.link.tier):
                    _record(result, db, clicks)
                if clicks.get(graph.page_of(each.link.url)) == 0 and len(result.requests) <= fetches:
                    result.found_at = len(result.requests)
        is_over = result.found_at or len(result.requests) >= fetches
        return dataclasses.replace(batch, claims=(), stop="max_pages") if is_over else batch

    with tempfile.TemporaryDirectory() as folder, _shortcuts(), mock.patch.object(Frontier, "claim", watched):
        db = Path(folder, "crawl.db")
        seeds = [seed.url(port) for seed in question.seeds]
        settings = {"delay": 0, "concurrency": 1, "patience": 0, "include": ["http://127.*"], **options}
        crawler.crawl(question.question, seeds, db=db, max_pages=2 * fetches, weights=weights, **settings)
        groups = _rows(db, "SELECT key, revealed FROM link_groups WHERE visits > 0")
    result.revealed = [(key.partition(":")[2].partition(" ")[0], revealed) for key, revealed in groups]
    return result


def _record(result: Replay, db: Path, clicks: Mapping[Place, int]) -> None:
    queued = _rows(db, _QUEUE)
    distance = np.array([clicks.get(graph.page_of(url), len(WORTH)) for url, *_ in queued])
    is_described = any(row[1] for row, its in zip(queued, distance, strict=True) if its == 0)
    farthest = 0 if is_described else max(distance.min(), 1)
    worth = np.where(distance <= farthest, np.array([*WORTH, 0.0])[distance], 0.0)
    if not worth.any():
        return
    scores = np.array([row[2] for row in queued]) / SCALE
    certain = {*np.argsort(-scores)[:_KEPT_BEST], *np.flatnonzero(distance == 0)}
    others = [i for i in range(len(queued)) if i not in certain]
    sampled = random.Random(len(queued)).sample(others, min(len(others), _KEPT_OTHERS))
    kept = [*certain, *sampled]
    represents = np.array([1.0] * len(certain) + [len(others) / max(len(sampled), 1)] * len(sampled))
    result.names = json.loads(_rows(db, "SELECT score_parts FROM crawl")[0][0])
    parts = np.array([np.frombuffer(queued[i][3], "<f2") for i in kept])
    result.choices.append(Choice(parts, scores[kept], worth[kept], represents))


def _rows(db: Path, query: str) -> list[Any]:
    with contextlib.closing(sqlite3.connect(db)) as connection:
        return connection.execute(query).fetchall()


@contextlib.contextmanager
def _shortcuts() -> Iterator[None]:
    model_cache.install(CACHE)
    parse, construct = ParserPool.parse, PassageCollector.__init__

    async def parse_once(pool: ParserPool, document: Any, **keywords: Any) -> Any:
        pages = _pages(graph.page_of(document.url).site)
        if document.url not in pages:
            pages[document.url] = await parse(pool, document, **keywords)
        return pages[document.url]

    def without_models(collector: PassageCollector, questions: Any, settings: Any, models: Any) -> None:
        construct(collector, questions, settings, None)

    with (
        mock.patch.object(ParserPool, "parse", parse_once),
        mock.patch.object(PassageCollector, "__init__", without_models),
    ):
        yield


@functools.lru_cache(maxsize=40)
def _pages(site: str) -> dict[str, Any]:
    return {}
