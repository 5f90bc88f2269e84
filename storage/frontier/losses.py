"""The URLs that a crawl could not read, counted by host and cause to explain how it ended."""

import json
from collections.abc import Mapping
from dataclasses import asdict

from sqlalchemy import func, select

from policies.passages.scores import LIKELY_ANSWER
from policies.politeness import obstacles
from policies.politeness.obstacles import Kind, Loss, Obstacle
from policies.reasons import Code, Reason
from storage.db.database import Transaction
from storage.db.statements import Statement, at_stage, now, one_of, param, params, unindexed_stage
from storage.frontier.rows import reason_values
from storage.schema import REASON, Stage, crawl, history, hosts, pages, passages, questions, urls

_NOTABLE_WAIT_SECONDS = 60.0

_SET_ASIDE = [
    Statement(
        select(hosts.c.origin, urls.c.reason_code, urls.c.reason, func.count())
        .join_from(urls, hosts, hosts.c.id == urls.c.host_id)
        .where(at_stage(stage), urls.c.reason.is_not(None), urls.c.kind == "", hosts.c.answered)
        .group_by(hosts.c.origin, urls.c.reason_code, urls.c.reason)
    )
    for stage in (Stage.READ, Stage.FAILED, Stage.SKIPPED)
]
_queued = select(func.count()).where(urls.c.host_id == hosts.c.id, at_stage(Stage.QUEUED)).scalar_subquery()
_is_waited_for = hosts.c.priority.is_not(None)
_is_ready_soon = hosts.c.ready_at < now() + _NOTABLE_WAIT_SECONDS
_ANY_READY = Statement(select(select(hosts.c.id).where(_is_waited_for, _is_ready_soon).exists()))
_WAITING = Statement(
    select(hosts.c.origin, hosts.c.crawl_delay, hosts.c.ready_at - now(), _queued).where(_is_waited_for)
)
_FINDINGS = Statement(
    select(
        select(func.count()).select_from(pages).scalar_subquery(),
        select(func.min(questions.c.best_score)).scalar_subquery(),
    )
)
_ANY_FAILED = Statement(
    select(select(urls.c.id).where(at_stage(Stage.FAILED), urls.c.reason_code == param("code")).exists())
)
_SAVE = Statement(crawl.update().values(params("stop_obstacle")))
_LOAD = Statement(select(crawl.c.stop_obstacle))
_FAIL = Statement(
    urls.update()
    .where(urls.c.id == param("url_id"), unindexed_stage > Stage.FETCHING.value)
    .values(stage=Stage.FAILED.value, **params(*REASON))
)
_of_pages = one_of(pages.c.url_id, param("ids"))
_NOT_GONE = Statement(
    pages.update().where(_of_pages, pages.c.change == "gone").values(gone=False, change="due")
)
_FORGET_PAGES = Statement(
    pages.delete().where(
        _of_pages,
        *(
            ~select(table.c.id).where(table.c.url_id == pages.c.url_id).exists()
            for table in (passages, history)
        ),
    )
)


async def any_failed(tx: Transaction, code: Code) -> bool:
    """Tell whether a URL has failed for this kind of reason."""
    return bool((await tx.one(_ANY_FAILED, code=code.value))[0])


async def fail_after_all(tx: Transaction, reasons: Mapping[int, Reason], *, forget: bool = True) -> None:
    """Mark settled URLs as failed, each with its reason, so that a later run asks for them again.

    With `forget`, a page that never had a passage no longer counts as read.
    """
    await tx.each(_FAIL, ({"url_id": url_id} | reason_values(reason) for url_id, reason in reasons.items()))
    await tx.run(_NOT_GONE, ids=list(reasons))
    if forget:
        await tx.run(_FORGET_PAGES, ids=list(reasons))


async def record_obstacle(
    tx: Transaction, advice: Mapping[Kind, str], *, out_of_time: bool
) -> Obstacle | None:
    """Find and store what most kept the crawl from the answer."""
    losses = []
    for statement in _SET_ASIDE:
        for origin, code, text, count in await tx.run(statement):
            if kind := obstacles.KINDS.get(code):
                losses.append(Loss(kind, origin, text, count))
    if out_of_time and not (await tx.one(_ANY_READY))[0]:
        for origin, crawl_delay, wait_seconds, count in await tx.run(_WAITING):
            losses.append(Loss("delay", origin, obstacles.wait_asked_for(crawl_delay, wait_seconds), count))
    pages_read, weakest_answer = await tx.one(_FINDINGS)
    obstacle = obstacles.main_obstacle(losses, pages_read, advice, has_answer=weakest_answer >= LIKELY_ANSWER)
    await tx.run(_SAVE, stop_obstacle=obstacle and json.dumps(asdict(obstacle)))
    return obstacle


async def last_obstacle(tx: Transaction) -> Obstacle | None:
    """Read the obstacle of the last run that came to its own end."""
    (stored,) = await tx.one(_LOAD)
    return Obstacle(**json.loads(stored)) if stored else None
