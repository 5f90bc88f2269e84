"""Changing a crawl between runs: its settings, questions and seeds, and what it is to read again."""

import heapq
import json
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, literal_column, select

from policies.dates.evidence import Dated
from policies.ranking.candidate import Candidate, Tier
from policies.ranking.features import QuestionStats
from policies.ranking.freshness import last_updated, within
from policies.text.credentials import redact
from storage.db.backends import Row
from storage.db.database import Transaction
from storage.db.statements import Statement, at_stage, inserting, one_of, param, params, unindexed_stage
from storage.frontier import rows
from storage.frontier.batch import FrontierBatch, FrontierPolicy
from storage.frontier.enqueue import merge
from storage.frontier.outcomes import Report
from storage.frontier.rows import LINK_COLUMNS, StoredLink
from storage.schema import Stage, crawl, hosts, pages, passages, questions, urls

_BATCH = 2000


class CrawlState(NamedTuple):
    """What a crawl was set up to do."""

    questions: list[str]
    settings: dict[str, Any]
    revision: int
    pages: int
    seconds: float
    refreshing: bool
    searches: list[list[str]]
    has_read: bool
    has_urls: bool


def _batches_of(*columns: Any, where: ColumnElement[bool]) -> Statement:
    query = select(*LINK_COLUMNS, *columns).where(where, urls.c.id > param("after"))
    return Statement(query.order_by(urls.c.id).limit(_BATCH))


_STATE = Statement(
    select(
        *(
            crawl.c[name]
            for name in ("settings", "revision", "pages", "seconds", "refresh_max_pages", "searches")
        ),
        select(pages.c.url_id).exists(),
        select(urls.c.id).exists(),
    )
)
_QUESTIONS = Statement(select(questions.c.text).order_by(questions.c.id))
_FOUND = inserting(crawl, ["id", "settings"])
_AMEND = Statement(crawl.update().values(settings=param("settings"), revision=crawl.c.revision + 1))
_SEARCHES = Statement(select(crawl.c.searches))
_NOTE_SEARCHES = Statement(crawl.update().values(params("searches")))
_SET_REFRESH = Statement(
    crawl.update().values(**params("refresh_max_pages"), refresh_pages=0, revision=crawl.c.revision + 1)
)
_RENEW_PATIENCE = Statement(
    questions.update().where(questions.c.pages_since_answer.is_not(None)).values(pages_since_answer=0)
)
_REOPEN_HOSTS = Statement(
    hosts.update().where(hosts.c.closed.is_not(None)).values(closed=None, failures=0, ready_at=0)
)
_REOPEN_SOME_HOSTS = Statement(
    hosts.update().where(hosts.c.closed.like(param("pattern"))).values(closed=None, failures=0)
)
_had_answered = hosts.c.closed.is_not(None) & hosts.c.answered
_REOPEN_ANSWERED = Statement(hosts.update().where(_had_answered).values(closed=None, failures=0))
_CLOSED_WITH_HOST = Statement(
    select(urls.c.id)
    .join_from(urls, hosts, hosts.c.id == urls.c.host_id)
    .where(at_stage(Stage.FAILED), _had_answered, hosts.c.closed.endswith(urls.c.reason))
)
_MARK_DUE = Statement(pages.update().values(change="due"))
_COUNT_REFRESH = Statement(crawl.update().values(refreshes=crawl.c.refreshes + 1))
# Such pages may have been first read in an outage, and a notice's date is later than the real page's.
_shared_texts = select(pages.c.text_hash).group_by(pages.c.text_hash).having(func.count() > 1).correlate(None)
_DISTRUST_COPIES = Statement(
    pages.update().where(pages.c.text_hash.in_(_shared_texts)).values(last_modified=None)
)
_COUNT_DUE = Statement(
    select(func.count()).where(
        pages.c.url_id == urls.c.id, pages.c.change == "due", unindexed_stage == Stage.QUEUED.value
    )
)
_GIVE_BACK = Statement(urls.update().where(one_of(urls.c.id, param("ids"))).values(stage=Stage.READ.value))
_has_page = pages.c.url_id == urls.c.id
_OPEN = _batches_of(
    where=(unindexed_stage == Stage.QUEUED.value) | (unindexed_stage == Stage.OUT_OF_SCOPE.value)
)
_FAILED = _batches_of(where=at_stage(Stage.FAILED))
_SET_ASIDE = _batches_of(
    where=(at_stage(Stage.FAILED) | at_stage(Stage.OUT_OF_SCOPE)) & urls.c.reason.like(param("pattern"))
)
_SEEDS = _batches_of(where=(urls.c.tier >= Tier.SEED.value) & urls.c.parent_id.is_(None))
_is_read_index = (urls.c.kind != literal_column("''")) & (unindexed_stage == Stage.READ.value)
_COUNT_INDEXES = Statement(select(func.count()).where(_is_read_index, urls.c.kind == param("kind")))
_PARENTS_OF_KINDS = Statement(
    select(urls.c.parent_id).where(_is_read_index, one_of(urls.c.kind, param("kinds")))
)
_WITH_PAGES = _batches_of(where=_has_page & (unindexed_stage != Stage.FETCHING.value))
_IN_REFRESH = _batches_of(
    select(pages.c.url_id).where(_has_page).exists(),
    where=(unindexed_stage == Stage.QUEUED.value)
    & urls.c.tier.between(Tier.FOUND_BY_REFRESH.value, Tier.REREAD.value),
)
_a_passage = select(passages.c.text).where(passages.c.url_id == urls.c.id).limit(1).scalar_subquery()
_NOT_SEARCHED = _batches_of(
    pages.c.title,
    _a_passage,
    pages.c.published,
    pages.c.modified,
    where=_has_page & at_stage(Stage.READ) & (pages.c.questions < param("questions")),
)


async def load_state(tx: Transaction) -> CrawlState | None:
    """None for a database in which no crawl has begun."""
    found = await tx.run(_STATE)
    if not found:
        return None
    settings, revision, spent, seconds, refresh_max, searches, has_read, has_urls = found[0]
    asked = [redact(text) for (text,) in await tx.run(_QUESTIONS)]  # 0.1.0 stored their tokens
    return CrawlState(
        asked,
        json.loads(settings),
        revision,
        spent,
        seconds,
        refresh_max is not None,
        json.loads(searches),
        has_read,
        has_urls,
    )


async def save_state(tx: Transaction, asked: Sequence[str], settings: dict[str, Any]) -> None:
    """Begin a crawl, or change its settings and add the questions that are new."""
    inquiries = await rows.load_inquiries(tx)
    if inquiries:
        await tx.run(_AMEND, settings=json.dumps(settings))
    else:
        await tx.run(_FOUND, id=1, settings=json.dumps(settings))
    await rows.save_inquiries(tx, inquiries + [QuestionStats(text) for text in asked[len(inquiries) :]])


async def add_links(tx: Transaction, rules: FrontierPolicy, links: Sequence[Candidate]) -> int:
    """Queue seeds or search results, and say how many of them are new."""
    added = 0
    for first in range(0, len(links), _BATCH):
        draft = FrontierBatch(tx, rules)
        added += await merge(draft, [Report(links[first : first + _BATCH])])
        await draft.finish()
    return added


async def add_search_results(
    tx: Transaction, rules: FrontierPolicy, engine: str, question: str, links: Sequence[Candidate]
) -> None:
    await tx.lock_frontier()
    done = json.loads((await tx.one(_SEARCHES))[0])
    if [engine, question] not in done:
        await add_links(tx, rules, links)
        await tx.run(_NOTE_SEARCHES, searches=json.dumps([*done, [engine, question]]))


async def renew_patience(tx: Transaction) -> None:
    await tx.run(_RENEW_PATIENCE)


async def rescore_queue(tx: Transaction, rules: FrontierPolicy, new_questions: int = 0) -> None:
    """Apply changed settings to every waiting URL, after counting the terms of the last `new_questions`."""
    first_new = len(inquiries := await rows.load_inquiries(tx)) - new_questions
    if new_questions:
        counted = [QuestionStats(inquiry.text) for inquiry in inquiries]
        async for batch in _batches(tx, _OPEN):
            for stored in map(StoredLink.of, batch):
                rules.ranker.count(stored.link, stored.path, counted)
            if counted[0].links >= 10 * _BATCH:  # a sample tells rare terms from common ones
                break
        await rows.save_inquiries(tx, inquiries[:first_new] + counted[first_new:])

    def reconsidered(stored: StoredLink) -> Candidate:
        """The models' opinions are dropped if they were about another question than the link now serves."""
        link = stored.link
        was_shown = link.similar is not None or link.judged is not None
        return (
            _unjudged(link)
            if was_shown and rules.ranker.best_question(link, stored.path) >= first_new
            else link
        )

    await _amend_all(tx, rules, _OPEN, reconsidered, reopen=False)


async def retry_failed(tx: Transaction, rules: FrontierPolicy) -> int:
    await tx.run(_REOPEN_HOSTS)
    return await _amend_all(tx, rules, _FAILED, lambda stored: stored.link._replace(attempts=0, hops=0))


async def take_up_again(tx: Transaction, rules: FrontierPolicy, reason: str) -> int:
    """Queue the URLs, and reopen the hosts, that were set aside with a reason that begins so."""
    await tx.run(_REOPEN_SOME_HOSTS, pattern=f"{reason}%")
    return await _amend_all(
        tx, rules, _SET_ASIDE, lambda stored: stored.link._replace(attempts=0), pattern=f"{reason}%"
    )


async def reopen_hosts_that_answered(tx: Transaction, rules: FrontierPolicy) -> int:
    """Reopen each host that was given up although it had answered, and queue what failed for that reason.

    URLs that were refused keep one failed attempt, so that those never asked for go first.
    """
    url_ids = [url_id for (url_id,) in await tx.run(_CLOSED_WITH_HOST)]
    await tx.run(_REOPEN_ANSWERED)
    for first in range(0, len(url_ids), _BATCH):
        links = await rows.load_links(tx, url_ids[first : first + _BATCH])
        draft = FrontierBatch(tx, rules)
        await draft.amend(
            ((each, each.link._replace(attempts=min(each.link.attempts, 1))) for each in links), reopen=True
        )
        await draft.finish()
    return len(url_ids)


async def reset_attempts(tx: Transaction, rules: FrontierPolicy, url_ids: Collection[int]) -> None:
    """Give queued URLs their rank back. They keep one failed attempt, so that another counts as theirs."""
    await tx.lock_frontier()
    links = await rows.load_links(tx, url_ids)
    draft = FrontierBatch(tx, rules)
    await draft.amend((each, each.link._replace(attempts=1)) for each in links if each.stage == Stage.QUEUED)
    await draft.finish()


async def seeds(tx: Transaction) -> list[str]:
    """The URLs that the user named, without those that they redirect to."""
    return [StoredLink.of(row).link.url async for batch in _batches(tx, _SEEDS) for row in batch]


async def count_indexes(tx: Transaction, kind: str) -> int:
    return int((await tx.one(_COUNT_INDEXES, kind=kind))[0])


async def queue_promising_pages(
    tx: Transaction,
    rules: FrontierPolicy,
    limit: int,
    index_kinds: Collection[str],
    endpoint_kinds: Collection[str],
) -> int:
    """Queue again the best `limit` pages that were not searched for every question, and say how many.

    Their text is not stored, so they are judged by their titles, their links' words and their passages.
    An index of `index_kinds` goes first, and so does a page that showed a search of `endpoint_kinds`.
    """
    ranker, wanted = rules.ranker, rules.ranker.preferences
    ranker.update(inquiries := await rows.load_inquiries(tx))
    gateways = {url_id for (url_id,) in await tx.run(_PARENTS_OF_KINDS, kinds=list(endpoint_kinds))}
    best: list[tuple[float, int, str]] = []
    async for batch in _batches(tx, _NOT_SEARCHED, questions=len(inquiries)):
        for row in batch:
            stored, (title, passage, *dates) = StoredLink.of(row), row[len(LINK_COLUMNS) :]
            updated = last_updated(*(value and Dated(value, "", "medium") for value in dates))
            if stored.link.kind in index_kinds or (stored.id in gateways and not stored.link.kind):
                best.append((1.0, -stored.id, title))
            elif not stored.link.kind and within(updated, wanted.since, wanted.until) is not False:
                described = stored.link._replace(label=f"{title} {stored.link.label}", context=passage or "")
                best.append((ranker.relevances(described, stored.path)[-1], -stored.id, title))
        best = heapq.nlargest(limit, best)
    titles = {-negated_id: title for _, negated_id, title in best}
    draft = FrontierBatch(tx, rules)
    await draft.amend(
        (
            (each, _unjudged(_unasked(each.link))._replace(label=titles[each.id] or each.link.label))
            for each in await rows.load_links(tx, titles)
        ),
        reopen=True,
    )
    await draft.finish()
    return len(titles)


async def begin_refresh(tx: Transaction, rules: FrontierPolicy, max_pages: int | None, new_pages: int) -> int:
    """Queue every stored page, or go on with an unfinished refresh. Return how many pages are due."""
    current = await load_state(tx)
    if current and not current.refreshing:
        await tx.run(_REOPEN_HOSTS)
        await tx.run(_COUNT_REFRESH)
        await tx.run(_DISTRUST_COPIES)
        await tx.run(_MARK_DUE)
        await _amend_all(
            tx,
            rules,
            _WITH_PAGES,
            lambda stored: stored.link._replace(tier=max(stored.link.tier, Tier.REREAD), attempts=0, hops=0),
        )
    due: int = (await tx.one(_COUNT_DUE))[0]
    await tx.run(_SET_REFRESH, refresh_max_pages=due + new_pages if max_pages is None else max_pages)
    return due


async def end_refresh(tx: Transaction, rules: FrontierPolicy, *, abandon: bool = False) -> None:
    """Return to the crawl proper, unless pages are still due and the refresh is not abandoned."""
    await tx.lock_frontier()
    if not abandon and (await tx.one(_COUNT_DUE))[0]:
        return
    async for batch in _batches(tx, _IN_REFRESH):
        draft = FrontierBatch(tx, rules)
        await draft.amend((each, _unasked(each.link)) for each in map(StoredLink.of, batch))
        locked = await draft.save()
        await tx.run(_GIVE_BACK, ids=[row[0] for row in batch if row[-1]])
        await rows.rank_hosts(tx, locked)
    await tx.run(_SET_REFRESH, refresh_max_pages=None)


def _unjudged(link: Candidate) -> Candidate:
    return link._replace(similar=None, judged=None)


def _unasked(link: Candidate) -> Candidate:
    return link if link.tier >= Tier.SEED else link._replace(tier=Tier.FOUND)


async def _amend_all(
    tx: Transaction,
    rules: FrontierPolicy,
    selection: Statement,
    change: Callable[[StoredLink], Candidate],
    *,
    reopen: bool = True,
    **params: Any,
) -> int:
    count = 0
    async for batch in _batches(tx, selection, **params):
        draft = FrontierBatch(tx, rules)
        await draft.amend(((each, change(each)) for each in map(StoredLink.of, batch)), reopen=reopen)
        await draft.finish()
        count += len(batch)
    return count


async def _batches(tx: Transaction, selection: Statement, **params: Any) -> AsyncIterator[list[Row]]:
    after = 0
    while batch := await tx.run(selection, after=after, **params):
        yield batch
        after = batch[-1][0]
