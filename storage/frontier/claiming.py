"""Handing out the best URLs that politeness and the budgets allow: first a host, then its best URL."""

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from sqlalchemy import func, select

from policies import stopping
from policies.politeness import delays
from policies.politeness.delays import Politeness
from policies.ranking.score import SCALE, TIER_WEIGHT
from policies.stopping import Budget, StopReason
from policies.urls.habits import Habits
from storage.db.backends import Row
from storage.db.database import Transaction
from storage.db.statements import Statement, at_stage, inserting, now, one_of, param, unindexed_stage
from storage.frontier import leasing, progress, rows
from storage.frontier.leasing import LeaseValidity
from storage.frontier.outcomes import Claim, KnownPage, SavedPassage
from storage.frontier.rows import LINK_COLUMNS, StoredLink
from storage.schema import Stage, crawl, hosts, inbox, leases, pages, passages, questions, urls
from storage.schema import progress as progress_table

_LOWEST = -(2**31) + 1
_REQUESTED = int(SCALE * TIER_WEIGHT / 2)  # the least priority of a URL that was asked for
_HOSTS_WATCHED = 64
_SOON_SECONDS = 60.0
_MAX_UNMERGED = 64  # posts in the inbox, at which fetching waits for merging to catch up

_UNLIMITED = LeaseValidity()  # in a file, nobody can take a lease from the living

_wanted = hosts.c.priority >= param("floor")
_all_answered = func.count(questions.c.pages_since_answer) == func.count()
_STANDING = Statement(
    select(
        crawl.c.revision,
        crawl.c.pages,
        crawl.c.tokens,
        crawl.c.refresh_pages,
        crawl.c.refresh_max_pages,
        crawl.c.seconds + now() - crawl.c.ticked_at,
        select(func.min(questions.c.pages_since_answer)).having(_all_answered).scalar_subquery(),
        crawl.c.pages - select(func.max(progress_table.c.advanced_at)).scalar_subquery(),
        select(func.max(hosts.c.priority)).where(hosts.c.priority.is_not(None)).scalar_subquery(),
        select(leases.c.url_id).exists(),
        select(func.count()).select_from(inbox).scalar_subquery(),
        now(),
        leasing.SECONDS_LEFT,
    )
)
_LEASES = Statement(select(leases.c.url_id, leases.c.host_id, leases.c.worker, leases.c.holds_host))
_READY_HOSTS = Statement(
    select(*hosts.c["id", "score", "robots_at", "crawl_delay", "failures", "answered", "habits"])
    .where(_wanted, hosts.c.ready_at <= now(), ~one_of(hosts.c.id, param("busy")))
    .order_by(hosts.c.priority.desc())
    .limit(param("limit"))
    .with_for_update(skip_locked=True)
)
_chosen = hosts.alias("chosen")
_BEST_URLS = Statement(
    select(*LINK_COLUMNS, urls.c.crashes, *(pages.c[name] for name in KnownPage._fields))
    .join_from(_chosen, urls, rows.best_of_each(_chosen, param("limit")))
    .outerjoin(pages, pages.c.url_id == urls.c.id)
    .where(one_of(_chosen.c.id, param("ids")), unindexed_stage == Stage.QUEUED.value)
    .with_for_update(of=urls, skip_locked=True)
)
_rival_hosts = (
    select(hosts.c.id, hosts.c.score)
    .where(
        hosts.c.priority > param("bar"),
        (hosts.c.failures == 0) | hosts.c.answered,
        hosts.c.ready_at < now() + _SOON_SECONDS,
    )
    .order_by(hosts.c.priority.desc())
    .limit(_HOSTS_WATCHED)
    .subquery("rival_hosts")
)
_rivals = (
    select(urls.c.id)
    .where(urls.c.host_id == _rival_hosts.c.id, at_stage(Stage.QUEUED))
    .where(urls.c.score > param("bar") - _rival_hosts.c.score)
    .limit(param("limit"))
    .correlate(_rival_hosts)
    .subquery()
)
_COUNT_RIVALS = Statement(
    select(func.sum(select(func.count()).select_from(_rivals).scalar_subquery())).select_from(_rival_hosts)
)
_resting = (
    select(hosts.c.ready_at).where(_wanted).order_by(hosts.c.priority.desc()).limit(_HOSTS_WATCHED).subquery()
)
_NEXT_READY = Statement(select(func.min(_resting.c.ready_at)).where(_resting.c.ready_at > param("after")))
_ALL_REST_UNTIL = Statement(select(func.min(hosts.c.ready_at)).where(_wanted))
_START = Statement(urls.update().where(one_of(urls.c.id, param("ids"))).values(stage=Stage.FETCHING.value))
_SAVED = Statement(
    select(passages.c.url_id, *passages.c[SavedPassage._fields])
    .where(one_of(passages.c.url_id, param("ids")))
    .order_by(passages.c.id)
)
_LEASE = inserting(leases, ["url_id", "host_id", "worker", "holds_host", "charged"])


@dataclass(frozen=True, slots=True)
class ClaimBatch:
    """The frontier's answer to a worker with room for more."""

    claims: Sequence[Claim] = ()
    stop: StopReason | None = None  # nothing more will be handed out
    wait_seconds: float | None = None  # until a resting host is ready
    spent: int = 0
    max_pages: int = 0
    tokens: int = 0
    revision: int = 0
    validity: LeaseValidity = _UNLIMITED  # of the leases that the worker held before


class _Standing(NamedTuple):
    """Where the whole crawl stands, seen at one moment."""

    revision: int
    crawl_pages: int
    tokens: int
    refresh_pages: int
    refresh_max_pages: int | None
    seconds: float
    pages_since_answer: int | None
    pages_since_advance: int | None
    best: int | None  # the priority of the best queued URL
    has_leases: bool
    unmerged: int
    clock: float
    lease_seconds: float | None

    def pages(self, budget: Budget) -> tuple[int, int]:
        """Return how many pages are spent, and of how many. A refresh has a budget of its own."""
        if self.refresh_max_pages is None:
            return self.crawl_pages, budget.max_pages
        return self.refresh_pages, self.refresh_max_pages

    def has_work(self, floor: int) -> bool:
        return self.best is not None and self.best >= floor

    def patience_seconds(self, budget: Budget, politeness: Politeness) -> float:
        """How long the crawl waits when every host rests: longer only if the user's options ask for it."""
        return max(delays.LONG_WAIT_SECONDS, politeness.delay, (budget.max_minutes or 0) * 60 - self.seconds)

    def verdict(self, budget: Budget) -> tuple[StopReason | None, int]:
        """Return why the crawl is over, if it is, and the lowest priority that is still wanted."""
        spent, max_pages = self.pages(budget)
        standing = stopping.Standing(
            pages_left=max_pages - spent,
            seconds=self.seconds,
            pages_since_answer=self.pages_since_answer,
            pages_since_advance=self.pages_since_advance or 0,
            has_queued=self.has_work(_LOWEST),
            has_requested=self.has_work(_REQUESTED),
            is_idle=not (self.has_leases or self.unmerged),
            refreshing=self.refresh_max_pages is not None,
        )
        stop, requested_only = stopping.decide(standing, budget)
        return stop, _REQUESTED if requested_only else _LOWEST


class _ReadyHost(NamedTuple):
    id: int
    score: int
    robots_at: float
    crawl_delay: float
    failures: int
    answered: bool
    habits: str | None


async def claim(
    tx: Transaction,
    *,
    room: int,
    in_flight: int,
    held: Collection[int],
    revision: int,
    budget: Budget,
    politeness: Politeness,
) -> ClaimBatch:
    """Lease up to `room` URLs to this worker, which already has `held`, `in_flight` of them only just begun.

    A worker whose settings are of an older `revision` gets none.
    """
    leased = await tx.run(_LEASES)
    if forgotten := _leased_to(tx.worker, leased).difference(held):
        await leasing.release(tx, forgotten, politeness)  # given up, or claimed without our hearing of it
        leased = await tx.run(_LEASES)

    lost = set(held) - _leased_to(tx.worker, leased)
    asked_at = time.time()
    standing = _Standing(*await tx.one(_STANDING, worker=tx.worker))
    validity = LeaseValidity.of(lost, asked_at, standing.lease_seconds) if tx.shared else _UNLIMITED
    if not validity.is_sound:  # else a lost URL, claimed anew, would let its old visit commit
        room = 0
    spent, max_pages = standing.pages(budget)
    stop, floor = standing.verdict(budget)
    if standing.revision != revision:
        stop, room = None, 0
    if stop or not standing.has_work(floor) or standing.unmerged >= _MAX_UNMERGED:
        room = 0
    room = min(room, max_pages - spent)
    if not standing.has_work(_REQUESTED):
        room = min(room, delays.in_flight_limit(spent, max_pages) - in_flight)

    claims: list[Claim] = []
    wait_seconds = None
    if room > 0:
        clock = standing.clock
        choice = _Choice(tx, politeness, leased, clock, floor)
        claims = await choice.take(room, spent, standing.best or 0, delays.rivals_that_bar(spent, max_pages))
        claims = await _with_findings(tx, claims, refreshing=standing.refresh_max_pages is not None)
        if len(claims) < room and (ready_at := (await tx.one(_NEXT_READY, floor=floor, after=clock))[0]):
            wait_seconds = ready_at - clock
            patience_seconds = standing.patience_seconds(budget, politeness)
            is_idle = not (claims or standing.has_leases or standing.unmerged)
            if is_idle and wait_seconds > patience_seconds:
                (ready_at,) = await tx.one(_ALL_REST_UNTIL, floor=floor)
                stop = "max_minutes" if ready_at and ready_at - clock > patience_seconds else None
    charged = sum(not each.for_robots for each in claims)
    await leasing.charge(tx, charged, max_pages)
    spent += charged
    return ClaimBatch(
        claims, stop, wait_seconds, spent, max_pages, standing.tokens, standing.revision, validity
    )


def _leased_to(worker: str, leased: list[Row]) -> set[int]:
    return {url_id for url_id, _, holder, _ in leased if holder == worker}


async def _with_findings(tx: Transaction, claims: list[Claim], *, refreshing: bool) -> list[Claim]:
    """Give each claim the best scores so far, and the passages saved from its page if it was read before."""
    saved = defaultdict(list)
    if known := [each.url_id for each in claims if each.known]:
        for url_id, *passage in await tx.run(_SAVED, ids=known):
            saved[url_id].append(SavedPassage(*passage))
    best = await progress.load(tx) if claims else {}
    return [replace(each, saved=saved[each.url_id], refreshing=refreshing, best=best) for each in claims]


class _Choice:
    """One round of choosing. It skips rows that others have locked, and so waits for nobody."""

    def __init__(
        self, tx: Transaction, politeness: Politeness, leased: list[Row], clock: float, floor: int
    ) -> None:
        self._tx, self._politeness, self._clock, self._floor = tx, politeness, clock, floor
        self._count_leased(leased)

    async def take(self, room: int, spent: int, best: int, rivals: int | None) -> list[Claim]:
        """Lease up to `room` of the best URLs of the hosts that are ready."""
        busy = [host_id for host_id in self._leased if not self._free_slots(host_id)]
        found = await self._tx.run(_READY_HOSTS, floor=self._floor, busy=busy, limit=room)
        ready = {row[0]: _ReadyHost(*row) for row in found}
        if not ready:
            return []
        if self._tx.shared:  # only now that the hosts are locked can their leased not grow
            self._count_leased(await self._tx.run(_LEASES))
        depth = min(room, max(map(self._slots, ready.values())))
        best_urls = await self._tx.run(_BEST_URLS, ids=list(ready), limit=depth)
        candidates = [(StoredLink.of(row), row[len(LINK_COLUMNS) :]) for row in best_urls]
        candidates.sort(key=lambda each: (-each[0].score - ready[each[0].host_id].score, each[0].id))

        claims: list[Claim] = []
        for stored, history in candidates:
            host = ready[stored.host_id]
            priority = stored.score + host.score
            if len(claims) == room or priority < self._floor:
                break
            if not self._slots(host):
                continue
            bar = priority + int(SCALE * delays.FAR_BELOW)
            if rivals and bar < best < _REQUESTED:
                enough = rivals + len(claims)  # those just chosen still stand in the queue
                if ((await self._tx.one(_COUNT_RIVALS, bar=bar, limit=enough))[0] or 0) >= enough:
                    break
                best = priority  # links about as good as this one need no second count
            claims.append(self._claim(host, stored, history, spent + 1))
            spent += not claims[-1].for_robots
        if claims:
            await self._tx.run(_START, ids=[each.url_id for each in claims])
            await self._tx.each(_LEASE, map(self._lease, claims))
        await rows.rank_hosts(self._tx, ready)
        return claims

    def _count_leased(self, leased: list[Row]) -> None:
        self._leased = Counter(host_id for _, host_id, _, _ in leased)
        self._held = {host_id for _, host_id, _, holds_host in leased if holds_host}

    def _free_slots(self, host_id: int) -> int:
        return (
            0 if host_id in self._held else max(self._politeness.host_concurrency - self._leased[host_id], 0)
        )

    def _slots(self, host: _ReadyHost) -> int:
        free = self._free_slots(host.id)
        return min(free, 1) if self._goes_singly(host) else free

    def _needs_robots(self, host: _ReadyHost) -> bool:
        """The file's age counts from the end of its own delay, or a day-long one would leave no turn."""
        return host.robots_at + host.crawl_delay < self._clock - delays.ROBOTS_TTL_SECONDS

    def _goes_singly(self, host: _ReadyHost) -> bool:
        return self._needs_robots(host) or bool(
            host.failures or self._politeness.gap_seconds(host.crawl_delay)
        )

    def _claim(self, host: _ReadyHost, stored: StoredLink, history: Row, ordinal: int) -> Claim:
        crashes, *known = history
        is_plain = not (known[0] or stored.link.tier or stored.link.hops or stored.link.kind)
        self._leased[host.id] += 1
        if self._goes_singly(host):
            self._held.add(host.id)
        return Claim(
            url_id=stored.id,
            host_id=host.id,
            path=stored.path,
            link=stored.link,
            ordinal=ordinal,
            for_robots=self._needs_robots(host),
            robots_at=host.robots_at,
            gap_seconds=self._politeness.gap_seconds(host.crawl_delay),
            holds_host=host.id in self._held,
            host_failures=host.failures,
            host_answered=bool(host.answered),
            crashes=crashes,
            known=KnownPage(*known) if known[0] else None,
            alias_of=Habits.loads(host.habits).alias(stored.link.url, stored.path) if is_plain else None,
        )

    def _lease(self, claim: Claim) -> dict[str, object]:
        return {
            "url_id": claim.url_id,
            "host_id": claim.host_id,
            "worker": self._tx.worker,
            "holds_host": claim.holds_host,
            "charged": not claim.for_robots,
        }
