"""Saving passages of earlier questions for a new one too, so that their pages need not be fetched."""

from collections.abc import Sequence

from sqlalchemy import func, select

from policies.answers.results import Finding
from policies.urls.traps import NO_PROSE
from storage.corpus import saving
from storage.corpus.details import Details
from storage.db.database import Transaction
from storage.db.statements import Statement, one_of, param
from storage.frontier import progress
from storage.frontier.batch import FrontierBatch, FrontierPolicy
from storage.frontier.outcomes import NewPassage, Report
from storage.schema import crawl, passages, questions

_all_questions = select(func.count()).select_from(questions).scalar_subquery()
_SKIP_IF_EMPTY = Statement(
    crawl.update().where(~select(passages.c.id).exists()).values(questions_looked_up=_all_questions)
)
_LOOKED_UP = Statement(select(crawl.c.questions_looked_up))
_LOOK_UP = Statement(crawl.update().values(questions_looked_up=crawl.c.questions_looked_up + 1))
_PASSAGES = Statement(
    select(*passages.c[("id", "url_id", "saved_at", "text_hash", *NewPassage._fields)]).where(
        one_of(passages.c.id, param("ids")), passages.c.question_id != param("question")
    )
)


async def first_unsearched(tx: Transaction) -> int:
    """Return the id of the first question that saved passages may answer, and that was not looked up."""
    await tx.run(_SKIP_IF_EMPTY)
    return int((await tx.one(_LOOKED_UP))[0])


async def adopt(
    tx: Transaction, policy: FrontierPolicy, question_id: int, findings: Sequence[Finding]
) -> int:
    """Copy passages to a question, with their scores for it, once. Return how many were copied."""
    await tx.lock_frontier()
    if (await tx.one(_LOOKED_UP))[0] != question_id:  # another process was quicker
        return 0
    scores = {each.id: each.scores for each in findings}
    readings = []
    for passage_id, url_id, saved_at, text_hash, *values in await tx.run(
        _PASSAGES, ids=list(scores), question=question_id
    ):
        passage, by_part = NewPassage(*values), scores[passage_id]
        details = Details.loads(passage.details)._replace(part_scores=by_part, focus=None).dumps()
        copy = passage._replace(question_id=question_id, score=max(by_part.values()), details=details)
        source = {"url_id": url_id, "fetched_at": saved_at, "gist": NO_PROSE}
        readings.append(saving.Reading(source, False, text_hash, [copy], (), ()))
    await saving.add_passages(tx, readings)

    new_scores = [(question_id, each.added[0].score) for each in readings]
    batch = FrontierBatch(tx, policy)
    await batch.load_questions()
    batch.question_stats[question_id].note_page(max((score for _, score in new_scores), default=0.0))
    await progress.learn(batch, [Report([], scores=new_scores)])
    await batch.finish()
    await tx.run(_LOOK_UP)
    return len(readings)
