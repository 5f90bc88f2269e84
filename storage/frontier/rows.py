"""Rows of the frontier as Python values, and the statements that several of its parts share."""

from collections.abc import AsyncIterator, Collection, Iterable
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, FromClause, Subquery, func, literal_column, select

from policies.ranking.candidate import Candidate
from policies.ranking.relevance import QuestionStats
from policies.ranking.stats import VisitStats
from policies.reasons import Reason
from policies.urls.habits import Habits
from storage.db.backends import Row
from storage.db.database import Transaction
from storage.db.statements import Statement, at_stage, one_of, param, unindexed_stage
from storage.schema import REASON, Stage, hosts, urls

STATS_COLUMNS = [field.name for field in fields(VisitStats)]
_origin = select(hosts.c.origin).where(hosts.c.id == urls.c.host_id).correlate(urls).scalar_subquery()
LINK_COLUMNS: list[ColumnElement[Any]] = [
    *(urls.c[name] for name in ("id", "key", "host_id", "stage", "score", *Candidate._fields)),
    _origin,
]
IS_READ_INDEX = (urls.c.kind != literal_column("''")) & (unindexed_stage == Stage.READ.value)
BATCH = 2000


class StoredLink(NamedTuple):
    """A row of `urls`: where the URL stands, and the evidence about it."""

    id: int
    host_id: int
    origin: str
    path: str
    stage: int
    score: int
    link: Candidate

    @property
    def key(self) -> str:
        return f"{self.host_id}{self.path}"

    @classmethod
    def of(cls, row: Row) -> "StoredLink":
        """Read a row that begins with `LINK_COLUMNS`."""
        url_id, key, host_id, stage, score, url, *rest, origin = row[: len(LINK_COLUMNS)]
        path = key[key.index("/") :]
        return cls(url_id, host_id, origin, path, stage, score, Candidate(url or origin + path, *rest))


@dataclass(slots=True)
class Host:
    """A row of `hosts`, as far as ranking needs it."""

    id: int
    origin: str
    closed: Reason | None
    stats: VisitStats
    habits: Habits
    is_home: bool  # a seed is here


def reason_values(reason: Reason | None) -> dict[str, str | None]:
    """The values of the two columns that hold a reason."""
    return {"reason_code": reason and reason.code.value, "reason": reason and reason.text}


def batches_of(*columns: Any, where: ColumnElement[bool]) -> Statement:
    """Build a query for `batches`. Its rows have `LINK_COLUMNS`, and then `columns`."""
    query = select(*LINK_COLUMNS, *columns).where(where, urls.c.id > param("after"))
    return Statement(query.order_by(urls.c.id).limit(BATCH))


async def batches(tx: Transaction, query: Statement, **params: Any) -> AsyncIterator[list[Row]]:
    """Yield a query's rows a batch at a time, in the order of their ids."""
    after = 0
    while batch := await tx.run(query, after=after, **params):
        yield batch
        after = batch[-1][0]


def best_of_each(host: FromClause, limit: Any) -> ColumnElement[bool]:
    """Join `urls` to the best `limit` queued URLs of each row of `host`, by the index alone."""
    queued = urls.alias("queued")
    best = (
        select(queued.c.id)
        .where(queued.c.host_id == host.c.id, at_stage(Stage.QUEUED, queued))
        .order_by(queued.c.score.desc(), queued.c.id)
        .limit(limit)
        .correlate(host)
    )
    return one_of(urls.c.id, best.scalar_subquery())


def leading_hosts(limit: Any) -> Subquery:
    """Select the id and the score of the `limit` hosts whose best URLs rank highest."""
    waiting = select(hosts.c.id, hosts.c.score).where(hosts.c.priority.is_not(None))
    return waiting.order_by(hosts.c.priority.desc()).limit(limit).subquery("leading_hosts")


_leading = leading_hosts(param("limit"))
_SHORTLIST = Statement(
    select(*LINK_COLUMNS, _leading.c.score)
    .join_from(_leading, urls, best_of_each(_leading, param("limit")))
    .order_by((urls.c.score + _leading.c.score).desc(), urls.c.id)
)
_LINKS = Statement(select(*LINK_COLUMNS).where(one_of(urls.c.id, param("ids"))))
_HOST_COLUMNS = select(*hosts.c[("id", "origin", "habits", "home", *REASON, *STATS_COLUMNS)])
_HOSTS = Statement(
    _HOST_COLUMNS.where(one_of(hosts.c.id, param("ids")) | one_of(hosts.c.origin, param("origins")))
)
_LOCK_HOSTS = Statement(
    select(hosts.c.id).where(one_of(hosts.c.id, param("ids"))).order_by(hosts.c.id).with_for_update()
)
_best_queued = select(func.max(urls.c.score)).where(urls.c.host_id == hosts.c.id, at_stage(Stage.QUEUED))
BEST_QUEUED_SCORE = _best_queued.scalar_subquery()  # of the host that is being updated
_RANK_HOSTS = Statement(
    hosts.update().where(one_of(hosts.c.id, param("ids"))).values(priority=hosts.c.score + BEST_QUEUED_SCORE)
)


async def shortlist(tx: Transaction, limit: int, per_host: int) -> list[tuple[StoredLink, int]]:
    """Read the best queued links with their hosts' scores: each host's top `per_host`, then more."""
    taken: dict[int, int] = {}
    rounds: list[tuple[int, int, Row]] = []
    for row in await tx.run(_SHORTLIST, limit=limit):
        host_id = row[2]
        taken[host_id] = taken.get(host_id, -1) + 1
        rounds.append((taken[host_id] // per_host, len(rounds), row))
    chosen = sorted(sorted(rounds)[:limit], key=lambda entry: entry[1])
    return [(StoredLink.of(row), row[-1]) for _, _, row in chosen]


async def load_links(tx: Transaction, ids: Iterable[int]) -> list[StoredLink]:
    return list(map(StoredLink.of, await tx.run(_LINKS, ids=list(ids))))


async def load_hosts(tx: Transaction, ids: Iterable[int] = (), origins: Iterable[str] = ()) -> list[Host]:
    rows = await tx.run(_HOSTS, ids=list(ids), origins=list(origins))
    return [
        Host(host_id, origin, Reason.of(code, text), VisitStats(*stats), Habits.loads(habits), bool(home))
        for host_id, origin, habits, home, code, text, *stats in rows
    ]


async def lock_hosts(tx: Transaction, ids: Collection[int]) -> None:
    """Lock hosts, all at once and in one order, so that nobody waits long or in a circle."""
    if ids and tx.shared:
        await tx.run(_LOCK_HOSTS, ids=list(ids))


async def rank_hosts(tx: Transaction, ids: Collection[int]) -> None:
    """Bring the priority of locked hosts into line with their queues."""
    if ids:
        await tx.run(_RANK_HOSTS, ids=list(ids))


def values_of(record: VisitStats | QuestionStats) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__slots__}
