"""Folding reports into the frontier: each link is pooled with what was known of its URL."""

from collections.abc import Sequence

from sqlalchemy import select

from policies import urls as url_policy
from policies.ranking.candidate import MAX_SOURCES, Candidate, Tier, pool
from policies.urls import MAX_URL_CHARS, Key
from storage.db.statements import Statement, at_stage, one_of, param, params
from storage.frontier import rows
from storage.frontier.batch import Entry, FrontierBatch, cluster_keys
from storage.frontier.feedback import learn
from storage.frontier.outcomes import Report
from storage.frontier.rows import LINK_COLUMNS, Host, StoredLink
from storage.schema import REASON, Stage, urls

_MAX_SETTLED = 15_000

_FIND = Statement(select(*LINK_COLUMNS).where(one_of(urls.c.key, param("keys"))))
_CLOSE_QUEUE = Statement(
    urls.update()
    .where(urls.c.host_id == param("host"), at_stage(Stage.QUEUED))
    .values(stage=Stage.FAILED.value, **params(*REASON))
)


async def merge(batch: FrontierBatch, reports: Sequence[Report]) -> int:
    """Take what was found into the batch, and say how many URLs were new."""
    batch.question_stats = await rows.load_question_stats(batch.tx)
    links = [_unsettled(batch, report) for report in reports]
    origins = dict.fromkeys(key.origin for of_report in links for key, _ in of_report)
    await batch.load_hosts({report.host_id for report in reports if report.host_id}, origins)
    hosts = {host.origin: host for host in batch.hosts.values()}

    keys = {f"{hosts[key.origin].id}{key.path}" for of_report in links for key, _ in of_report}
    keys.update(f"{report.host_id}{report.path}" for report in reports if report.visited)
    stored = {each.key: each for each in map(StoredLink.of, await batch.tx.run(_FIND, keys=list(keys)))}
    found = [
        [new for key, link in of_report if (new := _pool(batch, hosts[key.origin], key, link, stored))]
        for of_report in links
    ]

    await batch.load_path_stats((report.host_id, report.path) for report in reports if report.host_id)
    for report, new_links in zip(reports, found, strict=True):
        _count(batch, new_links)
        if report.host_id and report.closed:
            batch.hosts[report.host_id].closed = report.closed
            await batch.tx.run(_CLOSE_QUEUE, host=report.host_id, **rows.reason_values(report.closed))
        if report.visited:
            await learn(batch, stored[f"{report.host_id}{report.path}"], report, new_links)
    return sum(map(len, found))


def _unsettled(batch: FrontierBatch, report: Report) -> list[tuple[Key, Candidate]]:
    """The links that may change something, each with its URL's identity."""
    settled, links = batch.policy.settled, []
    for link in report.links:
        key = url_policy.key(link.url)
        if key in settled and not (link.hops or link.searched or link.attempts or link.tier >= Tier.SEED):
            seen = settled[key]
            if seen is None or (seen[0] == link.label and seen[1] == link.context and seen[2] <= link.depth):
                continue
        if len(key.path) > MAX_URL_CHARS:  # keep just enough for the scope to refuse it
            key = key._replace(path=key.path[:MAX_URL_CHARS])
            link = link._replace(url=link.url[:MAX_URL_CHARS].ljust(MAX_URL_CHARS) + "…")
        links.append((key, link._replace(from_duplicate=True) if report.duplicate else link))
    if len(settled) > _MAX_SETTLED:
        settled.clear()
    return links


def _pool(
    batch: FrontierBatch, host: Host, key: Key, seen: Candidate, stored: dict[str, StoredLink]
) -> Entry | None:
    """Pool one link. Return the URL's entry if the crawl had never heard of it."""
    row_key, policy = f"{host.id}{key.path}", batch.policy
    if seen.tier >= Tier.SEED:
        batch.new_homes.add(host.id)
    entry = batch.entries.get(row_key)
    if entry is None:
        row = stored.get(row_key)
        if row is None:
            if policy.refreshing:
                seen = seen._replace(tier=max(seen.tier, Tier.FOUND_BY_REFRESH))
            entry = batch.entries[row_key] = Entry(host, key.path, seen, None)
            return entry
        # A redirect may lead back to a URL that redirected, as when a site sets a cookie on the way.
        entry = Entry(host, key.path, row.link, row, reopen=bool(seen.hops and row.stage == Stage.MOVED))
        if row.stage not in (Stage.QUEUED, Stage.OUT_OF_SCOPE) and not entry.reopen:
            if row.stage != Stage.FETCHING:
                policy.settled[key] = None
            return None
    pooled = pool(entry.link, seen, policy.ranker.mask)
    if entry.reopen:
        pooled = pooled._replace(url=seen.url, hops=seen.hops)
    if pooled.sources == MAX_SOURCES and not pooled.from_duplicate:
        policy.settled[key] = (seen.label, seen.context, seen.depth)
    if pooled != entry.link or entry.reopen or seen.attempts:
        entry.link = pooled
        batch.entries[row_key] = entry
    return None


def _count(batch: FrontierBatch, new_links: list[Entry]) -> None:
    for entry in new_links:
        entry.host.stats.links += 1
        batch.policy.ranker.count(entry.link, entry.path, batch.question_stats)
        for key in cluster_keys(entry.host.id, entry.path):
            batch.stats_to_change(key).links += 1
