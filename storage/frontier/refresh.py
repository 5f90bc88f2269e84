"""Beginning and ending a refresh, in which every stored page is due to be read again."""

from sqlalchemy import func, select

from policies.ranking.candidate import Candidate, Tier
from storage.db.database import Transaction
from storage.db.statements import Statement, one_of, param, params, unindexed_stage
from storage.frontier import requeue, rows
from storage.frontier.batch import FrontierBatch, FrontierPolicy
from storage.frontier.rows import StoredLink
from storage.schema import Stage, crawl, pages, urls

_has_page = pages.c.url_id == urls.c.id
_is_queued = unindexed_stage == Stage.QUEUED.value
_BEGIN = Statement(
    crawl.update()
    .where(crawl.c.refresh_max_pages.is_(None))
    .values(refreshes=crawl.c.refreshes + 1)
    .returning(crawl.c.id)
)
_SET_BUDGET = Statement(
    crawl.update().values(**params("refresh_max_pages"), refresh_pages=0, revision=crawl.c.revision + 1)
)
_MARK_DUE = Statement(pages.update().values(change="due"))
# Such pages may have been first read in an outage, and a notice's date is later than the real page's.
_shared_texts = select(pages.c.text_hash).group_by(pages.c.text_hash).having(func.count() > 1).correlate(None)
_DISTRUST_COPIES = Statement(
    pages.update().where(pages.c.text_hash.in_(_shared_texts)).values(last_modified=None)
)
_COUNT_DUE = Statement(select(func.count()).where(_has_page, pages.c.change == "due", _is_queued))
_GIVE_BACK = Statement(urls.update().where(one_of(urls.c.id, param("ids"))).values(stage=Stage.READ.value))
_WITH_PAGES = rows.batches_of(where=_has_page & (unindexed_stage != Stage.FETCHING.value))
_LEFT_OVER = rows.batches_of(
    select(pages.c.url_id).where(_has_page).exists(),
    where=_is_queued & urls.c.tier.between(Tier.FOUND_BY_REFRESH.value, Tier.REREAD.value),
)


async def begin(tx: Transaction, policy: FrontierPolicy, max_pages: int | None, new_pages: int) -> int:
    """Queue every stored page, or go on with an unfinished refresh. Return how many pages are due."""
    if await tx.run(_BEGIN):
        await requeue.reopen_hosts(tx)
        await tx.run(_DISTRUST_COPIES)
        await tx.run(_MARK_DUE)
        await requeue.amend_all(tx, policy, _WITH_PAGES, _due)
    due: int = (await tx.one(_COUNT_DUE))[0]
    await tx.run(_SET_BUDGET, refresh_max_pages=due + new_pages if max_pages is None else max_pages)
    return due


async def end(tx: Transaction, policy: FrontierPolicy, *, abandon: bool = False) -> None:
    """Return to the crawl proper, unless pages are still due and the refresh is not abandoned."""
    await tx.lock_frontier()
    if not abandon and (await tx.one(_COUNT_DUE))[0]:
        return
    async for found in rows.batches(tx, _LEFT_OVER):
        batch = FrontierBatch(tx, policy)
        await batch.amend((each, requeue.unrequested(each.link)) for each in map(StoredLink.of, found))
        await batch.save()
        await tx.run(_GIVE_BACK, ids=[row[0] for row in found if row[-1]])
        await rows.rank_hosts(tx, batch.hosts)
    await tx.run(_SET_BUDGET, refresh_max_pages=None)


def _due(stored: StoredLink) -> Candidate:
    return stored.link._replace(tier=max(stored.link.tier, Tier.REREAD), attempts=0, hops=0)
