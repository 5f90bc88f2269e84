"""The passages that a language model is shown, and the answers that it has written from them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import select

from policies.research.answers import supported
from storage.corpus import citing, results
from storage.db.database import Transaction
from storage.db.statements import Statement, upserting
from storage.records import CitedPassage
from storage.schema import answers
from storage.state import CrawlState

NOT_FOUND = "not found"

_SOURCES, _SOURCES_OF_A_GAP = 6, 2
_MAX_SOURCE_CHARS = 1500
_MAX_EVIDENCE_CHARS = 8000  # with the reply, that fits the smallest context that servers default to

_ANSWERS = Statement(select(answers))
_SAVE_ANSWER = upserting(answers, "question_id", ["model", "evidence_hash", "reply"])


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence of a written answer."""

    text: str
    citations: tuple[int, ...]  # numbers among the answer's sources, from 1

    def __str__(self) -> str:
        return f"{self.text} " + "".join(f"[{number}]" for number in self.citations)


@dataclass(frozen=True, slots=True)
class Answer:
    """What a language model wrote for a question, without the sentences that failed the checks."""

    question: str
    text: str  # the sentences with their citations, or "not found"
    model: str
    sentences: tuple[Sentence, ...]
    sources: tuple[CitedPassage, ...]
    left_out: int  # sentences


class Evidence(NamedTuple):
    """The saved passages that a model is shown for one question."""

    question_id: int
    question: str
    passages: Sequence[CitedPassage]
    texts: Sequence[str]  # each passage as it is shown, under its title

    @property
    def hash(self) -> str:
        return sha256(json.dumps(self.texts).encode()).hexdigest()

    def answer(self, model: str, reply: str) -> Answer:
        """Check a model's reply, and number the passages that it cites in the order of their first use."""
        kept, left_out = supported(reply, self.texts)
        cited = list(dict.fromkeys(position for statement in kept for position in statement.cited))
        sentences = tuple(Sentence(it.text, tuple(cited.index(at) + 1 for at in it.cited)) for it in kept)
        text = " ".join(map(str, sentences)) or NOT_FOUND
        return Answer(
            self.question, text, model, sentences, tuple(self.passages[at] for at in cited), left_out
        )


async def evidence_for(tx: Transaction, crawl: CrawlState, question: str) -> Evidence:
    """Read a question's best passages, taking turns with those of its gap questions."""
    gaps = [gap for plan in crawl.plans if plan.question == question for gap in plan.gaps]
    ranked: list[tuple[int, CitedPassage]] = []
    for asked in (question, *gaps):
        number, limit = crawl.questions.index(asked), _SOURCES if asked == question else _SOURCES_OF_A_GAP
        scorer = crawl.settings["routes"]["scorer"]
        best = (await results.best(tx, number, asked)).shortlist[:limit]
        ranked += enumerate(await citing.passages_by_id(tx, scorer, [finding.id for finding in best]))
    shown: dict[str, CitedPassage] = {}
    for _, passage in sorted(ranked, key=lambda pair: pair[0]):
        place = " > ".join(dict.fromkeys(filter(None, (passage.title, passage.heading))))
        text = f"{place}\n{passage.text}"[:_MAX_SOURCE_CHARS]
        if not passage.gone and sum(map(len, shown)) + len(text) <= _MAX_EVIDENCE_CHARS:
            shown.setdefault(text, passage)
    return Evidence(crawl.questions.index(question), question, list(shown.values()), list(shown))


async def current_answers(tx: Transaction, crawl: CrawlState) -> dict[str, Answer]:
    """Read the stored answers by question, without those whose evidence has changed since."""
    current = {}
    for question_id, model, evidence_hash, reply in await tx.run(_ANSWERS):
        evidence = await evidence_for(tx, crawl, crawl.questions[question_id])
        if evidence.hash == evidence_hash:
            current[evidence.question] = evidence.answer(model, reply)
    return current


async def save_reply(tx: Transaction, evidence: Evidence, model: str, reply: str) -> None:
    """Store a model's reply as it came. It is checked each time that it is read."""
    await tx.run(
        _SAVE_ANSWER, question_id=evidence.question_id, model=model, evidence_hash=evidence.hash, reply=reply
    )
