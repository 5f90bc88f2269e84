"""What a visit teaches: which hosts, folders and words pay, and which patterns of URLs lead nowhere."""

from sqlalchemy import select

from policies import stopping
from policies.urls import paths, traps
from storage.db.statements import Statement, param
from storage.frontier import rows
from storage.frontier.batch import Entry, FrontierBatch, cluster_keys, shape_key
from storage.frontier.outcomes import Report
from storage.frontier.rows import LINK_COLUMNS, StoredLink
from storage.schema import hosts, urls

_FORMATIVE_VISITS = 40  # of one host, during which term weights move enough to rescore after each
_REVIEW_EVERY_VISITS = 16
_REVIEW_LINKS = 100
_STARVED_REVIEW_LINKS = 5000

_heads = hosts.alias("heads")
_BEST_OF_HOST = Statement(
    select(*LINK_COLUMNS)
    .join_from(_heads, urls, rows.best_of_each(_heads, _REVIEW_LINKS))
    .where(_heads.c.id == param("host"))
)
_RANGE = Statement(
    select(*LINK_COLUMNS)
    .where(urls.c.key.between(param("first"), param("last")))
    .order_by(urls.c.key)
    .limit(param("limit"))
)


async def learn(batch: FrontierBatch, visited: StoredLink, report: Report, new_links: list[Entry]) -> None:
    host = batch.hosts[visited.host_id]
    if not host.stats.visits:
        host.stats.prior = batch.policy.ranker.promise(visited.link, visited.path)
    gain = max(_note_answers(batch, visited, report))
    folders = cluster_keys(host.id, visited.path)
    for stats in (host.stats, *map(batch.stats_to_change, folders)):
        stats.visits += 1
        stats.gain += gain
        stats.losses += report.loss
        stats.walls += report.wall
    await _watch_for_trap(batch, visited, report.duplicate, new_links)

    # Parts that drift are brought up to date a bounded number of links at a time, where it matters.
    visits = host.stats.visits
    if visits <= _FORMATIVE_VISITS or visits % _REVIEW_EVERY_VISITS == 0:
        await batch.review(map(StoredLink.of, await batch.tx.run(_BEST_OF_HOST, host=host.id)))
    if gain and batch.stats(folders[-1]).visits.bit_count() == 1:
        await _review_range(batch, folders[-1], _REVIEW_LINKS)


def _note_answers(batch: FrontierBatch, visited: StoredLink, report: Report) -> list[float]:
    """Return the score of each question's best new passage."""
    gains = [
        max((found for asked, found in report.scores if asked == question_id), default=0.0)
        for question_id in range(len(batch.question_stats))
    ]
    batch.policy.ranker.tire(visited.link, visited.path, gains, batch.question_stats)
    for question, best in zip(batch.question_stats, gains, strict=True):
        if stopping.adds_to_answer(best, question.best_score):
            question.pages_since_answer = 0
        elif question.pages_since_answer is not None:
            question.pages_since_answer += 1
        question.best_score = max(question.best_score, best)
    return gains


async def _watch_for_trap(
    batch: FrontierBatch, visited: StoredLink, is_duplicate: bool, new_links: list[Entry]
) -> None:
    key = shape_key(visited.host_id, visited.path)
    if key is None:
        return

    def leads_elsewhere(entry: Entry) -> bool:
        other = shape_key(entry.host.id, entry.path)
        return other is None or (other != key and not batch.stats(other).duplicates_in_a_row)

    pattern = batch.stats_to_change(key)
    was_starved = traps.starved(visited.path, pattern.duplicates_in_a_row)
    is_barren = is_duplicate and not any(map(leads_elsewhere, new_links))
    pattern.duplicates_in_a_row = pattern.duplicates_in_a_row + 1 if is_barren else 0
    if traps.starved(visited.path, pattern.duplicates_in_a_row) != was_starved:
        prefix = f"{visited.host_id}{paths.fixed_start(visited.path)}"
        await _review_range(batch, prefix, _STARVED_REVIEW_LINKS)


async def _review_range(batch: FrontierBatch, prefix: str, limit: int) -> None:
    found = await batch.tx.run(_RANGE, first=prefix, last=prefix + "\x7f", limit=limit)
    await batch.review(map(StoredLink.of, found))
