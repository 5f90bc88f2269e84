"""Reads that found a page unrecognisable: held back until the run ends, then stored or called an outage."""

import json
from collections.abc import Sequence

from sqlalchemy import select

from policies.politeness import outages
from policies.politeness.outages import Rewrite
from policies.reasons import Code, Reason
from storage.corpus import saving
from storage.corpus.saving import Reading
from storage.db.database import Transaction
from storage.db.statements import Statement, inserting, now, one_of, param
from storage.frontier import losses
from storage.frontier.outcomes import Outcome
from storage.schema import Stage, crawl, pages, rewrites, urls

_NO_READING = "null"  # of a redirect
_NOTICE = Reason(Code.NOTICE, "a notice seems to stand in for the page")

_of_pages = one_of(rewrites.c.url_id, param("ids"))
_RELEASE = Statement(
    rewrites.delete().where(_of_pages).returning(*rewrites.c["url_id", "first_seen_at", "rewrite"])
)
_HOLD = inserting(rewrites, rewrites.c.keys())
_NOW = Statement(select(now()))
# A read that was not believed leaves its row, so that the next run knows the notice again.
_DISCARD = Statement(rewrites.update().where(_of_pages).values(reading=""))
_is_waiting = rewrites.c.reading != ""
_HELD = Statement(
    select(urls.c.id, rewrites.c.rewrite, now() - rewrites.c.first_seen_at, urls.c.host_id, _is_waiting)
    .join_from(rewrites, urls, urls.c.id == rewrites.c.url_id)
    .order_by(rewrites.c.url_id)
)
_READINGS = Statement(select(rewrites.c.reading).where(_of_pages))
_REFRESHING = Statement(select(crawl.c.refresh_max_pages.is_not(None)))
_WORKING_HOSTS = Statement(
    select(urls.c.host_id)
    .where(urls.c.id == pages.c.url_id, urls.c.kind == "")
    .where((pages.c.change == "unchanged") | (pages.c.change == "changed"))
    .distinct()
)
_BATCH = 200


async def hold(tx: Transaction, outcomes: Sequence[Outcome], *, refreshing: bool) -> None:
    """Keep the outcomes that have a `rewrite`, in place of whatever was held for the pages just read."""
    reread = [each for each in outcomes if each.claim.known and (each.gone or each.stage is Stage.READ)]
    if not reread:
        return
    released = await tx.run(_RELEASE, ids=[each.claim.url_id for each in reread])
    before = {url_id: (seen_at, _rewrite(text)) for url_id, seen_at, text in released}
    for each in reread:
        reading = (
            Reading.of(each, each.page, refreshing=refreshing).dumps()
            if each.rewrite and each.page
            else _NO_READING
        )
        if rewrite := each.rewrite or _as_rewrite(each):
            seen_at, earlier = before.get(each.claim.url_id, (None, None))
            is_as_before = earlier and outages.same_text(earlier.words, rewrite.words)
            await tx.run(
                _HOLD,
                url_id=each.claim.url_id,
                first_seen_at=seen_at if is_as_before else (await tx.one(_NOW))[0],
                rewrite=json.dumps(rewrite),
                reading=reading,
            )


async def settle(tx: Transaction) -> int:
    """Store the rewrites that are real, and fail the pages of the rest. Return how many failed."""
    await tx.lock_frontier()
    rows = await tx.run(_HELD)
    held = {url_id: _rewrite(text) for url_id, text, *_ in rows}
    if not held:
        return 0
    notices = outages.notices(held)
    (refreshing,) = await tx.one(_REFRESHING)  # otherwise a rewrite replaces nothing
    working = {host_id for (host_id,) in await tx.run(_WORKING_HOSTS)}
    decisions = {
        url_id: outages.is_real(
            held[url_id],
            is_shared=url_id in notices,
            host_works=host_id in working or not refreshing,
            seconds_seen=seconds,
        )
        for url_id, _, seconds, host_id, is_waiting in rows
        if is_waiting
    }
    real = [url_id for url_id, is_real in decisions.items() if is_real]
    failed = [url_id for url_id, is_real in decisions.items() if not is_real]
    for first in range(0, len(real), _BATCH):
        found = await tx.run(_READINGS, ids=real[first : first + _BATCH])
        await saving.store(tx, [Reading.loads(text) for (text,) in found if text != _NO_READING])
    await tx.run(_RELEASE, ids=real)
    await tx.run(_DISCARD, ids=failed)
    await losses.fail_after_all(tx, dict.fromkeys(failed, _NOTICE), forget=False)
    return len(failed)


def _as_rewrite(outcome: Outcome) -> Rewrite | None:
    """Describe a page that has begun to redirect, since a notice may have an address of its own."""
    known = outcome.claim.known
    if outcome.stage is not Stage.MOVED or not known or known.gone:
        return None
    return outages.redirection(outcome.links[0].url, known.text_hash)


def _rewrite(text: str) -> Rewrite:
    return Rewrite(*json.loads(text))
