"""The best queued links, lent to the models for their model_score."""

import json
from collections.abc import Mapping
from typing import Literal

from sqlalchemy import select

from storage.db.database import Database, Transaction
from storage.db.statements import Statement, param, params
from storage.frontier import requeue, rows
from storage.frontier.batch import FrontierPolicy
from storage.frontier.rows import StoredLink
from storage.schema import Stage, workers

ModelScore = Literal["similarity", "reranker"]  # the embedder's and the reranker's

# A worker's row names the links that it is scoring, so they are free again as soon as it is gone.
_me = workers.c.name == param("worker")
_BORROW = Statement(workers.update().where(_me).values(params("scoring")))
_BORROWED = Statement(select(workers.c.scoring).where(~_me))


class Shortlist:
    def __init__(self, database: Database, policy: FrontierPolicy) -> None:
        self._database, self._policy = database, policy

    async def lacking(self, model_score: ModelScore, limit: int) -> list[StoredLink]:
        """Those of the best `limit` links that no worker has scored or is scoring. They are now ours."""
        return await self._database.write(self._lacking, model_score, limit)

    async def record(self, model_score: ModelScore, scores: Mapping[int, float | None]) -> None:
        """Store scores by the ids of their links. None leaves a link to be asked about again."""
        await self._database.write(self._record, model_score, scores)

    async def _lacking(self, tx: Transaction, model_score: ModelScore, limit: int) -> list[StoredLink]:
        best = await rows.shortlist(tx, limit, self._policy.ranker.preferences.diversity)
        pages = (each for each, _ in best if not each.link.kind and not each.link.tier)
        wanted = [each for each in pages if getattr(each.link, model_score) is None]
        if not (wanted and tx.shared):
            return wanted
        if not await tx.lock_frontier(wait=False):
            return []
        taken = {one for (ids,) in await tx.run(_BORROWED, worker=tx.worker) for one in json.loads(ids)}
        free = await rows.load_links(tx, {each.id for each in wanted} - taken)  # others may just have ended
        ours = [each.id for each in free if getattr(each.link, model_score) is None]
        await tx.run(_BORROW, worker=tx.worker, scoring=json.dumps(ours))
        return [each for each in wanted if each.id in ours]

    async def _record(
        self, tx: Transaction, model_score: ModelScore, scores: Mapping[int, float | None]
    ) -> None:
        await tx.lock_frontier()
        if tx.shared:
            await tx.run(_BORROW, worker=tx.worker, scoring="[]")
        queued = (each for each in await rows.load_links(tx, scores) if each.stage == Stage.QUEUED)
        changes = ((each, each.link._replace(**{model_score: scores[each.id]})) for each in queued)  # type: ignore[arg-type]
        await requeue.amend(tx, self._policy, changes, reopen=False)
