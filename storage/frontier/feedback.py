"""What a visit teaches about hosts, groups of links and words, and which links are scored again for it.

Scores drift as statistics change. Each step here scores a bounded number of links again, where it
matters, so that the cost of a visit does not grow with the frontier.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import select

from policies import urls as url_policy
from policies.ranking import relevance
from policies.ranking.candidate import Candidate, Mark
from policies.ranking.stats import revelation
from policies.urls import paths, translations, traps
from storage.db.database import Transaction
from storage.db.statements import Statement, at_stage, param
from storage.frontier import rows
from storage.frontier.batch import Entry, FrontierBatch, FrontierPolicy, group_hash, group_key, shape_key
from storage.frontier.outcomes import Report
from storage.frontier.rows import LINK_COLUMNS, Host, StoredLink
from storage.schema import Stage, hosts, urls

_FORMATIVE_VISITS = 40  # of one host, during which statistics move enough to rescore after each
_REVIEW_EVERY_VISITS = 16
_HOST_REVIEW_LINKS = 100
_GROUP_REVIEW_LINKS, _FAILING_GROUP_REVIEW_LINKS = 150, 1000
_GROUP_REVIEW_VISITS = {2, *(4**power for power in range(12))}
_TRAP_REVIEW_LINKS = 5000
_STEERED_HOSTS, _STEERED_LINKS = 8, 500

_heads = hosts.alias("heads")
_BEST_OF_HOST = Statement(
    select(*LINK_COLUMNS)
    .join_from(_heads, urls, rows.best_of_each(_heads, _HOST_REVIEW_LINKS))
    .where(_heads.c.id == param("host"))
)
_leading = rows.leading_hosts(_STEERED_HOSTS)
_BEST_OF_CRAWL = Statement(
    select(*LINK_COLUMNS).join_from(_leading, urls, rows.best_of_each(_leading, _STEERED_LINKS))
)
_GROUP = Statement(
    select(*LINK_COLUMNS)
    .where(urls.c.group_hash == param("group"), at_stage(Stage.QUEUED))
    .limit(param("limit"))
)
_RANGE = Statement(
    select(*LINK_COLUMNS)
    .where(urls.c.key.between(param("first"), param("last")))
    .order_by(urls.c.key)
    .limit(_TRAP_REVIEW_LINKS)
)


@dataclass(slots=True)
class Findings:
    """What the links of one page added to the frontier."""

    new: list[Entry] = field(default_factory=list)  # URLs that the crawl had never heard of
    next_pages: list[Entry] = field(default_factory=list)
    titles: float = 0.0  # how many of the site's pages it was the first to describe

    def add(self, entry: Entry, seen: Candidate, informativeness: float) -> None:
        if seen.marks & Mark.NEXT_PAGE:
            self.next_pages.append(entry)
        elif not seen.marks & Mark.EXTERNAL:
            self.titles += max(informativeness, 0.0)


def learn_habits(host: Host, report: Report) -> None:
    """Note a host's redirects, session ids and languages, before the report's links are looked up."""
    habits = host.habits
    if report.redirected:
        habits.note_redirect(host.origin, report.path, report.links[0].url)
    elif report.visited:
        own = [link for link in report.links if link.url.startswith(f"{host.origin}/") and not link.kind]
        habits.note_links(report.path, [link.url for link in own], is_copy=report.duplicate)
        habits.note_language(report.language)
        if not report.failed:
            habits.note_page(host.origin, report.path)
        for link in own:
            if link.language and link.language == translations.code_in(url_policy.key(link.url).path):
                habits.note_language(link.language)


async def learn(
    batch: FrontierBatch, visited: StoredLink, twin: StoredLink | None, report: Report, found: Findings
) -> None:
    """Count a visit, and rescore what it bears on. `twin` is the other spelling of its URL, if known."""
    host, link = batch.hosts[visited.host_id], visited.link
    key = group_key(host.id, link, visited.path)
    group, revealed = batch.stats_to_change(key), revelation(found.titles)
    if link.kind:
        if not any(each.kind for each in report.links):  # a list of sitemaps says nothing of what they hold
            group.note_visit(gain=0.0, revealed=revealed, loss=report.failed, wall=report.wall)
            await _review_group(batch, key)
        return

    gains = [
        max((score for asked, score in report.scores if asked == question_id), default=0.0)
        for question_id in range(len(batch.question_stats))
    ]
    if not (host.stats.prior or report.failed):
        host.stats.prior = batch.policy.ranker.host_prior(link, visited.path)
    batch.policy.ranker.count_visit(batch.question_stats, link, visited.path, gains)
    for stats in (host.stats, group):
        stats.note_visit(gain=max(gains), revealed=revealed, loss=report.loss, wall=report.wall)
    for entry in found.next_pages:
        continues = 0.0 if report.loss else entry.link.continues
        entry.link = entry.link._replace(listed=revealed, continues=continues)
    if twin and twin.stage == Stage.QUEUED and not report.failed:
        await _mark_copy(batch, twin)
    if link.marks & Mark.PREDICTED and report.loss and link.parent_id:
        await withdraw_prediction(batch, link.parent_id)
    await _watch_for_trap(batch, visited, report.duplicate, found.new)
    await _review_group(batch, key)
    if host.stats.visits <= _FORMATIVE_VISITS or host.stats.visits % _REVIEW_EVERY_VISITS == 0:
        await batch.review(map(StoredLink.of, await batch.tx.run(_BEST_OF_HOST, host=host.id)))


async def steer(
    tx: Transaction, policy: FrontierPolicy, question_id: int, queries: Sequence[str], source: str
) -> None:
    """Replace the further queries that `source` gave for a question, and score the best links again."""
    await tx.lock_frontier()
    batch = FrontierBatch(tx, policy)
    await batch.load_questions()
    await set_queries(batch, question_id, queries, source)
    await batch.finish()


async def set_queries(batch: FrontierBatch, question_id: int, queries: Sequence[str], source: str) -> None:
    """Do the work of `steer` within a batch whose question statistics are loaded."""
    question, queries = batch.question_stats[question_id], list(queries[: relevance.MAX_QUERIES])
    if question.queries.get(source, []) == queries:
        return
    question.queries[source] = queries
    await batch.review(map(StoredLink.of, await batch.tx.run(_BEST_OF_CRAWL)))
    for entry in batch.entries.values():
        if entry.link.similarity is not None:
            entry.link = entry.link.marked(Mark.STALE)


async def _mark_copy(batch: FrontierBatch, twin: StoredLink) -> None:
    await batch.review([twin])
    if entry := batch.entries.get(twin.key):
        entry.link = entry.link.marked(Mark.COPY)


async def withdraw_prediction(batch: FrontierBatch, url_id: int) -> None:
    """Queue again a URL whose expected redirect led nowhere, so that it is asked for as it was written."""
    for original in await rows.load_links(batch.tx, [url_id]):
        if original.stage == Stage.MOVED:
            await batch.amend([(original, original.link._replace(hops=1))], reopen=True)  # hops bar a guess


async def _review_group(batch: FrontierBatch, key: str) -> None:
    """Score a group's links again after its first visits, and then ever more seldom."""
    group = batch.stats(key)
    if group.visits in _GROUP_REVIEW_VISITS:
        limit = _FAILING_GROUP_REVIEW_LINKS if 2 * group.losses >= group.visits else _GROUP_REVIEW_LINKS
        await batch.review(map(StoredLink.of, await batch.tx.run(_GROUP, group=group_hash(key), limit=limit)))


async def _watch_for_trap(
    batch: FrontierBatch, visited: StoredLink, is_duplicate: bool, new_links: list[Entry]
) -> None:
    """Count a run of duplicates that lead to nothing else, and rescore their shape when it is given up."""
    key = shape_key(visited.host_id, visited.path)
    if key is None:
        return

    def leads_elsewhere(entry: Entry) -> bool:
        other = shape_key(entry.host.id, entry.path)
        return other is None or (other != key and not batch.stats(other).duplicates_in_a_row)

    shape = batch.stats_to_change(key)
    was_endless = traps.is_endless(visited.path, shape.duplicates_in_a_row)
    is_barren = is_duplicate and not any(map(leads_elsewhere, new_links))
    shape.duplicates_in_a_row = shape.duplicates_in_a_row + 1 if is_barren else 0
    if traps.is_endless(visited.path, shape.duplicates_in_a_row) != was_endless:
        prefix = f"{visited.host_id}{paths.fixed_start(visited.path)}"
        await batch.review(map(StoredLink.of, await batch.tx.run(_RANGE, first=prefix, last=prefix + "\x7f")))
