"""A batch of changes to the frontier, held in memory, then scored and written together."""

from collections.abc import Collection, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any
from zlib import crc32

from sqlalchemy import Integer, select, text

from policies.politeness.delays import MAX_REDIRECTS
from policies.ranking import link_types, score
from policies.ranking.candidate import Candidate, Mark
from policies.ranking.features import Ranker
from policies.ranking.relevance import QuestionStats
from policies.ranking.stats import VisitStats
from policies.reasons import Code, Reason
from policies.urls import Key, paths, scope, traps
from storage.db.backends import RetryTransaction
from storage.db.database import Transaction
from storage.db.statements import Statement, inserting, one_of, param, params, upserting
from storage.frontier import question_stats, rows
from storage.frontier.parts import PartLayout
from storage.frontier.rows import STATS_COLUMNS, Host, StoredLink
from storage.schema import REASON, Stage, hosts, link_groups, urls

_ENDLESS = Reason(Code.OUT_OF_SCOPE, "in a pattern of URLs that has stopped giving anything new")
_SCORED = ("stage", *REASON, "score", "parts", "group_hash")
_INSERT = inserting(urls, ("key", "host_id", *_SCORED, *Candidate._fields))
# A worker may have claimed the URL since we read it, and then the row is no longer ours to write.
_as_we_read_it = urls.update().where(urls.c.id == param("url_id"), urls.c.stage == param("was"))
_UPDATE = Statement(_as_we_read_it.values(params(*_SCORED, *Candidate._fields)))
_RESCORE = Statement(_as_we_read_it.values(params(*_SCORED)))
_ADD_HOST = inserting(hosts, ["origin"])
_host_score = param("score", Integer)
_SAVE_HOST = Statement(
    hosts.update()
    .where(hosts.c.id == param("host"))
    .values(params("habits", "home", *REASON, *STATS_COLUMNS))
    .values(score=_host_score, priority=_host_score + rows.BEST_QUEUED_SCORE)
)
_HOMES = Statement(select(hosts.c.origin).where(text("home")))  # as its index is written
_STATS = Statement(
    select(link_groups.c.key, *(link_groups.c[name] for name in STATS_COLUMNS)).where(
        one_of(link_groups.c.key, param("keys"))
    )
)
_SAVE_STATS = upserting(link_groups, "key", STATS_COLUMNS)


@dataclass
class FrontierPolicy:
    """The policies that the frontier applies, and what it remembers to spare itself work."""

    ranker: Ranker
    scope: scope.Scope
    refreshing: bool = False
    layout: PartLayout | None = None  # loaded on first use
    # Most links of a page are the site's menus. These are URLs that another such link cannot change:
    # None for one that is done with, else the label, context and depth of a link counted in full.
    settled: dict[Key, tuple[str, str, int] | None] = field(default_factory=dict)


@dataclass(slots=True)
class Entry:
    """A URL that is to be written."""

    host: Host
    path: str
    link: Candidate
    stored: StoredLink | None
    reopen: bool = False
    stays_queued: bool = False  # only its score may change, so the scope need not be asked again

    @property
    def group_key(self) -> str:
        return group_key(self.host.id, self.link, self.path)


class FrontierBatch:
    """Changes to links, hosts and statistics. Its transaction has locked the `origins`, or else all."""

    def __init__(self, tx: Transaction, policy: FrontierPolicy, origins: set[str] | None = None) -> None:
        self.tx, self.policy, self._origins = tx, policy, origins
        self.hosts: dict[int, Host] = {}
        self.entries: dict[str, Entry] = {}
        self.question_stats: list[QuestionStats] = []  # loaded only by those who change them
        self._questions_as_loaded: list[QuestionStats] = []
        self._group_stats: dict[str, VisitStats] = {}
        self._changed_group_stats: set[str] = set()

    async def review(self, links: Iterable[StoredLink]) -> None:
        """Score waiting links again, by what has been learnt since."""
        waiting = (each for each in links if each.stage in (Stage.QUEUED, Stage.OUT_OF_SCOPE))
        await self.rescore([(each, each.link) for each in waiting if each.key not in self.entries])

    async def rescore(self, changes: Sequence[tuple[StoredLink, Candidate]]) -> None:
        """Replace evidence about stored links that bears on their scores alone."""
        await self.amend(changes)
        for stored, link in changes:
            if entry := self.entries.get(stored.key):
                entry.stays_queued = stored.stage == Stage.QUEUED and not link.from_duplicate

    async def amend(self, changes: Iterable[tuple[StoredLink, Candidate]], *, reopen: bool = False) -> None:
        """Replace the evidence about stored links. With `reopen`, queue them whatever became of them."""
        changes = list(changes)
        if self._origins is not None:  # the links of a host that another is merging keep their old scores
            self._origins |= await self.tx.try_locks({it.origin for it, _ in changes} - self._origins)
            if reopen and not self._origins.issuperset(it.origin for it, _ in changes):
                raise RetryTransaction
            changes = [each for each in changes if each[0].origin in self._origins]
        await self.load_hosts({stored.host_id for stored, _ in changes})
        for stored, link in changes:
            self.entries[stored.key] = Entry(self.hosts[stored.host_id], stored.path, link, stored, reopen)

    async def load_questions(self) -> None:
        """Load the questions' statistics, in order to change them."""
        self.question_stats = await question_stats.load(self.tx)
        self._questions_as_loaded = [] if self._origins is None else deepcopy(self.question_stats)

    async def finish(self) -> None:
        """Save everything."""
        await self.save()
        await self.save_shared()

    async def save_shared(self) -> None:
        """Write the statistics that span hosts. It comes last, since others wait from here to the commit."""
        changed = sorted(self._changed_group_stats)
        await self.tx.each(
            _SAVE_STATS, ({"key": key} | rows.values_of(self._group_stats[key]) for key in changed)
        )
        if self._origins is None:
            await question_stats.save(self.tx, self.question_stats)
        else:
            await question_stats.add(self.tx, self._questions_as_loaded, self.question_stats)

    async def save(self, also_lock: Iterable[int] = ()) -> None:
        """Write the links, and then lock, write and rank their hosts."""
        self.policy.ranker.update(self.question_stats or await question_stats.load(self.tx))
        await self.load_group_stats()
        await self._save_links()
        await rows.lock_hosts(self.tx, {*self.hosts, *also_lock})
        await self.tx.each(_SAVE_HOST, map(self._host_values, self.hosts.values()))

    async def load_hosts(self, ids: set[int], origins: Collection[str] = ()) -> None:
        """Load hosts by id and by origin, and make those that are new."""
        if (ids := ids - self.hosts.keys()) or origins:
            for host in await rows.load_hosts(self.tx, ids, origins):
                self.hosts.setdefault(host.id, host)
        known = {host.origin for host in self.hosts.values()} if origins else ()
        if new := [origin for origin in origins if origin not in known]:
            await self.tx.each(_ADD_HOST, ({"origin": origin} for origin in new))
            await self.load_hosts(set(), new)

    async def load_group_stats(self, visited: Iterable[StoredLink] = ()) -> None:
        """Load the statistics of the entries' groups and trap shapes, and those of the `visited` links."""
        entries = self.entries.values()
        wanted: set[str | None] = {entry.group_key for entry in entries}
        wanted.update(shape_key(each.host.id, each.path) for each in entries if each.link.from_duplicate)
        for each in visited:
            wanted |= {group_key(each.host_id, each.link, each.path), shape_key(each.host_id, each.path)}
        if missing := [key for key in wanted if key and key not in self._group_stats]:
            self._group_stats.update({key: VisitStats() for key in missing})
            for key, *counts in await self.tx.run(_STATS, keys=missing):
                self._group_stats[key] = VisitStats(*counts)

    def stats(self, key: str) -> VisitStats:
        return self._group_stats[key]

    def stats_to_change(self, key: str) -> VisitStats:
        self._changed_group_stats.add(key)
        return self._group_stats[key]

    async def _save_links(self) -> None:
        home_sites = await self._home_sites() if self.policy.scope.same_host else set()
        self.policy.layout = self.policy.layout or await PartLayout.load(self.tx)
        inserts, updates, rescores = [], [], []
        for key, entry in self.entries.items():
            values, stored = self._link_values(entry, home_sites), entry.stored
            if stored is None:
                inserts.append(values | _evidence(entry) | {"key": key, "host_id": entry.host.id})
                continue
            values |= {"url_id": stored.id, "was": stored.stage}
            if entry.link is not stored.link:
                updates.append(values | _evidence(entry))
            elif (values["score"], values["stage"]) != (stored.score, stored.stage) or entry.reopen:
                rescores.append(values)
        await self.tx.each(_INSERT, inserts)
        await self.tx.each(_UPDATE, updates)
        await self.tx.each(_RESCORE, rescores)

    async def _home_sites(self) -> set[str]:
        origins = [origin for (origin,) in await self.tx.run(_HOMES)]
        origins += [host.origin for host in self.hosts.values() if host.is_home]
        return set(map(scope.site, origins))

    def _link_values(self, entry: Entry, home_sites: set[str]) -> dict[str, Any]:
        ranker, layout, host, group = self.policy.ranker, self.policy.layout, entry.host, entry.group_key
        assert layout
        parts = layout.pack(
            ranker.link_parts(entry.link, entry.path, host.stats, self.stats(group), host.habits.languages)
        )
        total = score.total(layout.unpack(parts), ranker.weights)  # as rounded, so that `explain` adds up
        stage, reason = (Stage.QUEUED, None) if entry.stays_queued else self._standing(entry, home_sites)
        values = {"stage": stage.value, "score": total, "parts": parts, "group_hash": group_hash(group)}
        return values | rows.reason_values(reason)

    def _standing(self, entry: Entry, home_sites: set[str]) -> tuple[Stage, Reason | None]:
        link = entry.link
        if refusal := self.policy.scope.refusal(link, home_sites):
            return Stage.OUT_OF_SCOPE, Reason(Code.OUT_OF_SCOPE, refusal)
        if entry.host.closed:
            return Stage.FAILED, entry.host.closed
        if link.hops > MAX_REDIRECTS:
            return Stage.FAILED, Reason(Code.OTHER, f"more than {MAX_REDIRECTS} redirects")
        key = shape_key(entry.host.id, entry.path) if link.from_duplicate and not link.tier else None
        if key and traps.is_endless(entry.path, self._group_stats[key].duplicates_in_a_row):
            return Stage.OUT_OF_SCOPE, _ENDLESS
        return Stage.QUEUED, None

    def _host_values(self, host: Host) -> dict[str, Any]:
        ranker = self.policy.ranker
        parts = ranker.host_parts(host.origin, host.stats, is_home=host.is_home)
        host_score = score.total(parts, ranker.weights)
        values = {"host": host.id, "score": host_score, "habits": host.habits.dumps(), "home": host.is_home}
        return values | rows.reason_values(host.closed) | rows.values_of(host.stats)


def group_key(host_id: int, link: Candidate, path: str) -> str:
    """Return the key of a link's group. Links that leave their site form one group, whatever their host."""
    if link.marks & Mark.EXTERNAL:
        return "0:external"
    return f"{host_id}:{link_types.group_of(link, path)}"


def group_hash(key: str) -> int:
    """Return a number by which a group's links are found. A collision only has more links scored again."""
    return crc32(key.encode()) >> 1


def shape_key(host_id: int, path: str) -> str | None:
    shape = paths.shape(path)
    return shape and f"{host_id} {shape}"


def _evidence(entry: Entry) -> dict[str, Any]:
    values = entry.link._asdict()
    if entry.link.url == entry.host.origin + entry.path:
        values["url"] = ""
    return values
