"""Embedding and rerank tokens of a crawl with Jina's models, beside those of node-DeepResearch's method.

Forage's are billed by the stand-in, which answers with the local models. The reference's are counted with
the same vocabulary, as if it paid for each link's text once; the original sends them all at every step.
Its embedding is counted on our main text, which is shorter than the Markdown that it would get from Reader.
"""

import argparse
import math
import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from statistics import mean

import crawler
from bench import labels, webs
from bench.answers import Crawl, Setup, run
from bench.answers.tables import markdown
from bench.contenders import model_cache
from bench.contenders.cherry_pick import CHUNK_CHARS
from bench.labels import Question
from bench.webs import Place
from crawler.events import ignore
from crawler.extract.documents import read_document
from crawler.models.local import encoder
from crawler.models.local.backend import RERANK_MODEL
from crawler.models.local.cache import converted
from tests import loopback
from tests.standins import models as standin

FETCHES = 25
KEPT_WHOLE_CHARS = 12_000  # the reference embeds no shorter page
CHUNKS_A_REQUEST = 32
SERVICES = ("embeddings", "rerank")


def count_tokens(texts: Sequence[str]) -> int:
    tokens = encoder.load(converted(RERANK_MODEL, ignore)).tokens
    return sum(len(tokens(text)) for text in texts)


def forage(question: Question, server: webs.Server, models_url: str) -> tuple[Counter[str], bool]:
    """Return the tokens that a crawl spends by service, and whether it fetched the answer's page."""
    mark, seeds = server.mark(), [seed.url(server.port) for seed in question.seeds]
    route = {"models": "jina", "models_url": models_url, "reader": "direct", "include": ["http://127.*"]}
    limits = {"max_pages": FETCHES, "max_tokens": 10**8, "patience": 0, "delay": 0}
    with tempfile.TemporaryDirectory() as folder:
        result = crawler.crawl(question.question, seeds, db=f"{folder}/crawl.db", **route, **limits)
        with crawler.open_crawl(result.db) as stored:
            spent = Counter(stored.spending())
    return spent, Crawl(question, server.requests(mark)).fetched_at is not None


def reference(crawl: Crawl) -> tuple[Counter[str], bool]:
    """Return the same for a crawl by the reference's link formula."""
    question = crawl.question.question
    pages = [request.place for request in crawl.requests if request.status == 200]
    spent = Counter(
        rerank=count_tokens([*crawl.reranked, *[question] * len(crawl.reranked)]),
        embeddings=sum(cherry_picking_tokens(question, place) for place in pages),
    )
    return spent, crawl.fetched_at is not None


def cherry_picking_tokens(question: str, place: Place) -> int:
    try:
        text = read_document(place.reply().body, place.url()).text
    except crawler.PageError:
        return 0
    if len(text) < KEPT_WHOLE_CHARS:
        return 0
    chunks = [text[start : start + CHUNK_CHARS] for start in range(0, len(text), CHUNK_CHARS)]
    requests = 1 + math.ceil(len(chunks) / CHUNKS_A_REQUEST)
    return count_tokens([question, *chunks]) + requests * standin.PREFIX_TOKENS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=7, metavar="N", help="take every Nth unseen question")
    asked = [it for it in labels.questions("docweb") if it.unseen][:: parser.parse_args().every]
    results = {
        "DeepResearch's method, our rewrite": list(map(reference, run(asked, Setup("jina-formula", FETCHES))))
    }
    os.environ["JINA_API_KEY"] = standin.KEY
    model_cache.install(webs.CACHE)
    with webs.serve() as server, loopback.serve(standin.application(concurrent=64)) as url:
        results["Forage"] = [forage(question, server, url) for question in asked]
    rows = [
        [
            name,
            *(f"{mean(spent[it] for spent, _ in crawls):,.0f}" for it in SERVICES),
            sum(hit for _, hit in crawls),
        ]
        for name, crawls in results.items()
    ]
    print(
        markdown([f"Mean of {len(asked)} crawls", "Embedding tokens", "Rerank tokens", "Page fetched"], rows)
    )


if __name__ == "__main__":
    main()
