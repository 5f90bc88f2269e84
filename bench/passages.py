"""How often the answer is among the passages that are saved from the right page, and at what cost.

python -m bench.passages [docweb] [public] [unrelated] [chunking] [large] [--seen] [--defaults]
"""

import argparse
import asyncio
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean

import aiohttp
from w3lib.encoding import html_to_unicode

from bench import meter, peers
from bench.contenders.cherry_pick import cherry_pick
from bench.labels import Question, answers, questions
from bench.webs import ROOT, SHARED
from crawler.config.settings import Picking
from crawler.extract.documents import read_document
from crawler.models import Models, open_models
from crawler.page import Link, Page
from crawler.passages.picking import outline_of, pick_passages
from crawler.services.client import ServiceClient
from crawler.services.quota import LocalQuota
from policies.answers.parts import parts_of
from policies.passages.chunking import Chunking
from policies.passages.scores import ANSWER_SCORE, MIN_SCORE
from policies.passages.selection import Passage
from tests.labelled import passages as passage_sets
from tests.labelled.passages import Case
from tests.loopback import serve
from tests.standins import models as standin

SEEN, UNSEEN = SHARED / "passages", SHARED / "passages" / "more"
TIMED_CASES = 6  # of each public set; all of docweb's are timed
NEEDLE = "The lighthouse keeper of Skerry Point was paid eleven guineas a year."
NEEDLE_QUESTION = "How much was the Skerry Point lighthouse keeper paid?"

Method = Callable[[Case, Models], Awaitable[list[Passage]]]


@dataclass(frozen=True)
class Forage:
    """Our picking, as a `Method`."""

    use_models: bool = True
    min_score: float | None = None
    best_so_far: float | None = None  # the best score from a crawl's other pages; None outside a crawl
    chunking: Chunking = "auto"
    chars: int | None = None  # in place of the case's own

    async def __call__(self, case: Case, models: Models) -> list[Passage]:
        picking = Picking(self.chars or case.chars, self.min_score, self.chunking)
        page = Page("", case.title, case.text, [Link("", text) for text in case.link_texts])
        best = {part.query: self.best_so_far for part in parts_of(case.question)}
        best = None if self.best_so_far is None else best
        chosen = models if self.use_models else None
        return await pick_passages(case.question, await outline_of(page, picking), picking, chosen, best=best)


async def cherry(case: Case, models: Models, chunking: Chunking) -> list[Passage]:
    return await cherry_pick(case.question, case.text, models, case.chars, chunking)


DEFAULT_METHODS: dict[str, Method] = {
    "Forage, on its own": Forage(),
    "In a crawl that has found nothing yet": Forage(best_so_far=0),
    "In a crawl whose best passage scores 0.75": Forage(best_so_far=ANSWER_SCORE),
}
METHODS: dict[str, Method] = {
    **DEFAULT_METHODS,
    "Forage, `min_score=0`": Forage(min_score=0),
    "Forage, `--models none`": Forage(use_models=False),
    "DeepResearch's cherry-pick, local embedder, naive chunks": partial(cherry, chunking="naive"),
    "The same with its own late chunking": partial(cherry, chunking="late"),
}
PAGE_CHARS = Picking().page_chars
AT_THE_DEFAULT_CAP: dict[str, Method] = {f"Forage at its default of {PAGE_CHARS:,}": Forage(chars=PAGE_CHARS)}


@asynccontextmanager
async def local_models():
    models = await open_models("local")
    try:
        yield models
    finally:
        await models.close()


async def run(method: Method, cases: Sequence[Case]) -> list[list[Passage]]:
    async with local_models() as models:
        return [await method(case, models) for case in cases]


async def timed(method: Method, cases: Sequence[Case]) -> tuple[list[list[Passage]], float]:
    """The passages and the mean CPU milliseconds, with models that are loaded but remember no text."""
    await run(Forage(), cases[:1])
    started = time.process_time()
    picked = [(await run(method, [case]))[0] for case in cases]
    return picked, (time.process_time() - started) * 1000 / len(cases)


def share(cases: Sequence[Case], picked: Sequence[Sequence[Passage]]) -> str:
    return f"{fmean(case.credit(passages) for case, passages in zip(cases, picked, strict=True)):.0%}"


def table(*columns: str) -> None:
    print("\n| " + " | ".join(columns) + " |\n|---|" + "--:|" * (len(columns) - 1))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def gold_page(asked: Question) -> Case:
    reply = asked.gold[0].reply()
    page = read_document(reply.body, asked.gold[0].url(), reply.headers)
    return Case(asked.question, page.text, page.title, link_texts=[link.text for link in page.links])


async def on_docweb(folder: Path) -> None:
    asked = [it for it in questions("docweb") if it.unseen == (folder == UNSEEN)]
    cases = list(map(gold_page, asked))

    def report(name: str, kept: Sequence[Sequence[str]], cpu: str) -> None:
        pairs = zip(asked, kept, strict=True)
        found = fmean(any(answers(text, it.answers[0]) for text in texts) for it, texts in pairs)
        row(name, f"{found:.0%}", f"{fmean(len(''.join(it)) for it in kept):,.0f}", cpu)

    table(f"{len(asked)} gold pages of docweb, at 1,500", "Answer saved", "Characters", "CPU ms")
    for name, method in (METHODS | AT_THE_DEFAULT_CAP).items():
        picked, cpu_ms = await timed(method, cases)
        report(name, [[passage.text for passage in passages] for passages in picked], f"{cpu_ms:.1f}")
    if METHODS == DEFAULT_METHODS:
        return
    picked, tokens = await through_standin(cases)
    kept = [[passage.text for passage in passages] for passages in picked]
    report(f"Forage, Jina stand-in ({tokens / len(cases):,.0f} tokens a page)", kept, "")
    pages = [as_html(question) for question in asked]
    for name, peer, script, request in (
        ("trafilatura + BM25 on stems", "scrapy", "trafilatura_bm25.py", {"chars": 1500, "pages": pages}),
        ("crawl4ai's BM25 filter, no limit", "crawl4ai", "crawl4ai_filter.py", pages),
    ):
        reply = peers.run(peer, peers.SCRIPTS / script, request)
        report(name, reply["kept"], f"{reply['cpu_seconds'] * 1000 / len(pages):.1f} with reading")


def as_html(asked: Question) -> dict[str, str]:
    page = asked.gold[0]
    return {
        "question": asked.question,
        "url": page.url(),
        "html": html_to_unicode(None, page.reply().body)[1],
    }


async def through_standin(cases: Sequence[Case]) -> tuple[list[list[Passage]], int]:
    app = standin.application()
    async with AsyncExitStack() as stack:
        url = stack.enter_context(serve(app))
        session = await stack.enter_async_context(aiohttp.ClientSession())
        models = await open_models(
            "jina", client=ServiceClient(session, LocalQuota()), key=standin.KEY, url=url
        )
        stack.push_async_callback(models.close)
        return [await Forage()(case, models) for case in cases], app[standin.LEDGER].tokens.total()


async def on_public_sets(folder: Path) -> None:
    sets = passage_sets.public(folder)
    table("At 1,500 (QMSum: 6,000)", *sets, "CPU ms, one language", "CPU ms, across")
    for name, method in METHODS.items():
        shares = [share(cases, await run(method, cases)) for cases in sets.values()]
        some = {title: cases[:: len(cases) // TIMED_CASES] for title, cases in sets.items()}
        costs = [
            (await timed(method, it))[1] for it in (some["SQuAD"] + some["XQuAD"], some["Cross-lingual"])
        ]
        row(name, *shares, *(f"{cost:,.0f}" for cost in costs))


async def on_unrelated(folder: Path) -> None:
    own, other = zip(*passage_sets.unrelated(folder), strict=True)
    table("Documents that save anything", "Relevant", "Unrelated", "Unrelated, if 95% of relevant do")
    for name, method in (
        ("Forage", Forage(min_score=0)),
        ("Forage, `--models none`", Forage(use_models=False, min_score=0)),
    ):
        relevant, irrelevant = [
            sorted([max((it.score for it in passages), default=0) for passages in await run(method, cases)])
            for cases in (own, other)
        ]
        cuts = (relevant, MIN_SCORE), (irrelevant, MIN_SCORE), (irrelevant, relevant[len(relevant) // 20])
        row(name, *(f"{fmean(score >= least for score in scores):.1%}" for scores, least in cuts))


async def by_chunking(folder: Path) -> None:
    sets = {title: cases[::3] for title, cases in passage_sets.public(folder).items()}
    table("`--chunking`", *sets)
    for chunking in ("none", "naive", "late", "long-late"):
        row(chunking, *[share(cases, await run(Forage(chunking=chunking), cases)) for cases in sets.values()])


async def on_large_pages(folder: Path) -> None:
    """The whole command, on real paragraphs repeated around one that answers."""
    paragraphs = [it for doc in passage_sets.documents(folder, "squad") for it in doc["text"].split("\n\n")]
    filler = "".join(f"<h2>Part {n}</h2><p>{it.replace('<', '&lt;')}</p>" for n, it in enumerate(paragraphs))
    table("`forage pick` on one page", "CPU s", "Peak MB")
    with tempfile.TemporaryDirectory() as temporary:
        page = Path(temporary, "page.html")
        for choice in ("none", "local"):
            for megabytes in (2, 20):
                half = (filler * 12)[: megabytes * 495_000].rpartition("<h2>")[0]
                page.write_text(f"<html><body>{half}<p>{NEEDLE}</p>{half}", encoding="utf-8")  # noqa: ASYNC240
                command = [sys.executable, str(ROOT / "run.py"), "pick", NEEDLE_QUESTION, str(page)]
                cost = meter.measure([*command, "--models", choice])
                row(f"{megabytes} MB, `--models {choice}`", f"{cost.cpu_seconds:.1f}", cost.peak_bytes >> 20)


TABLES = {
    "large": on_large_pages,  # first, since a child's peak memory starts from its parent's
    "docweb": on_docweb,
    "public": on_public_sets,
    "unrelated": on_unrelated,
    "chunking": by_chunking,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=", ".join(TABLES))
    parser.add_argument("--seen", action="store_true", help="use the data that Forage is tuned on")
    parser.add_argument("--defaults", action="store_true", help="run only Forage with its default options")
    options = parser.parse_args()
    if options.defaults:
        for name in METHODS.keys() - DEFAULT_METHODS:
            del METHODS[name]
    if unknown := set(options.tables) - TABLES.keys():
        parser.error(f"no table named {', '.join(sorted(unknown))}")
    for name, measure in TABLES.items():
        if name in options.tables or not options.tables:
            asyncio.run(measure(SEEN if options.seen else UNSEEN))


if __name__ == "__main__":
    main()
