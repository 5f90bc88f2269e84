"""Putting known URLs back in the queue, and scoring the queue again."""

import heapq
from collections.abc import Callable, Collection, Iterable
from typing import Any

from sqlalchemy import func, select

from policies import reasons
from policies.ranking import revisits
from policies.ranking.candidate import Candidate, Mark, Tier
from policies.ranking.relevance import QuestionStats
from policies.reasons import Code
from storage.db.database import Transaction
from storage.db.statements import Statement, at_stage, one_of, param, unindexed_stage
from storage.frontier import question_stats, rows
from storage.frontier.batch import FrontierBatch, FrontierPolicy
from storage.frontier.rows import LINK_COLUMNS, StoredLink, batches, batches_of
from storage.schema import Stage, hosts, pages, passages, urls

_SAMPLED_LINKS = 20_000  # enough to tell a new question's rare terms from its common ones

_reopen = hosts.update().where(hosts.c.reason.is_not(None)).values(reason=None, reason_code=None, failures=0)
_REOPEN_ALL = Statement(_reopen.values(ready_at=0))
_REOPEN_SOME = Statement(
    _reopen.where(hosts.c.answered | one_of(hosts.c.reason_code, param("codes"))).returning(hosts.c.id)
)
_WAITING = batches_of(
    where=(unindexed_stage == Stage.QUEUED.value) | (unindexed_stage == Stage.OUT_OF_SCOPE.value)
)
_FAILED = batches_of(where=at_stage(Stage.FAILED))
_has_code = one_of(urls.c.reason_code, param("codes"))
_FAILED_WITH_HOST = batches_of(
    where=at_stage(Stage.FAILED) & _has_code & one_of(urls.c.host_id, param("ids"))
)
_SET_ASIDE = batches_of(where=(at_stage(Stage.FAILED) | at_stage(Stage.OUT_OF_SCOPE)) & _has_code)
_PARENTS_OF_KINDS = Statement(
    select(urls.c.parent_id).where(rows.IS_READ_INDEX, one_of(urls.c.kind, param("kinds")))
)
_a_passage = select(passages.c.text).where(passages.c.url_id == urls.c.id).limit(1).scalar_subquery()
_NOT_SEARCHED = batches_of(
    pages.c.title,
    func.coalesce(_a_passage, ""),
    pages.c.published,
    pages.c.modified,
    where=(pages.c.url_id == urls.c.id) & at_stage(Stage.READ) & (pages.c.questions < param("questions")),
)


async def rescore(tx: Transaction, policy: FrontierPolicy, new_questions: int = 0) -> None:
    """Apply changed settings to every waiting URL, after counting the terms of the last `new_questions`."""
    first_new = len(known := await question_stats.load(tx)) - new_questions
    if new_questions:
        counted = [QuestionStats(question.text) for question in known]
        async for found in batches(tx, _WAITING):
            for stored in map(StoredLink.of, found):
                policy.ranker.count_link(counted, stored.link, stored.path)
            if counted[0].links >= _SAMPLED_LINKS:
                break
        await question_stats.save(tx, known[:first_new] + counted[first_new:])

    def reconsidered(stored: StoredLink) -> Candidate:
        """Have the models see a link again if there is a new question."""
        link = stored.link
        was_scored = link.similarity is not None or link.reranker is not None
        return link._replace(reranker=None).marked(Mark.STALE) if was_scored and new_questions else link

    await amend_all(tx, policy, _WAITING, reconsidered, reopen=False)


async def all_failed(tx: Transaction, policy: FrontierPolicy) -> int:
    """Reopen every host, queue every failed URL, and return how many there were."""
    await reopen_hosts(tx)
    return await amend_all(tx, policy, _FAILED, lambda stored: stored.link._replace(attempts=0, hops=0))


async def transient_failures(tx: Transaction, policy: FrontierPolicy) -> int:
    """Queue the URLs whose trouble may have passed, reopen their hosts, and return how many URLs.

    One that failed along with its host keeps one attempt, so that those never asked for go first.
    """
    reopened = [host_id for (host_id,) in await tx.run(_REOPEN_SOME, codes=list(reasons.TRANSIENT))]
    count = await amend_all(
        tx,
        policy,
        _FAILED_WITH_HOST,
        lambda stored: stored.link._replace(attempts=min(stored.link.attempts, 1)),
        ids=reopened,
        codes=list(reasons.OF_A_HOST),
    )
    return count + await by_reason(tx, policy, *reasons.TRANSIENT)


async def by_reason(tx: Transaction, policy: FrontierPolicy, *codes: Code) -> int:
    """Queue the URLs that were set aside with one of the codes, and return how many."""
    return await amend_all(
        tx, policy, _SET_ASIDE, lambda stored: stored.link._replace(attempts=0), codes=codes
    )


async def reopen_hosts(tx: Transaction) -> None:
    """Let every host that was given up be asked again at once."""
    await tx.run(_REOPEN_ALL)


async def reset_attempts(tx: Transaction, policy: FrontierPolicy, url_ids: Collection[int]) -> None:
    """Give queued URLs their rank back. They keep one failed attempt, so that another counts as theirs."""
    await tx.lock_frontier()
    queued = (each for each in await rows.load_links(tx, url_ids) if each.stage == Stage.QUEUED)
    await amend(tx, policy, ((each, each.link._replace(attempts=1)) for each in queued), reopen=False)


async def promising_pages(
    tx: Transaction,
    policy: FrontierPolicy,
    limit: int,
    index_kinds: Collection[str],
    endpoint_kinds: Collection[str],
) -> int:
    """Queue again the best `limit` pages that were not searched for every question, and return how many.

    An index of `index_kinds` goes first, and so does a page that showed a search of `endpoint_kinds`.
    """
    policy.ranker.update(known := await question_stats.load(tx))
    gateways = {url_id for (url_id,) in await tx.run(_PARENTS_OF_KINDS, kinds=list(endpoint_kinds))}
    best: list[tuple[float, int, str]] = []
    async for found in batches(tx, _NOT_SEARCHED, questions=len(known)):
        for row in found:
            stored, facts = StoredLink.of(row), row[len(LINK_COLUMNS) :]
            if stored.link.kind in index_kinds or (stored.id in gateways and not stored.link.kind):
                best.append((1.0, -stored.id, facts[0]))
            elif not stored.link.kind:
                priority = revisits.priority(policy.ranker, stored.link, stored.path, *facts)
                best += [] if priority is None else [(priority, -stored.id, facts[0])]
        best = heapq.nlargest(limit, best)
    titles = {-negated_id: title for _, negated_id, title in best}
    changes = (
        (each, _unscored(unrequested(each.link))._replace(label=titles[each.id] or each.link.label))
        for each in await rows.load_links(tx, titles)
    )
    await amend(tx, policy, changes, reopen=True)
    return len(titles)


def unrequested(link: Candidate) -> Candidate:
    """Take back the precedence that a refresh gave a link."""
    return link if link.tier >= Tier.SEED else link._replace(tier=Tier.FOUND)


async def amend(
    tx: Transaction, policy: FrontierPolicy, changes: Iterable[tuple[StoredLink, Candidate]], *, reopen: bool
) -> None:
    """Store new evidence about links and score them again. With `reopen`, queue them whatever their stage."""
    batch = FrontierBatch(tx, policy)
    await batch.amend(changes, reopen=reopen)
    await batch.finish()


async def amend_all(
    tx: Transaction,
    policy: FrontierPolicy,
    query: Statement,
    change: Callable[[StoredLink], Candidate],
    *,
    reopen: bool = True,
    **params: Any,
) -> int:
    """`amend` every link that a query finds, and return how many it found."""
    count = 0
    async for found in batches(tx, query, **params):
        await amend(tx, policy, ((each, change(each)) for each in map(StoredLink.of, found)), reopen=reopen)
        count += len(found)
    return count


def _unscored(link: Candidate) -> Candidate:
    return link._replace(similarity=None, reranker=None)
