"""Reading a question's best passages, to order them and to judge whether they answer it."""

from typing import NamedTuple

from sqlalchemy import select

from policies import urls
from policies.answers.results import SHORTLISTED, Finding, shortlist
from policies.answers.verdicts import Verdict, judge
from policies.text.credentials import redact
from storage.corpus.citing import LEADS_ITS_CLUSTER
from storage.corpus.details import Details
from storage.db.database import Transaction
from storage.db.statements import Statement, param
from storage.schema import pages, passages

_READ_FOR_PARTS = 400  # the best passages for one part may lie far below those for another

_BEST = Statement(
    select(*passages.c["id", "text", "score", "heading", "details"], pages.c.title, pages.c.url)
    .select_from(passages.outerjoin(pages, pages.c.url_id == passages.c.url_id))
    .where(passages.c.question_id == param("question"), LEADS_ITS_CLUSTER)
    .order_by(passages.c.score.desc(), passages.c.id)
    .limit(param("limit"))
)


class Best(NamedTuple):
    """A question's best passages."""

    shortlist: list[Finding]
    passed_over: set[int]  # the ids of those that score as well, but restate them or fall below the bar
    has_parts: bool


async def best(tx: Transaction, question_id: int, question: str) -> Best:
    """Return the passages with which a question's results begin."""
    findings = await _findings(tx, question_id, question, SHORTLISTED)
    has_parts = any(finding.scores.keys() != {question} for finding in findings)
    if has_parts and len(findings) == SHORTLISTED:
        findings = await _findings(tx, question_id, question, _READ_FOR_PARTS)
    chosen = shortlist(question, findings)
    return Best(chosen, {it.id for it in findings[:SHORTLISTED]} - {it.id for it in chosen}, has_parts)


async def verdicts(tx: Transaction, questions: list[str]) -> tuple[Verdict, ...]:
    """Return the verdict on each of a crawl's questions."""
    return tuple([await verdict(tx, at, text) for at, text in enumerate(questions)])


async def verdict(tx: Transaction, question_id: int, question: str) -> Verdict:
    return judge(question, (await best(tx, question_id, question)).shortlist)


async def _findings(tx: Transaction, question_id: int, question: str, limit: int) -> list[Finding]:
    findings = []
    for passage_id, text, score, heading, stored, title, url in await tx.run(
        _BEST, question=question_id, limit=limit
    ):
        details = Details.loads(stored)
        source = " ".join([title, redact(url), heading, *(details.names or ())])
        scores = details.part_scores or {question: score}
        findings.append(Finding(passage_id, text, source, scores, urls.key(url).origin))
    return findings
