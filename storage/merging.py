"""Folding what visits found into the frontier: new links, pooled evidence, and what the crawl has learnt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import select, text

from policies import paths, scope, score, stopping, traps
from policies import urls as url_policy
from policies.links import MAX_SOURCES, Candidate, Tier, pool
from policies.politeness import MAX_REDIRECTS
from policies.ranking import Inquiry, Ranker
from policies.score import Tally
from storage import rows
from storage.database import Transaction
from storage.outcomes import Report
from storage.rows import LINK_COLUMNS, TALLY, Host, StoredLink
from storage.schema import Stage, clusters, hosts, urls
from storage.statements import Statement, at_stage, inserting, one_of, param, params, upserting

ENDLESS = "in a pattern of URLs that has stopped giving anything new"

_MAX_SETTLED = 15_000
_FORMATIVE_VISITS = 40  # of one host, during which term weights move enough to rescore after each
_REVIEW_EVERY_VISITS = 16
_REVIEW_LINKS = 100
_STARVED_REVIEW_LINKS = 5000

_SCORED = ("stage", "reason", "score", "parts")
_FIND = Statement(select(*LINK_COLUMNS).where(one_of(urls.c.key, param("keys"))))
FIND_BY_ID = Statement(select(*LINK_COLUMNS).where(one_of(urls.c.id, param("ids"))))
_HEADS = Statement(
    select(*LINK_COLUMNS)
    .join_from(heads := hosts.alias("heads"), urls, rows.best_of_each(heads, _REVIEW_LINKS))
    .where(one_of(heads.c.id, param("ids")))
)
_RANGE = Statement(
    select(*LINK_COLUMNS)
    .where(urls.c.key.between(param("first"), param("last")))
    .order_by(urls.c.key)
    .limit(param("limit"))
)
_INSERT = inserting(urls, ("key", "host_id", *_SCORED, *Candidate._fields))
# A worker may have claimed the URL since we read it, and then the row is no longer ours to write.
_as_we_read_it = urls.update().where(urls.c.id == param("url_id"), urls.c.stage == param("was"))
_UPDATE = Statement(_as_we_read_it.values(params(*_SCORED, *Candidate._fields)))
_RESCORE = Statement(_as_we_read_it.values(params(*_SCORED)))
_CLOSE_QUEUE = Statement(
    urls.update()
    .where(urls.c.host_id == param("host"), at_stage(Stage.QUEUED))
    .values(stage=Stage.FAILED.value, reason=param("reason"))
)
_ADD_HOST = inserting(hosts, ["origin"])
_SAVE_HOST = Statement(
    hosts.update().where(hosts.c.id == param("host")).values(params("bonus", "closed", *TALLY))
)
_MARK_HOMES = Statement(hosts.update().where(one_of(hosts.c.id, param("ids"))).values(home=True))
_HOMES = Statement(select(hosts.c.origin).where(text("home")))  # as its index is written
_TALLIES = Statement(
    select(clusters.c.key, *(clusters.c[name] for name in TALLY)).where(one_of(clusters.c.key, param("keys")))
)
_SAVE_TALLY = upserting(clusters, "key", TALLY)


@dataclass
class Rules:
    """The policies that a merge applies, and what it remembers to spare itself work."""

    ranker: Ranker
    scope: scope.Scope
    answer_score: float
    refreshing: bool = False
    # Most links of a page are the site's menus. These are URLs that another such sighting cannot change:
    # None for one that is done with, else the label and depth of a sighting already counted in full.
    settled: dict[url_policy.Key, tuple[str, str, int] | None] = field(default_factory=dict)


@dataclass(slots=True)
class _Entry:
    """A URL that this merge is writing."""

    host: Host
    path: str
    link: Candidate
    stored: StoredLink | None
    reopen: bool = False


class Merge:
    """One pass over the frontier, under its lock: `absorb`, `review` or `amend`, then `save`."""

    def __init__(self, tx: Transaction, rules: Rules) -> None:
        self._tx, self._rules, self._ranker = tx, rules, rules.ranker
        self._hosts: dict[int, Host] = {}
        self._tallies: dict[str, Tally] = {}
        self._changed_tallies: set[str] = set()
        self._entries: dict[str, _Entry] = {}
        self._inquiries: list[Inquiry] = []
        self._new_homes: set[int] = set()

    async def absorb(self, reports: Sequence[Report]) -> int:
        """Take in what was found, and say how many URLs were new."""
        self._inquiries = await rows.load_inquiries(self._tx)
        sightings = [self._unsettled(report) for report in reports]
        by_origin = await self._load_hosts(
            {report.host_id for report in reports if report.host_id},
            {key.origin: None for of_report in sightings for key, _ in of_report},
        )
        keys = {f"{by_origin[key.origin].id}{key.path}" for of_report in sightings for key, _ in of_report}
        keys.update(f"{report.host_id}{report.path}" for report in reports if report.visited)
        stored = {row[1]: StoredLink.of(row) for row in await self._tx.run(_FIND, keys=list(keys))}
        found = [
            [
                entry
                for key, link in of_report
                if (entry := self._sight(by_origin[key.origin], key, link, stored))
            ]
            for of_report in sightings
        ]
        await self._load_tallies((report.host_id, report.path) for report in reports if report.host_id)
        for report, new_entries in zip(reports, found, strict=True):
            self._count(new_entries)
            if report.host_id:
                visited = stored.get(f"{report.host_id}{report.path}")
                await self._learn(report, self._hosts[report.host_id], visited, new_entries)
        return sum(map(len, found))

    async def review(self, links: Iterable[StoredLink]) -> None:
        """Score stored links again, by today's rules and what has been learnt since."""
        links = [link for link in links if link.stage in (Stage.QUEUED, Stage.BARRED)]
        await self._load_hosts({link.host_id for link in links}, {})
        for stored in links:
            entry = _Entry(self._hosts[stored.host_id], stored.path, stored.link, stored)
            self._entries.setdefault(f"{stored.host_id}{stored.path}", entry)

    async def amend(self, changes: Iterable[tuple[StoredLink, Candidate]], *, reopen: bool = False) -> None:
        """Replace the evidence about stored links. With `reopen`, queue them whatever became of them."""
        changes = list(changes)
        await self._load_hosts({stored.host_id for stored, _ in changes}, {})
        for stored, link in changes:
            entry = _Entry(self._hosts[stored.host_id], stored.path, link, stored, reopen)
            self._entries[f"{stored.host_id}{stored.path}"] = entry

    async def save(self, also_lock: Iterable[int] = ()) -> set[int]:
        """Write everything, and return the ids of the hosts that are now locked and need ranking."""
        if self._inquiries:
            await rows.save_inquiries(self._tx, self._inquiries)
        self._ranker.update(self._inquiries or await rows.load_inquiries(self._tx))
        await self._load_tallies()
        await self._save_links()
        await self._tx.each(
            _SAVE_TALLY, ({"key": key} | rows.values_of(self._tallies[key]) for key in self._changed_tallies)
        )
        locked = {*self._hosts, *also_lock}
        await rows.lock_hosts(self._tx, locked)
        await self._tx.each(_SAVE_HOST, map(self._host_values, self._hosts.values()))
        if self._new_homes:
            await self._tx.run(_MARK_HOMES, ids=list(self._new_homes))
        return locked

    async def finish(self) -> None:
        await rows.rank_hosts(self._tx, await self.save())

    def _unsettled(self, report: Report) -> list[tuple[url_policy.Key, Candidate]]:
        settled, sightings = self._rules.settled, []
        for link in report.links:
            key = url_policy.key(link.url)
            if key in settled and not (link.hops or link.searched or link.attempts or link.tier >= Tier.SEED):
                seen = settled[key]
                if seen is None or (
                    seen[0] == link.label and seen[1] == link.context and seen[2] <= link.depth
                ):
                    continue
            if len(key.path) > url_policy.MAX_URL_CHARS:  # keep enough to show why it was skipped
                key = key._replace(path=key.path[: url_policy.MAX_URL_CHARS])
                link = link._replace(
                    url=link.url[: url_policy.MAX_URL_CHARS].ljust(url_policy.MAX_URL_CHARS) + "…"
                )
            sightings.append((key, link._replace(from_husk=True) if report.husk else link))
        if len(settled) > _MAX_SETTLED:
            settled.clear()
        return sightings

    def _sight(
        self, host: Host, key: url_policy.Key, seen: Candidate, stored: dict[str, StoredLink]
    ) -> _Entry | None:
        """Pool one sighting. Return the URL's entry if the crawl had never heard of it."""
        row_key = f"{host.id}{key.path}"
        if seen.tier >= Tier.SEED:
            self._new_homes.add(host.id)
        entry = self._entries.get(row_key)
        if entry is None:
            row = stored.get(row_key)
            if row is None:
                if self._rules.refreshing:
                    seen = seen._replace(tier=max(seen.tier, Tier.FOUND_BY_REFRESH))
                entry = self._entries[row_key] = _Entry(host, key.path, seen, None)
                return entry
            entry = _Entry(host, key.path, row.link, row)
            # A redirect may lead back to a URL that redirected, as when a site sets a cookie on the way.
            entry.reopen = bool(seen.hops and row.stage == Stage.MOVED)
            if row.stage not in (Stage.QUEUED, Stage.BARRED) and not entry.reopen:
                if row.stage != Stage.FETCHING:
                    self._rules.settled[key] = None
                return None
        pooled = pool(entry.link, seen, self._ranker.mask)
        if entry.reopen:
            pooled = pooled._replace(url=seen.url, hops=seen.hops)
        if pooled.sources == MAX_SOURCES and not pooled.from_husk:
            self._rules.settled[key] = (seen.label, seen.context, seen.depth)
        if pooled != entry.link or entry.reopen or seen.attempts:
            entry.link = pooled
            self._entries[row_key] = entry
        return None

    def _count(self, new_entries: list[_Entry]) -> None:
        for entry in new_entries:
            entry.host.tally.links += 1
            self._ranker.count(entry.link, entry.path, self._inquiries)
            for key in _cluster_keys(entry.host.id, entry.path):
                self._tallies[key].links += 1
                self._changed_tallies.add(key)

    async def _learn(
        self, report: Report, host: Host, visited: StoredLink | None, new_entries: list[_Entry]
    ) -> None:
        if report.closed:
            host.closed = report.closed
            await self._tx.run(_CLOSE_QUEUE, host=host.id, reason=report.closed)
        if not (report.visited and visited):
            return
        gain = max((passage_score for _, passage_score in report.scores), default=0.0)
        if not host.tally.visits:
            host.tally.promise = self._ranker.promise(visited.link, report.path)
        keys = _cluster_keys(host.id, report.path)
        self._changed_tallies.update(keys)
        for tally in (host.tally, *(self._tallies[key] for key in keys)):
            tally.visits += 1
            tally.gain += gain
            tally.losses += report.loss
            tally.walls += report.wall
        self._note_answers(report, visited.link)
        await self._watch_for_trap(report, host, new_entries)
        # Parts that drift are brought up to date a bounded number of links at a time, where it matters.
        visits = host.tally.visits
        if visits <= _FORMATIVE_VISITS or visits % _REVIEW_EVERY_VISITS == 0:
            await self.review(map(StoredLink.of, await self._tx.run(_HEADS, ids=[host.id])))
        if gain and keys and self._tallies[keys[-1]].visits.bit_count() == 1:
            await self._review_range(keys[-1], _REVIEW_LINKS)

    def _note_answers(self, report: Report, link: Candidate) -> None:
        gains = [
            max((found for asked, found in report.scores if asked == question_id), default=0.0)
            for question_id in range(len(self._inquiries))
        ]
        self._ranker.tire(link, report.path, gains, self._inquiries)
        for inquiry, best in zip(self._inquiries, gains, strict=True):
            if stopping.adds_to_answer(best, inquiry.best_score, self._rules.answer_score):
                inquiry.pages_since_answer = 0
            elif inquiry.pages_since_answer is not None:
                inquiry.pages_since_answer += 1
            inquiry.best_score = max(inquiry.best_score, best)

    async def _watch_for_trap(self, report: Report, host: Host, new_entries: list[_Entry]) -> None:
        key = _shape_key(host.id, report.path)
        if key is None:
            return
        pattern = self._tallies[key]
        was_starved = traps.starved(report.path, pattern.husks_in_a_row)
        is_barren = report.husk and not any(self._is_promising(entry, key) for entry in new_entries)
        pattern.husks_in_a_row = pattern.husks_in_a_row + 1 if is_barren else 0
        self._changed_tallies.add(key)
        if traps.starved(report.path, pattern.husks_in_a_row) != was_starved:
            await self._review_range(f"{host.id}{paths.fixed_start(report.path)}", _STARVED_REVIEW_LINKS)

    def _is_promising(self, entry: _Entry, found_in_pattern: str) -> bool:
        key = _shape_key(entry.host.id, entry.path)
        return key is None or (key != found_in_pattern and not self._tallies[key].husks_in_a_row)

    async def _review_range(self, prefix: str, limit: int) -> None:
        found = await self._tx.run(_RANGE, first=prefix, last=prefix + "\x7f", limit=limit)
        await self.review(map(StoredLink.of, found))

    async def _load_hosts(self, ids: set[int], origins: dict[str, None]) -> dict[str, Host]:
        """Load hosts by id and by origin, and make those that are new."""
        ids = ids - self._hosts.keys()
        if ids or origins:
            for host in await rows.load_hosts(self._tx, ids, origins):
                self._hosts.setdefault(host.id, host)
        by_origin = {host.origin: host for host in self._hosts.values()}
        if new := [origin for origin in origins if origin not in by_origin]:
            await self._tx.each(_ADD_HOST, ({"origin": origin} for origin in new))
            return await self._load_hosts(set(), dict.fromkeys(new))
        return by_origin

    async def _load_tallies(self, visited: Iterable[tuple[int, str]] = ()) -> None:
        places = [
            *visited,
            *((entry.host.id, entry.path) for entry in self._entries.values() if entry.link.from_husk),
        ]
        wanted = {key for host_id, path in places if (key := _shape_key(host_id, path))}
        folders = {(entry.host.id, paths.folder(entry.path)) for entry in self._entries.values()}
        for host_id, path in (*places, *folders):
            wanted.update(_cluster_keys(host_id, path))
        if missing := [key for key in wanted if key not in self._tallies]:
            self._tallies.update({key: Tally() for key in missing})
            self._tallies.update(
                {key: Tally(*tally) for key, *tally in await self._tx.run(_TALLIES, keys=missing)}
            )

    async def _save_links(self) -> None:
        home_sites: set[str] = set()
        if self._rules.scope.same_host:
            origins = [origin for (origin,) in await self._tx.run(_HOMES)]
            home_sites = {
                *map(scope.site, origins),
                *(scope.site(self._hosts[i].origin) for i in self._new_homes),
            }
        inserts, updates, rescores = [], [], []
        for key, entry in self._entries.items():
            values, stored = self._link_values(entry, home_sites), entry.stored
            if stored is None:
                inserts.append(values | _evidence(entry) | {"key": key, "host_id": entry.host.id})
                continue
            values |= {"url_id": stored.id, "was": stored.stage}
            if entry.link is not stored.link:
                updates.append(values | _evidence(entry))
            elif (values["score"], values["stage"]) != (stored.score, stored.stage) or entry.reopen:
                rescores.append(values)
        await self._tx.each(_INSERT, inserts)
        await self._tx.each(_UPDATE, updates)
        await self._tx.each(_RESCORE, rescores)

    def _link_values(self, entry: _Entry, home_sites: set[str]) -> dict[str, Any]:
        tallies = [self._tallies[key] for key in _cluster_keys(entry.host.id, entry.path)]
        parts = rows.pack(self._ranker.link_parts(entry.link, entry.path, tallies))
        stage, reason = self._standing(entry, home_sites)
        total = score.total(rows.unpack(parts), self._ranker.weights.link)
        return {"stage": stage.value, "reason": reason, "score": total, "parts": parts}

    def _standing(self, entry: _Entry, home_sites: set[str]) -> tuple[Stage, str | None]:
        link = entry.link
        if refusal := self._rules.scope.refusal(link, home_sites):
            return Stage.BARRED, refusal
        if entry.host.closed:
            return Stage.FAILED, entry.host.closed
        if link.hops > MAX_REDIRECTS:
            return Stage.FAILED, f"more than {MAX_REDIRECTS} redirects"
        key = _shape_key(entry.host.id, entry.path) if link.from_husk and not link.tier else None
        if key and traps.starved(entry.path, self._tallies[key].husks_in_a_row):
            return Stage.BARRED, ENDLESS
        return Stage.QUEUED, None

    def _host_values(self, host: Host) -> dict[str, Any]:
        bonus = score.total(self._ranker.host_parts(host.origin, host.tally), self._ranker.weights.host)
        return {"host": host.id, "bonus": bonus, "closed": host.closed} | rows.values_of(host.tally)


def _evidence(entry: _Entry) -> dict[str, Any]:
    values = entry.link._asdict()
    if entry.link.url == entry.host.origin + entry.path:
        values["url"] = ""
    return values


def _cluster_keys(host_id: int, path: str) -> list[str]:
    return [f"{host_id}{cluster}" for cluster in paths.clusters(paths.folder(path))]


def _shape_key(host_id: int, path: str) -> str | None:
    shape = paths.shape(path)
    return shape and f"{host_id} {shape}"
