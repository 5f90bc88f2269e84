"""Folding reports into the frontier: each link is pooled with what was known of its URL."""

from collections.abc import Sequence

from sqlalchemy import select

from policies import urls as url_policy
from policies.ranking import link_types
from policies.ranking.candidate import MAX_SOURCES, Candidate, Mark, Tier, pool
from policies.ranking.features import NAMED_PRIOR
from policies.urls import MAX_URL_CHARS, Key
from policies.urls.templates import other_spelling
from storage.db.statements import Statement, at_stage, one_of, param, params
from storage.frontier import feedback, progress, rows
from storage.frontier.batch import Entry, FrontierBatch
from storage.frontier.feedback import Findings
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
    """Take what was found into the batch, learn from it, and return how many URLs were new."""
    await batch.load_questions()
    links = [_unsettled(batch, report) for report in reports]
    origins = dict.fromkeys(key.origin for of_report in links for key, _ in of_report)
    await batch.load_hosts({report.host_id for report in reports if report.host_id}, origins)
    for report in reports:
        if report.host_id:
            feedback.learn_habits(batch.hosts[report.host_id], report)
    hosts = {host.origin: host for host in batch.hosts.values()}

    visits = [(report.host_id, report.path) for report in reports if report.visited]
    places = {(hosts[key.origin].id, _path(hosts[key.origin], key)) for each in links for key, _ in each}
    keys = {f"{host}{it}" for host, path in (*places, *visits) for it in (path, other_spelling(path)) if it}
    stored = {each.key: each for each in map(StoredLink.of, await batch.tx.run(_FIND, keys=list(keys)))}
    findings = [Findings() for _ in reports]
    for of_report, found in zip(links, findings, strict=True):
        for key, link in of_report:
            host = hosts[key.origin]
            _pool(batch, host, key, link, stored, found)
            if link.marks & Mark.PREDICTED and link.parent_id:
                guessed = stored.get(f"{host.id}{_path(host, key)}")
                if guessed and guessed.stage == Stage.FAILED:
                    await feedback.withdraw_prediction(batch, link.parent_id)

    await batch.load_group_stats(stored[f"{host}{path}"] for host, path in visits)
    for report, found in zip(reports, findings, strict=True):
        _count(batch, found.new)
        if report.host_id and report.closed:
            batch.hosts[report.host_id].closed = report.closed
            await batch.tx.run(_CLOSE_QUEUE, host=report.host_id, **rows.reason_values(report.closed))
        if report.visited:
            twin = stored.get(f"{report.host_id}{other_spelling(report.path)}")
            await feedback.learn(batch, stored[f"{report.host_id}{report.path}"], twin, report, found)
    await progress.learn(batch, reports)
    return sum(len(found.new) for found in findings)


def _unsettled(batch: FrontierBatch, report: Report) -> list[tuple[Key, Candidate]]:
    """Return the links that may change something, each with its URL's identity."""
    settled, links = batch.policy.settled, []
    for link in report.links:
        key = url_policy.key(link.url)
        is_news = link.hops or link.searched or link.attempts or link.continues or link.marks & Mark.NEXT_PAGE
        if key in settled and not (is_news or link.tier >= Tier.SEED):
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


def _path(host: Host, key: Key) -> str:
    return host.habits.without_session(key.path)


def _pool(
    batch: FrontierBatch,
    host: Host,
    key: Key,
    seen: Candidate,
    stored: dict[str, StoredLink],
    found: Findings,
) -> None:
    """Pool one link with its URL's entry, and note in `found` what was new about it."""
    path, policy = _path(host, key), batch.policy
    row_key = f"{host.id}{path}"
    if seen.tier >= Tier.SEED:
        host.is_home = True
    entry = batch.entries.get(row_key)
    if entry is None:
        row = stored.get(row_key)
        if row is None:
            if policy.refreshing:
                seen = seen._replace(tier=max(seen.tier, Tier.FOUND_BY_REFRESH))
            twin = stored.get(f"{host.id}{other_spelling(path)}")
            if twin and twin.stage == Stage.READ:
                seen = seen.marked(Mark.COPY)
            entry = batch.entries[row_key] = Entry(host, path, seen, None)
            found.add(entry, seen, link_types.informativeness(seen, path))
            found.new.append(entry)
            return
        # A redirect may lead back to a URL that redirected, as when a site sets a cookie on the way.
        entry = Entry(host, path, row.link, row, reopen=bool(seen.hops and row.stage == Stage.MOVED))
        if row.stage not in (Stage.QUEUED, Stage.OUT_OF_SCOPE) and not entry.reopen:
            if row.stage != Stage.FETCHING:
                policy.settled[key] = None
            return
    pooled = pool(entry.link, seen, policy.ranker.mask)
    if entry.reopen:
        pooled = pooled._replace(url=seen.url, hops=seen.hops)
    if pooled.sources == MAX_SOURCES and not pooled.from_duplicate:
        policy.settled[key] = (seen.label, seen.context, seen.depth)
    if pooled != entry.link or entry.reopen or seen.attempts or seen.marks & Mark.NEXT_PAGE:
        told = 0.0
        if pooled.label is not entry.link.label:
            told = link_types.informativeness(pooled, path) - link_types.informativeness(entry.link, path)
        found.add(entry, seen, told)
        entry.link = pooled
        batch.entries[row_key] = entry


def _count(batch: FrontierBatch, new_links: list[Entry]) -> None:
    for entry in new_links:
        host = entry.host
        host.stats.links += 1
        if not (host.is_home or host.stats.visits) and batch.policy.ranker.names_host(
            entry.link, host.origin
        ):
            host.stats.prior = NAMED_PRIOR
        if batch.stats(entry.group_key).popularity < 1:  # more would change no score, and only lock its row
            batch.stats_to_change(entry.group_key).links += 1
        batch.policy.ranker.count_link(batch.question_stats, entry.link, entry.path)
