"""`forage ask`: how often the answer is among its first three passages, and how long it takes.

python -m bench.ask accuracy [--unseen]     against comparing the question with every passage's embedding
python -m bench.ask fit                     the weight of the cosine, on the seen sets
python -m bench.ask speed [--passages N] [--db URL]
"""

import argparse
import asyncio
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

import crawler
from bench.labels import answers, questions
from bench.passages import SEEN, UNSEEN, gold_page, local_models, row, table
from crawler.events import ignore
from crawler.models.base import EMBEDDING_MODEL
from crawler.passages.search import PassageSearch
from policies.passages import search_index
from storage import state
from storage.corpus import saving, search
from storage.db.database import connect
from storage.frontier.outcomes import NewPassage, PageFacts
from tests.labelled import passages as passage_sets

CACHE = Path.home() / ".cache" / "forage-bench"
QUESTIONS_A_SET = 60
PASSAGE_CHARS = 800
PASSAGES_A_PAGE = 16  # of a docweb page: those around its answer
COSINE_WEIGHTS = (10.0, 20.0, 40.0, 80.0)
TIMED = [
    "How long is a digest nonce valid by default?",
    "Wie lange ist eine Transaktion offen?",
    "What is it for?",
]

Document = tuple[str, Sequence[str]]  # a title, and its passages


class Case(NamedTuple):
    question: str
    right: set[str]  # the passages that hold the answer


def cut(text: str) -> list[str]:
    """Return a text's paragraphs, with short ones joined."""
    pieces = [""]
    for paragraph in text.split("\n\n"):
        if len(pieces[-1]) > PASSAGE_CHARS / 3 and len(pieces[-1] + paragraph) > PASSAGE_CHARS:
            pieces.append("")
        pieces[-1] += f"{paragraph}\n\n"
    return pieces


def holding(case: passage_sets.Case) -> set[str]:
    pieces = cut(case.text)
    starts = np.cumsum([0, *map(len, pieces)])
    return {pieces[np.searchsorted(starts, start, "right") - 1] for start, _ in case.spans}


def labelled(unseen: bool) -> tuple[list[Document], dict[str, list[Case]]]:
    """Return one corpus, and the sets of questions that it answers."""
    squad, xquad = (passage_sets.documents(UNSEEN if unseen else SEEN, name) for name in ("squad", "xquad"))
    squad, english = squad[:8], {it["text"] for it in xquad if it["lang"] == "en"}
    documents = [("", cut(text)) for text in [*(it["text"] for it in squad), *sorted(english)]]
    crossed = [case for case in passage_sets.crossed(xquad) if case.text in english]
    sets = {
        name: [Case(case.question, holding(case)) for case in cases[:QUESTIONS_A_SET]]
        for name, cases in {
            "SQuAD": passage_sets.sample(squad)[::2],
            "XQuAD, across languages": crossed,
        }.items()
    }
    sets["docweb"] = []
    asked = [it for it in questions("docweb") if it.unseen == unseen and len(it.answers) == 1]
    for question in random.Random(1).sample(asked, min(len(asked), QUESTIONS_A_SET)):
        page = gold_page(question)
        pieces = cut(page.text)
        if right := [at for at, piece in enumerate(pieces) if answers(piece, question.answers[0])]:
            documents.append(
                (page.title, pieces[max(right[0] - PASSAGES_A_PAGE // 2, 0) :][:PASSAGES_A_PAGE])
            )
            sets["docweb"].append(Case(question.question, {pieces[at] for at in right}))
    return documents, sets


async def store(db: str | Path, documents: Iterable[Document]) -> None:
    async with connect(db, "create") as database:
        settings = {"options": {}, "routes": {"models": "local", "scorer": "local"}}
        await database.write(state.save_state, ["Everything"], settings)
        for number, (title, texts) in enumerate(documents, 1):
            facts = PageFacts(f"https://example.org/{number}", title, "", 0, 1, "", None, None, None, None)
            page = (
                facts._asdict()
                | facts.date_fields()
                | {"url_id": number, "ordinal": 0, "gone": False, "change": None}
            )
            added = [NewPassage(0, 0, len(text), text, "", None, 0.5) for text in texts]
            await database.write(saving.store, [saving.Reading(page, True, "", added, (), ())])


async def embedded(texts: Sequence[str]) -> np.ndarray:
    """Return unit vectors, which are kept on disk."""
    file = CACHE / f"ask-{sha256(repr([EMBEDDING_MODEL, *texts]).encode()).hexdigest()[:12]}.npy"
    if not file.exists():
        async with local_models() as models:
            np.save(file, await models.vectors(texts))
    vectors = np.load(file)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def accuracy(unseen: bool, db: Path) -> None:
    documents, sets = labelled(unseen)
    if not db.exists():
        asyncio.run(store(db, documents))
    passages = list({text: title for title, texts in documents for text in texts}.items())
    vectors = asyncio.run(embedded([f"{title}: {text}" if title else text for text, title in passages]))
    table(
        f"In the top three of {len(passages):,} passages",
        "Questions",
        "Every embedding",
        "`ask`",
        "`--models none`",
    )
    for name, cases in sets.items():
        nearest = np.argsort(-asyncio.run(embedded([case.question for case in cases])) @ vectors.T)[:, :3]
        found = [[{passages[at][0] for at in three} for three in nearest]]
        found += [top_three(db, cases, models) for models in ("local", "none")]
        row(name, len(cases), *(share_right(cases, each) for each in found))


def fit(db: Path) -> None:
    documents, sets = labelled(unseen=False)
    if not db.exists():
        asyncio.run(store(db, documents))
    table("In the top three, by `COSINE_WEIGHT`", *sets)
    for weight in COSINE_WEIGHTS:
        search_index.COSINE_WEIGHT = weight
        row(f"{weight:g}", *(share_right(cases, top_three(db, cases, "local")) for cases in sets.values()))


def top_three(db: Path, cases: Sequence[Case], models: str) -> list[set[str]]:
    results = (crawler.ask(db, case.question, top=3, models=models) for case in cases)
    return [{passage.text for passage in result.passages} for result in results]


def share_right(cases: Sequence[Case], found: Sequence[set[str]]) -> str:
    return f"{fmean(bool(case.right & it) for case, it in zip(cases, found, strict=True)):.0%}"


async def fill(db: str, count: int) -> None:
    """Store passages that are shuffled from real sentences, and index their words.

    Their vectors are random, since a search costs the same for any, and real ones take many minutes.
    """
    chance, noise = random.Random(1), np.random.default_rng(1)
    texts = [it["text"] for it in passage_sets.documents(SEEN, "squad")]
    sentences = " ".join(texts).replace("\n", " ").split(". ")
    await store(
        db,
        (
            ("Notes", [". ".join(chance.sample(sentences, 5)) for _ in range(1000)])
            for _ in range(count // 1000)
        ),
    )
    async with connect(db, "annotate") as database:
        by_words = PassageSearch(None, None)
        backlog = await database.read(by_words.backlog)
        await by_words.index(database, backlog, ignore)
        vectors = {cluster: noise.bytes(2 * 384) for cluster in backlog.words}
        await database.write(search.add_vectors, EMBEDDING_MODEL, vectors)


def speed(db: str, count: int) -> None:
    if "://" in db or not Path(db).exists():
        asyncio.run(fill(db, count))
    table(f"Seconds on {count:,} passages, median", "The command", "`crawler.ask`, model loaded")

    def seconds(run) -> str:
        times = []
        for question in TIMED:
            began = time.perf_counter()
            run(question)
            times.append(time.perf_counter() - began)
        return f"{median(times):.2f}"

    for models in ("local", "none"):
        command = [sys.executable, "-m", "crawler", "ask", db, "--models", models]
        row(
            f"`--models {models}`",
            seconds(lambda question, command=command: subprocess.check_output([*command, question])),
            seconds(lambda question, models=models: crawler.ask(db, question, models=models)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.ask", description=__doc__)
    parser.add_argument("what", choices=["accuracy", "fit", "speed"])
    parser.add_argument("--unseen", action="store_true")
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--db", help="an empty PostgreSQL database, or a file in which to keep the corpus")
    arguments = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        db = arguments.db or f"{folder}/ask.db"
        if arguments.what == "accuracy":
            accuracy(arguments.unseen, Path(db))
        elif arguments.what == "fit":
            fit(Path(db))
        else:
            speed(db, arguments.passages)


if __name__ == "__main__":
    main()
