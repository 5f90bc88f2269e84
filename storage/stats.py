"""A crawl in figures: what it has spent, found and skipped."""

from sqlalchemy import func, select

from storage.db.backends import Row
from storage.db.database import Transaction
from storage.db.statements import Statement, at_stage, one_of
from storage.frontier.inspection import STATES
from storage.records import State, Visit
from storage.schema import Stage, crawl, hosts, pages, passages, services, urls

_LEDGER = Statement(
    select(*(crawl.c[name] for name in ("pages", "tokens", "seconds", "stop_reason", "stop_detail")))
)
_COUNT_URLS = Statement(select(func.coalesce(func.sum(hosts.c.links), 0)))
_COUNT_STAGE = {stage: Statement(select(func.count()).where(at_stage(stage))) for stage in Stage if stage}
_COUNT_PASSAGES = Statement(select(func.count(passages.c.cluster.distinct())))
_has_passages = select(passages.c.id).where(passages.c.url_id == pages.c.url_id).exists()
_COUNT_UNDATED = Statement(
    select(func.count()).where(pages.c.published.is_(None), pages.c.modified.is_(None), _has_passages)
)
_REASONS = {
    stage: Statement(select(urls.c.reason, func.count()).where(at_stage(stage)).group_by(urls.c.reason))
    for stage in (Stage.FAILED, Stage.SKIPPED, Stage.OUT_OF_SCOPE)
}
_SPENDING = Statement(
    select(services.c.name, services.c.tokens).where(services.c.tokens > 0).order_by(services.c.name)
)
_first_of_each_cluster = select(func.min(passages.c.id)).group_by(passages.c.cluster).correlate(None)
_NEW_BY_PAGE = Statement(
    select(passages.c.url_id, func.count())
    .where(one_of(passages.c.id, _first_of_each_cluster.scalar_subquery()))
    .group_by(passages.c.url_id)
)
_on_page = passages.c.url_id == pages.c.url_id
_VISITS = Statement(
    select(pages.c.url_id, pages.c.ordinal, pages.c.url, func.coalesce(func.max(passages.c.score), 0.0))
    .outerjoin_from(pages, passages, _on_page)
    .group_by(pages.c.url_id)
    .order_by(pages.c.ordinal)
)


async def ledger(tx: Transaction) -> Row:
    """Read the pages, tokens and seconds spent, and the reason for stopping with its detail."""
    return await tx.one(_LEDGER)


async def count_urls(tx: Transaction) -> dict[State, int]:
    """Count the known URLs in each state."""
    counts: dict[State, int] = dict.fromkeys(STATES.values(), 0)
    for stage, statement in _COUNT_STAGE.items():
        counts[STATES[stage]] += (await tx.one(statement))[0]
    counts["queued"] = int((await tx.one(_COUNT_URLS))[0]) - sum(counts.values())
    return counts


async def count_passages(tx: Transaction) -> int:
    """Count the passages, repeats once."""
    return int((await tx.one(_COUNT_PASSAGES))[0])


async def count_undated(tx: Transaction) -> int:
    """Count the pages that have passages but no date."""
    return int((await tx.one(_COUNT_UNDATED))[0])


async def reasons(tx: Transaction) -> list[tuple[State, str, int]]:
    """Count failed and skipped URLs by their reasons, commonest first."""
    found = [
        (STATES[stage], reason, count)
        for stage, statement in _REASONS.items()
        for reason, count in await tx.run(statement)
    ]
    if moved := (await tx.one(_COUNT_STAGE[Stage.MOVED]))[0]:
        found.append(("skipped", "redirects to another URL", moved))
    return sorted(found, key=lambda entry: -entry[2])


async def spending(tx: Transaction) -> dict[str, int]:
    """Read the tokens spent at each service."""
    return {row[0]: row[1] for row in await tx.run(_SPENDING)}


async def visits(tx: Transaction) -> list[Visit]:
    """List the pages in the order read, each with what it added."""
    new = {row[0]: row[1] for row in await tx.run(_NEW_BY_PAGE)}
    return [Visit(spent, url, new.get(page, 0), best) for page, spent, url, best in await tx.run(_VISITS)]
