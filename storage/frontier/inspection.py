"""Reading the URLs that a crawl knows: in the order found, as a shortlist, or one with its score."""

from typing import Any

from sqlalchemy import Select, func, select

from policies import urls as url_policy
from policies.errors import UsageError
from policies.ranking.candidate import Candidate, Tier
from policies.ranking.features import Ranker
from policies.ranking.score import SCALE
from policies.text import credentials
from storage.db.backends import Row
from storage.db.database import Transaction
from storage.db.statements import Statement, at_stage, one_of, param, unindexed_stage
from storage.frontier import rows
from storage.frontier.parts import PartLayout
from storage.frontier.rows import StoredLink
from storage.records import Explanation, ScorePart, State, UrlRecord
from storage.schema import Stage, hosts, pages, urls

_BATCH = 500
_MAX_TRAIL = 200
STATES: dict[Stage, State] = {
    Stage.QUEUED: "queued",
    Stage.FETCHING: "fetching",
    Stage.READ: "read",
    Stage.FAILED: "failed",
    **dict.fromkeys((Stage.SKIPPED, Stage.OUT_OF_SCOPE, Stage.MOVED), "skipped"),
}

_url_records = select(
    *(urls.c[name] for name in ("id", "key", "url", "stage", "reason", "score", "label", "context", "depth")),
    hosts.c.origin,
    hosts.c.score,
    pages.c.title,
    pages.c.published,
    pages.c.modified,
).select_from(
    urls.outerjoin(hosts, hosts.c.id == urls.c.host_id).outerjoin(pages, pages.c.url_id == urls.c.id)
)


def _paged(query: Select[*tuple[Any, ...]]) -> Statement:
    return Statement(query.where(urls.c.id > param("after")).order_by(urls.c.id).limit(_BATCH))


_URLS: dict[Stage | None, Statement] = {
    None: _paged(_url_records),
    **{stage: _paged(_url_records.where(at_stage(stage))) for stage in Stage},
}
_URLS[Stage.QUEUED] = _paged(_url_records.where(unindexed_stage == Stage.QUEUED.value))
_URLS_BY_ID = Statement(_url_records.where(one_of(urls.c.id, param("ids"))))
_LOCATE = Statement(select(urls.c.id, urls.c.parts).where(one_of(urls.c.key, param("keys"))))
_BEGINNING_SO = Statement(
    _url_records.where(hosts.c.origin == param("origin"), urls.c.key.like(param("pattern"))).order_by(
        urls.c.id
    )
)
_PARENT = Statement(select(urls.c.parent_id).where(urls.c.id == param("url_id")))

_SEEDS = rows.batches_of(where=(urls.c.tier >= Tier.SEED.value) & urls.c.parent_id.is_(None))
_COUNT_INDEXES = Statement(select(func.count()).where(rows.IS_READ_INDEX, urls.c.kind == param("kind")))
_READ_INDEXES = rows.batches_of(where=rows.IS_READ_INDEX & one_of(urls.c.kind, param("kinds")))
_HAS_READ = Statement(select(select(pages.c.url_id).exists()))


async def seeds(tx: Transaction) -> list[str]:
    """List the URLs that the user named, without those that they redirect to."""
    return [StoredLink.of(row).link.url async for found in rows.batches(tx, _SEEDS) for row in found]


async def count_indexes(tx: Transaction, kind: str) -> int:
    """Count the site indexes of one kind that have been read."""
    return int((await tx.one(_COUNT_INDEXES, kind=kind))[0])


async def read_indexes(tx: Transaction, kinds: list[str]) -> list[Candidate]:
    """List the site indexes of these kinds that have been read, in the order that they were found."""
    batches = rows.batches(tx, _READ_INDEXES, kinds=kinds)
    return [StoredLink.of(row).link async for found in batches for row in found]


async def why_nothing_read(tx: Transaction) -> str | None:
    """Say what became of the first few URLs, if not one page could be read."""
    if (await tx.one(_HAS_READ))[0]:
        return None
    for stages in ((Stage.FAILED, Stage.SKIPPED, Stage.OUT_OF_SCOPE), (Stage.QUEUED,)):
        records = [
            record for stage in stages for _, record in await url_records(tx, stage, 0) if record.reason
        ]
        if records:
            return "; ".join(f"{record.url}: {record.reason}" for record in records[:3])
    return None


def stages_of(state: State | None) -> list[Stage | None]:
    """List the stages behind a public state. None stands for all of them."""
    stages: list[Stage | None] = [stage for stage, name in STATES.items() if name == state]
    if state and not stages:
        raise UsageError(
            f"no URL is in the state {state!r}; choose from {', '.join(dict.fromkeys(STATES.values()))}"
        )
    return stages or [None]


async def url_records(tx: Transaction, stage: Stage | None, after: int) -> list[tuple[int, UrlRecord]]:
    """Read the next URLs in the order that they were found, each with its id."""
    return [(row[0], _url_record(row)) for row in await tx.run(_URLS[stage], after=after)]


async def shortlist(tx: Transaction, limit: int, per_host: int) -> list[UrlRecord]:
    """Read the best queued pages, taking `per_host` from each host before any gets more."""
    best = await rows.shortlist(tx, limit, per_host)
    return await _records_of(tx, [stored.id for stored, _ in best if not stored.link.kind])


async def unmasked(tx: Transaction, url: str) -> str:
    """Return the known URL that is shown as `url`, with its secrets. Any other URL comes back as it is."""
    if credentials.MASK not in url:
        return url
    shown = url_policy.key(url)
    pattern = "%" + shown.path.partition("?")[0].partition(credentials.MASK)[0] + "%"
    known = map(_address, await tx.run(_BEGINNING_SO, origin=shown.origin, pattern=pattern))
    return next((each for each in known if url_policy.key(credentials.redact(each)) == shown), url)


async def explain(tx: Transaction, url: str, ranker: Ranker) -> Explanation:
    """Read a URL's score parts, and the trail of links that led to it."""
    origin, path = url_policy.key(await unmasked(tx, url))
    known_hosts = await rows.load_hosts(tx, origins=[origin])
    keys = [f"{host.id}{each}" for host in known_hosts for each in {path, host.habits.without_session(path)}]
    found = await tx.run(_LOCATE, keys=keys)
    if not found:
        raise UsageError(f"the crawl has met no link to {url}; `forage urls` lists those it knows")
    url_id, packed = found[0]
    trail = [url_id]
    while (
        len(trail) < _MAX_TRAIL
        and (parent := (await tx.one(_PARENT, url_id=trail[-1]))[0])
        and parent not in trail
    ):
        trail.append(parent)
    records = await _records_of(tx, trail[::-1])
    of_host = ranker.host_parts(origin, known_hosts[0].stats, is_home=known_hosts[0].is_home)
    values = (await PartLayout.load(tx)).unpack(packed) | of_host
    parts = tuple(ScorePart(name, values.get(name, 0.0), weight) for name, weight in ranker.weights.items())
    return Explanation(records[-1], parts, tuple(records))


async def _records_of(tx: Transaction, ids: list[int]) -> list[UrlRecord]:
    by_id = {row[0]: _url_record(row) for row in await tx.run(_URLS_BY_ID, ids=ids)}
    return [by_id[url_id] for url_id in ids]


def _address(row: Row) -> str:
    key, url, origin = row[1], row[2], row[_url_records.selected_columns.keys().index("origin")]
    return str(url or origin + key[key.index("/") :])


def _url_record(row: Row) -> UrlRecord:
    stage, reason, score, label, context, depth, _, host_score, title, published, modified = row[3:]
    return UrlRecord(
        url=_address(row),
        state=STATES[stage],
        reason=reason,
        score=(score + host_score) / SCALE,
        description=title or " - ".join(filter(None, (label, context))),
        depth=depth,
        published=published,
        modified=modified,
    )
