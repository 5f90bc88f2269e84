"""Keeping each question's progress up to date, for the picker's bar, for steering and for stopping."""

import json
from collections.abc import Sequence

from sqlalchemy import select

from policies.answers.progress import assess
from policies.passages.scores import LIKELY_ANSWER
from policies.ranking.relevance import OPEN_PARTS, QuestionStats
from policies.text.credentials import redact
from storage.corpus import results
from storage.db.database import Transaction
from storage.db.statements import Statement, inserting, param, params
from storage.frontier import feedback
from storage.frontier.batch import FrontierBatch
from storage.frontier.outcomes import Report
from storage.schema import crawl, progress

_LOAD = Statement(select(progress.c.question_id, progress.c.best))
_BEGIN = inserting(progress, ["question_id", "best"])
_of_question = progress.update().where(progress.c.question_id == param("question"))
_SAVE = Statement(_of_question.values(params("best")))
_pages_spent = select(crawl.c.pages).scalar_subquery()
_ADVANCE = Statement(_of_question.values(advanced_at=_pages_spent))
_RENEW = Statement(progress.update().values(advanced_at=_pages_spent))


async def load(tx: Transaction) -> dict[int, dict[str, float]]:
    """Return the best score for each query of each question. One that Forage 0.1.0 stored has no entry."""
    return {question_id: json.loads(best) for question_id, best in await tx.run(_LOAD)}


async def begin(tx: Transaction, question_id: int, question: str) -> QuestionStats:
    """Start to track a new question, and return its first statistics, which steer toward its parts."""
    found = assess(question, [])
    await tx.run(_BEGIN, question_id=question_id, best=json.dumps(found.best))
    await tx.run(_ADVANCE, question=question_id)
    return QuestionStats(question, queries={OPEN_PARTS: found.open_queries} if found.open_queries else {})


async def learn(batch: FrontierBatch, reports: Sequence[Report]) -> None:
    """Assess each question that these reports bring new passages for."""
    new_scores: dict[int, float] = {}
    for question_id, score in (each for report in reports for each in report.scores):
        new_scores[question_id] = max(score, new_scores.get(question_id, 0.0))
    for question_id, score in sorted(new_scores.items()):
        stats = batch.question_stats[question_id]
        question = redact(stats.text)
        found = assess(question, (await results.best(batch.tx, question_id, question)).shortlist)
        await batch.tx.run(_SAVE, question=question_id, best=json.dumps(found.best))
        if score >= LIKELY_ANSWER:
            await batch.tx.run(_ADVANCE, question=question_id)
        stats.pages_since_answer = (stats.pages_since_answer or 0) if found.is_answered else None
        await feedback.set_queries(batch, question_id, found.open_queries, OPEN_PARTS)


async def renew(tx: Transaction) -> None:
    """Let a crawl that had stopped advancing read as many pages again."""
    await tx.run(_RENEW)
