"""Reading a crawl, for people: its status, passages and URLs. Long lists come a batch at a time."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from sqlalchemy import Select, func, select

from policies import urls as url_policy
from policies.citations import passage_link
from policies.errors import UsageError
from policies.ranking import Ranker
from policies.score import SCALE, HostParts, LinkParts
from storage import rows
from storage.backends import Row
from storage.database import Transaction
from storage.records import Change, CitedPassage, Explanation, ScorePart, State, UrlRecord, Visit
from storage.schema import DATE_COLUMNS, Stage, crawl, hosts, pages, passages, questions, services, urls
from storage.statements import Statement, at_stage, one_of, param

BATCH = 500
MAX_ALSO_AT = 100
_MAX_TRAIL = 200
_STATES: dict[Stage, State] = {
    Stage.QUEUED: "queued",
    Stage.FETCHING: "fetching",
    Stage.READ: "read",
    Stage.FAILED: "failed",
    **dict.fromkeys((Stage.SKIPPED, Stage.BARRED, Stage.MOVED), "skipped"),
}

_cited = select(
    *(passages.c[name] for name in ("id", "text", "score", "heading", "pdf_page", "start", "end", "family")),
    *(pages.c[name] for name in ("url", "title", "fetched_at", "text_hash", "gone", *DATE_COLUMNS)),
    questions.c.text.label("question"),
).select_from(
    passages.outerjoin(pages, pages.c.url_id == passages.c.url_id).outerjoin(
        questions, questions.c.id == passages.c.question_id
    )
)
_CITED_FIELDS = _cited.selected_columns.keys()
_kin = passages.alias("kin")
_relatives = (
    select(_kin.c.id).where(_kin.c.family == passages.c.family).order_by(_kin.c.score.desc(), _kin.c.id)
)
_leads_its_family = passages.c.id == _relatives.limit(1).correlate(passages).scalar_subquery()
_PASSAGES = Statement(
    _cited.where(passages.c.score <= param("score"))
    .where((passages.c.score < param("score")) | (passages.c.id > param("after")))
    .where(passages.c.question_id.between(param("first"), param("last")), _leads_its_family)
    .order_by(passages.c.score.desc(), passages.c.id)
    .limit(param("limit"))
)
_PASSAGES_OF_PAGES = Statement(
    _cited.add_columns(passages.c.url_id, passages.c.question_id, passages.c.start.label("place"))
    .where(one_of(passages.c.url_id, param("ids")))
    .order_by(passages.c.score.desc(), passages.c.id)
)
_ALSO_AT = Statement(
    select(passages.c.family, pages.c.url)
    .join_from(passages, pages, pages.c.url_id == passages.c.url_id)
    .where(one_of(passages.c.family, param("families")), ~pages.c.gone)
    .order_by(passages.c.id)
)

_url_records = select(
    *(urls.c[name] for name in ("id", "key", "url", "stage", "reason", "score", "label", "context", "depth")),
    hosts.c.origin,
    hosts.c.bonus,
    pages.c.title,
    pages.c.published,
    pages.c.modified,
).select_from(
    urls.outerjoin(hosts, hosts.c.id == urls.c.host_id).outerjoin(pages, pages.c.url_id == urls.c.id)
)


def _paged(query: Select[*tuple[Any, ...]]) -> Statement:
    return Statement(query.where(urls.c.id > param("after")).order_by(urls.c.id).limit(BATCH))


_URLS: dict[Stage | None, Statement] = {
    None: _paged(_url_records),
    **{stage: _paged(_url_records.where(at_stage(stage))) for stage in Stage},
}
_URLS[Stage.QUEUED] = _paged(_url_records.where(urls.c.stage + 0 == 0))  # its index is not in this order
_URLS_BY_ID = Statement(_url_records.where(one_of(urls.c.id, param("ids"))))
_LOCATE = Statement(select(urls.c.id, urls.c.parts).where(urls.c.key == param("key")))
_PARENT = Statement(select(urls.c.parent_id).where(urls.c.id == param("url_id")))

_LEDGER = Statement(
    select(*(crawl.c[name] for name in ("pages", "tokens", "seconds", "stop_reason", "stop_detail")))
)
_HAS_READ = Statement(select(select(pages.c.url_id).exists()))
_COUNT_URLS = Statement(select(func.coalesce(func.sum(hosts.c.links), 0)))
_COUNT_STAGE = {stage: Statement(select(func.count()).where(at_stage(stage))) for stage in Stage if stage}
_COUNT_PASSAGES = Statement(select(func.count(passages.c.family.distinct())))
_has_passages = select(passages.c.id).where(passages.c.url_id == pages.c.url_id).exists()
_COUNT_UNDATED = Statement(
    select(func.count()).where(pages.c.published.is_(None), pages.c.modified.is_(None), _has_passages)
)
_REASONS = {
    stage: Statement(select(urls.c.reason, func.count()).where(at_stage(stage)).group_by(urls.c.reason))
    for stage in (Stage.FAILED, Stage.SKIPPED, Stage.BARRED)
}
_SPENDING = Statement(select(services.c.name, services.c.tokens).order_by(services.c.name))
_first_of_family = passages.c.id == (
    select(func.min(_kin.c.id))
    .where(_kin.c.family == passages.c.family)
    .correlate(passages)
    .scalar_subquery()
)
_on_page = passages.c.url_id == pages.c.url_id
_VISITS = Statement(
    select(
        pages.c.ordinal,
        pages.c.url,
        select(func.count()).where(_on_page, _first_of_family).scalar_subquery(),
        select(func.coalesce(func.max(passages.c.score), 0.0)).where(_on_page).scalar_subquery(),
    ).order_by(pages.c.ordinal)
)
_CHANGES = Statement(
    select(pages.c.url, pages.c.change, urls.c.reason, select(func.count()).where(_on_page).scalar_subquery())
    .join_from(pages, urls, urls.c.id == pages.c.url_id)
    .where(urls.c.kind == "", pages.c.change != "unchanged")
    .where((pages.c.change != "due") | (urls.c.stage + 0 > Stage.READ.value))
    .order_by(pages.c.url_id)
)
_COUNT_UNCHANGED = Statement(
    select(func.count()).where(urls.c.id == pages.c.url_id, urls.c.kind == "", pages.c.change == "unchanged")
)


async def ledger(tx: Transaction) -> Row:
    """Pages, tokens and seconds spent, and the reason for stopping with its detail."""
    return await tx.one(_LEDGER)


async def count_urls(tx: Transaction) -> dict[State, int]:
    counts: dict[State, int] = dict.fromkeys(_STATES.values(), 0)
    for stage, statement in _COUNT_STAGE.items():
        counts[_STATES[stage]] += (await tx.one(statement))[0]
    counts["queued"] = int((await tx.one(_COUNT_URLS))[0]) - sum(counts.values())
    return counts


async def count_passages(tx: Transaction) -> int:
    return int((await tx.one(_COUNT_PASSAGES))[0])


async def count_undated(tx: Transaction) -> int:
    return int((await tx.one(_COUNT_UNDATED))[0])


async def best_passages(
    tx: Transaction, scorer: str, question_ids: range, after: CitedPassage | None, limit: int
) -> list[CitedPassage]:
    """The next passages in order of score, each family once."""
    found = await tx.run(
        _PASSAGES,
        score=after.score if after else 2.0,
        after=after.id if after else 0,
        first=question_ids[0],
        last=question_ids[-1],
        limit=limit,
    )
    places: dict[int, dict[str, None]] = defaultdict(dict)
    for family, url in await tx.run(_ALSO_AT, families=[row[_CITED_FIELDS.index("family")] for row in found]):
        if len(places[family]) <= MAX_ALSO_AT:
            places[family][url] = None
    return [_cite(row, scorer, places) for row in found]


async def passages_at(
    tx: Transaction, scorer: str, places: Collection[tuple[int, int, int]]
) -> list[CitedPassage]:
    """Each place is a URL's id, a question's id and an offset."""
    found = await tx.run(_PASSAGES_OF_PAGES, ids=list({place[0] for place in places}))
    return [_cite(row[:-3], scorer, {}) for row in found if tuple(row[-3:]) in places]


async def why_nothing_read(tx: Transaction) -> str | None:
    """What became of the first few URLs, if not one page could be read."""
    if (await tx.one(_HAS_READ))[0]:
        return None
    for stages in ((Stage.FAILED, Stage.SKIPPED, Stage.BARRED), (Stage.QUEUED,)):
        records = [
            record for stage in stages for _, record in await url_records(tx, stage, 0) if record.reason
        ]
        if records:
            return "; ".join(f"{record.url}: {record.reason}" for record in records[:3])
    return None


def stages_of(state: State | None) -> list[Stage | None]:
    stages: list[Stage | None] = [stage for stage, name in _STATES.items() if name == state]
    if state and not stages:
        raise UsageError(
            f"no URL is in the state {state!r}; choose from {', '.join(dict.fromkeys(_STATES.values()))}"
        )
    return stages or [None]


async def url_records(tx: Transaction, stage: Stage | None, after: int) -> list[tuple[int, UrlRecord]]:
    """The next URLs in the order that they were found, each with its id."""
    return [(row[0], _url_record(row)) for row in await tx.run(_URLS[stage], after=after)]


async def shortlist(tx: Transaction, limit: int, per_host: int) -> list[UrlRecord]:
    best = await rows.shortlist(tx, limit, per_host)
    return await _records_of(tx, [stored.id for stored, _ in best if not stored.link.kind])


async def explain(tx: Transaction, url: str, ranker: Ranker) -> Explanation:
    origin, path = url_policy.key(url)
    known_hosts = await rows.load_hosts(tx, origins=[origin])
    found = await tx.run(_LOCATE, key=f"{known_hosts[0].id}{path}") if known_hosts else []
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
    values = (*rows.unpack(packed), *ranker.host_parts(origin, known_hosts[0].tally))
    weights = (*ranker.weights.link, *ranker.weights.host)
    parts = tuple(map(ScorePart, (*LinkParts._fields, *HostParts._fields), values, weights))
    return Explanation(records[-1], parts, tuple(records))


async def reasons(tx: Transaction) -> list[tuple[State, str, int]]:
    found = [
        (_STATES[stage], reason, count)
        for stage, statement in _REASONS.items()
        for reason, count in await tx.run(statement)
    ]
    if moved := (await tx.one(_COUNT_STAGE[Stage.MOVED]))[0]:
        found.append(("skipped", "redirects to another URL", moved))
    return sorted(found, key=lambda entry: -entry[2])


async def spending(tx: Transaction) -> dict[str, int]:
    return {row[0]: row[1] for row in await tx.run(_SPENDING)}


async def visits(tx: Transaction) -> list[Visit]:
    return [Visit(*row) for row in await tx.run(_VISITS)]


async def changes(tx: Transaction) -> tuple[list[Change], int]:
    """What the latest refresh found, and how many pages it found as they were."""
    found = [
        Change(url, "failed" if change == "due" else change, reason or f"{count} passage{'s' * (count != 1)}")
        for url, change, reason, count in await tx.run(_CHANGES)
    ]
    return found, (await tx.one(_COUNT_UNCHANGED))[0]


async def _records_of(tx: Transaction, ids: list[int]) -> list[UrlRecord]:
    by_id = {row[0]: _url_record(row) for row in await tx.run(_URLS_BY_ID, ids=ids)}
    return [by_id[url_id] for url_id in ids]


def _url_record(row: Row) -> UrlRecord:
    _, key, url, stage, reason, score, label, context, depth, origin, bonus, title, published, modified = row
    return UrlRecord(
        url=url or origin + key[key.index("/") :],
        state=_STATES[stage],
        reason=reason,
        score=(score + bonus) / SCALE,
        description=title or " - ".join(filter(None, (label, context))),
        depth=depth,
        published=published,
        modified=modified,
    )


def _cite(row: Row, scorer: str, places: dict[int, dict[str, None]]) -> CitedPassage:
    fields = dict(zip(_CITED_FIELDS, row, strict=True))
    also_at = tuple(url for url in places.get(fields.pop("family"), ()) if url != fields["url"])
    link = passage_link(fields["url"], fields["text"], fields["pdf_page"])
    fields["gone"] = bool(fields["gone"])
    return CitedPassage(**fields, scorer=scorer, link=link, also_at=also_at[:MAX_ALSO_AT])
