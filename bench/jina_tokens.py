"""Embedding and rerank tokens of a crawl on the Jina route, beside those of Jina's reference method.

Forage's are billed by the stand-in, which answers with the local models. The reference's are counted with
the same vocabulary and prefixes along its cached trails. Its embedding is counted on our main text, which
is shorter than the Markdown that it would get from Reader.
"""

import argparse
import io
import math
import os
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple
from unittest import mock

import crawler
from bench import corpus, runs
from bench.baselines import trails
from bench.baselines.cherry_pick import CHUNK_CHARS
from bench.baselines.tasks import Trail
from bench.baselines.tokens import pair_tokens
from bench.corpus import DEAD_HOSTS, Place, Question
from crawler.cli import forage
from crawler.engine.link_scoring import LinkScorer
from crawler.extract.documents import read_document
from crawler.models.jina import JinaBackend
from tests import loopback
from tests.standins import models

FETCHES = 25
KEPT_WHOLE_CHARS = 12_000  # the reference embeds no shorter page
CHUNKS_A_REQUEST = 32
USES = [(resources, service) for resources in ("links", "passages") for service in ("embeddings", "rerank")]

_resources = ContextVar("use", default="passages")


class Spent(NamedTuple):
    tokens: Counter[tuple[str, str]]  # by use and service
    requests: int | None
    fetched_gold: bool
    answered: bool | None


def ours(question: Question, web: corpus.Docweb, url: str, ledger: models.Ledger, more: list[str]) -> Spent:
    web.forget()
    billed, requests = ledger.tokens.total(), len(ledger.requests)
    seeds = [seed.url(web.port) for seed in question.seeds]
    route = ["--models=jina", f"--models-url={url}", "--reader=direct", f"--exclude={DEAD_HOSTS}"]
    limits = [f"--max-pages={FETCHES}", "--max-tokens=100000000", "--patience=0", "--delay=0"]
    with tempfile.TemporaryDirectory() as folder, _sorting_bills() as tokens, redirect_stdout(io.StringIO()):
        db = Path(folder, "crawl.db")
        command = ["crawl", question.question, *seeds, f"--db={db}", "--quiet", *route, *limits, *more]
        forage.main(command, standalone_mode=False)
        with crawler.open_crawl(db) as crawl:
            answered = any(corpus.answers(passage.text, question.answer) for passage in crawl.passages())
    if tokens.total() != ledger.tokens.total() - billed:
        raise SystemExit("the stand-in billed tokens that were put down to neither links nor passages")
    fetched_gold = any(place.file() in question.gold for place in web.fetched())
    return Spent(tokens, len(ledger.requests) - requests, fetched_gold, answered)


@contextmanager
def _sorting_bills() -> Iterator[Counter[tuple[str, str]]]:
    score, post, tokens = LinkScorer._score, JinaBackend._post, Counter()

    async def for_links(*args: Any) -> list[float]:
        before = _resources.set("links")
        try:
            return await score(*args)
        finally:
            _resources.reset(before)

    async def billed(backend: JinaBackend, service: Any, *args: Any) -> Any:
        reply = await post(backend, service, *args)
        tokens[_resources.get(), service] += reply.json.get("usage", {}).get("total_tokens", 0)
        return reply

    with mock.patch.object(LinkScorer, "_score", for_links), mock.patch.object(JinaBackend, "_post", billed):
        yield tokens


def reference(question: Question, trail: Trail, *, each_text_once: bool) -> Spent:
    last = trail.last(FETCHES)
    tokens = {
        ("links", "rerank"): last.distinct_tokens if each_text_once else last.tokens,
        ("passages", "embeddings"): sum(_cherry_picking(question, at) for at in trail.fetched(FETCHES)),
    }
    return Spent(Counter(tokens), None, trail.reaches(question.gold, FETCHES), None)


def _cherry_picking(question: Question, place: Place) -> int:
    try:
        text = read_document(place.body(), place.url()).text if place.reply().status == 200 else ""
    except crawler.PageError:
        return 0
    if len(text) < KEPT_WHOLE_CHARS:
        return 0
    chunks = [text[start : start + CHUNK_CHARS] for start in range(0, len(text), CHUNK_CHARS)]
    requests = 1 + math.ceil(len(chunks) / CHUNKS_A_REQUEST)
    return sum(pair_tokens("", [question.question, *chunks])) + requests * models.PREFIX_TOKENS


def print_row(name: str, crawls: list[Spent], against: list[Spent]) -> None:
    total, theirs = (mean(spent.tokens.total() for spent in some) for some in (crawls, against))
    cells = [f"{mean(spent.tokens[resources] for spent in crawls):,.0f}" for resources in USES]
    cells += [f"{total:,.0f}", f"{total / theirs:.2f}"]
    cells.append("" if crawls[0].requests is None else f"{mean(spent.requests for spent in crawls):.0f}")
    cells.append(str(sum(spent.fetched_gold for spent in crawls)))
    cells.append("" if crawls[0].answered is None else str(sum(spent.answered for spent in crawls)))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `forage crawl`.")
    parser.add_argument("--part", choices=corpus.PARTS, default="test")
    parser.add_argument("--questions", type=int, default=12, metavar="N", help="take N, evenly spaced")
    args, more = parser.parse_known_args()
    every = corpus.questions(args.part)
    asked = every[:: max(len(every) // args.questions, 1)][: args.questions]

    uses = " | ".join(f"{resources.capitalize()}: {service}" for resources, service in USES)
    print(f"| Mean of {len(asked)} crawls | {uses} | All | Share | Requests | Page fetched | Answer saved |")
    print("|---|" + "--:|" * 9)
    found = trails.trails("jina_formula", asked)
    theirs = [reference(it, found[it.id], each_text_once=False) for it in asked]
    print_row("Jina's reference method", theirs, theirs)
    thrifty = [reference(it, found[it.id], each_text_once=True) for it in asked]
    print_row("The same, if it paid for each link's text once", thrifty, theirs)

    os.environ["JINA_API_KEY"] = models.KEY
    runs._remember_model_outputs()
    app = models.application(concurrent=64)
    with corpus.serve() as web, loopback.serve(app) as url:
        print_row("Forage", [ours(it, web, url, app[models.LEDGER], more) for it in asked], theirs)


if __name__ == "__main__":
    main()
