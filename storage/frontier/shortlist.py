"""Lending queued links to the models, and storing the scores that they give."""

import json
from collections.abc import Callable, Mapping, Sequence

from sqlalchemy import func, select

from policies.ranking import relevance
from policies.ranking.candidate import Candidate, Mark, Tier
from policies.ranking.relevance import QuestionStats
from policies.ranking.score import SCALE
from storage.db.database import Database, Transaction
from storage.db.statements import Statement, param, params
from storage.frontier import question_stats, requeue, rows
from storage.frontier.batch import FrontierBatch, FrontierPolicy
from storage.frontier.rows import LINK_COLUMNS, StoredLink
from storage.schema import Stage, hosts, urls, workers

_WATCHED_HOSTS = 32

_leading = rows.leading_hosts(_WATCHED_HOSTS)
_priority = urls.c.score + _leading.c.score
_best_priority = select(func.max(hosts.c.priority)).where(hosts.c.priority.is_not(None)).scalar_subquery()
_WITHOUT_SIMILARITY = Statement(
    select(*LINK_COLUMNS)
    .join_from(_leading, urls, rows.best_of_each(_leading, param("limit")))
    .where(
        urls.c.similarity.is_(None) | (urls.c.marks.bitwise_and(Mark.STALE.value) != 0),
        _priority + param("reach") >= _best_priority,
        urls.c.kind == "",
        urls.c.tier == Tier.FOUND.value,
    )
    .order_by(_priority.desc(), urls.c.id)
    .limit(param("limit"))
)
# A worker's row names the links that it is scoring, so they are free again as soon as it is gone.
_me = workers.c.name == param("worker")
_BORROW = Statement(workers.update().where(_me).values(params("scoring")))
_BORROWED = Statement(select(workers.c.scoring).where(~_me))


class Shortlist:
    """Each method is one transaction. Links are lent to one worker at a time, until it records scores."""

    def __init__(self, database: Database, policy: FrontierPolicy) -> None:
        self._database, self._policy = database, policy

    async def for_embedder(self, limit: int) -> tuple[list[StoredLink], list[QuestionStats]]:
        """Borrow the best links that lack a similarity, of those that a high one would put first.

        The questions come with them, for their further queries.
        """
        return await self._database.write(self._for_embedder, limit)

    async def for_reranker(self, limit: int) -> list[StoredLink]:
        """Borrow those of the best `limit` links that the reranker has not seen."""
        return await self._database.write(self._for_reranker, limit)

    async def record_cosines(self, cosines: Mapping[int, Sequence[float]]) -> None:
        """Store links' cosines with each question, by the links' ids, and end the loan."""
        await self._database.write(self._record_cosines, cosines)

    async def record_reranker(self, scores: Mapping[int, float]) -> None:
        """Store the reranker's scores, by the links' ids, and end the loan."""
        await self._database.write(self._record_reranker, scores)

    async def _for_embedder(
        self, tx: Transaction, limit: int
    ) -> tuple[list[StoredLink], list[QuestionStats]]:
        reach = round(SCALE * abs(self._policy.ranker.weights["similarity"]))
        wanted = list(map(StoredLink.of, await tx.run(_WITHOUT_SIMILARITY, limit=limit, reach=reach)))
        ours = await _borrow(
            tx, wanted, lambda link: link.similarity is None or bool(link.marks & Mark.STALE)
        )
        return ours, await question_stats.load(tx) if ours else []

    async def _for_reranker(self, tx: Transaction, limit: int) -> list[StoredLink]:
        best = await rows.shortlist(tx, limit, self._policy.ranker.preferences.diversity)
        wanted = [it for it, _ in best if it.link.reranker is None and not (it.link.kind or it.link.tier)]
        return await _borrow(tx, wanted, lambda link: link.reranker is None)

    async def _record_cosines(self, tx: Transaction, cosines: Mapping[int, Sequence[float]]) -> None:
        queued = await _give_back(tx, cosines)
        batch = FrontierBatch(tx, self._policy)
        await batch.load_questions()
        for question, found in zip(batch.question_stats, zip(*cosines.values(), strict=True), strict=False):
            question.note_cosines(found)
        self._policy.ranker.update(batch.question_stats)
        matchers = self._policy.ranker.matchers
        await batch.rescore(
            [(it, relevance.with_cosines(it.link, cosines[it.id], matchers)) for it in queued]
        )
        await batch.finish()

    async def _record_reranker(self, tx: Transaction, scores: Mapping[int, float]) -> None:
        changes = [(it, it.link._replace(reranker=scores[it.id])) for it in await _give_back(tx, scores)]
        await requeue.amend(tx, self._policy, changes, reopen=False)


async def _borrow(
    tx: Transaction, wanted: list[StoredLink], is_unscored: Callable[[Candidate], bool]
) -> list[StoredLink]:
    """Return those of the links that no other worker is scoring, or has just scored. They are now ours."""
    if not (wanted and tx.shared):
        return wanted
    if not await tx.try_locks(["scoring"]):
        return []
    taken = {one for (ids,) in await tx.run(_BORROWED, worker=tx.worker) for one in json.loads(ids)}
    free = await rows.load_links(tx, {each.id for each in wanted} - taken)
    ours = {each.id for each in free if is_unscored(each.link)}
    await tx.run(_BORROW, worker=tx.worker, scoring=json.dumps(list(ours)))
    return [each for each in wanted if each.id in ours]


async def _give_back(tx: Transaction, scored: Mapping[int, object]) -> list[StoredLink]:
    """End this worker's loan, and return those of the scored links that are still queued."""
    await tx.lock_frontier()
    if tx.shared:
        await tx.run(_BORROW, worker=tx.worker, scoring="[]")
    return [each for each in await rows.load_links(tx, scored) if each.stage == Stage.QUEUED]
