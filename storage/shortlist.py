"""The best queued links, lent to the models for their opinion."""

from collections.abc import Mapping
from typing import Literal

from policies.ranking import ASKED
from storage import rows
from storage.database import Database, Transaction
from storage.drafts import Draft, Rules
from storage.rows import StoredLink
from storage.schema import Stage, urls
from storage.statements import Statement, one_of, param

Opinion = Literal["similar", "judged"]  # the embedder's and the reranker's

_ASK = {
    opinion: Statement(
        urls.update()
        .where(one_of(urls.c.id, param("ids")), urls.c[opinion].is_(None))
        .values({opinion: ASKED})
        .returning(urls.c.id)
    )
    for opinion in ("similar", "judged")
}


class Shortlist:
    def __init__(self, database: Database, rules: Rules) -> None:
        self._database, self._rules = database, rules

    async def lacking(self, opinion: Opinion, limit: int) -> list[StoredLink]:
        """Those of the best `limit` links that no worker has asked about. They are now ours to ask about."""
        return await self._database.write(self._lacking, opinion, limit)

    async def record(self, opinion: Opinion, scores: Mapping[int, float | None]) -> None:
        """Store scores by the ids of their links. None leaves a link to be asked about again."""
        await self._database.write(self._record, opinion, scores)

    async def _lacking(self, tx: Transaction, opinion: Opinion, limit: int) -> list[StoredLink]:
        best = await rows.shortlist(tx, limit, self._rules.ranker.preferences.diversity)
        pages = (each for each, _ in best if not each.link.kind and not each.link.tier)
        wanted = [each for each in pages if getattr(each.link, opinion) is None]
        if not wanted or not await tx.lock_frontier(wait=False):
            return []
        ours = {url_id for (url_id,) in await tx.run(_ASK[opinion], ids=[each.id for each in wanted])}
        return [each for each in wanted if each.id in ours]

    async def _record(self, tx: Transaction, opinion: Opinion, scores: Mapping[int, float | None]) -> None:
        await tx.lock_frontier()
        links = await rows.load_links(tx, scores)
        draft = Draft(tx, self._rules)
        await draft.amend(
            (each, each.link._replace(**{opinion: scores[each.id]}))  # type: ignore[arg-type]
            for each in links
            if each.stage == Stage.QUEUED
        )
        await draft.finish()
