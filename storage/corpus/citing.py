"""Reading saved passages with their sources: best first, a batch at a time, and each repeat once."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import case, false, func, select

from policies.text.fragments import passage_link
from storage.corpus.deployments import without_deployment_dates
from storage.corpus.details import Details
from storage.db.backends import Row
from storage.db.database import Transaction
from storage.db.statements import Statement, one_of, param
from storage.records import CitedPassage, EarlierPassage
from storage.schema import DATE_COLUMNS, history, pages, passages, questions

BATCH = 500
MAX_ALSO_AT = 100

_cited = select(
    *(passages.c[name] for name in ("id", "text", "score", "heading", "pdf_page", "start", "end", "cluster")),
    passages.c.text_hash,
    passages.c.details,
    *(pages.c[name] for name in ("url", "title", "fetched_at", "gone", *DATE_COLUMNS)),
    questions.c.text.label("question"),
).select_from(
    passages.outerjoin(pages, pages.c.url_id == passages.c.url_id).outerjoin(
        questions, questions.c.id == passages.c.question_id
    )
)
_CITED_FIELDS = _cited.selected_columns.keys()
_member = passages.alias("member")
_member_is_gone = (
    select(pages.c.gone).where(pages.c.url_id == _member.c.url_id).correlate(_member).scalar_subquery()
)
_a_member = select(_member.c.id).where(_member.c.cluster == passages.c.cluster).limit(1).correlate(passages)
_best_member = _a_member.order_by(_member.c.score.desc(), _member.c.id).scalar_subquery()
_live_member = _a_member.where(~_member_is_gone)
# The nearest is looked for first, so that a large cluster is walked once and not once for each member.
_live_member_ahead = func.coalesce(
    _live_member.where(_member.c.score == passages.c.score, _member.c.id < passages.c.id)
    .order_by(_member.c.id.desc())
    .scalar_subquery(),
    _live_member.where(_member.c.score > passages.c.score)
    .order_by(_member.c.score, _member.c.id.desc())
    .scalar_subquery(),
)
# A page that is gone is cited only if no other has the passage.
LEADS_ITS_CLUSTER = case(
    (~pages.c.gone, _live_member_ahead.is_(None)),
    (passages.c.id == _best_member, _live_member.scalar_subquery().is_(None)),
    else_=false(),
)
_leaders = (
    _cited.where(passages.c.question_id.between(param("first"), param("last")), LEADS_ITS_CLUSTER)
    .order_by(passages.c.score.desc(), passages.c.id)
    .limit(param("limit"))
)
# Apart, the index can start both where the last batch ended, however many scores are equal.
_TIED = Statement(_leaders.where(passages.c.score == param("score"), passages.c.id > param("after")))
_LOWER = Statement(_leaders.where(passages.c.score < param("score")))
_PASSAGES_OF_PAGES = Statement(
    _cited.add_columns(passages.c.url_id, passages.c.question_id, passages.c.start.label("place"))
    .where(one_of(passages.c.url_id, param("ids")))
    .order_by(passages.c.score.desc(), passages.c.id)
)
_BY_ID = Statement(_cited.where(one_of(passages.c.id, param("ids"))))
_earlier = (
    select(
        history.c.id.label("place"),
        history.c.passage_id.label("id"),
        *history.c["text", "score", "heading", "pdf_page", "start", "end", "text_hash", "details"],
        *history.c[("title", "fetched_at", "saved_at", "replaced_at", *DATE_COLUMNS)],
        *pages.c["url", "gone"],
        questions.c.text.label("question"),
    )
    .join_from(history, pages, pages.c.url_id == history.c.url_id)
    .join(questions, questions.c.id == history.c.question_id)
)
_EARLIER = Statement(_earlier.where(history.c.id > param("after")).order_by(history.c.id).limit(BATCH))
_ALSO_AT = Statement(
    select(passages.c.cluster, pages.c.url)
    .join_from(passages, pages, pages.c.url_id == passages.c.url_id)
    .where(one_of(passages.c.cluster, param("clusters")), ~pages.c.gone)
    .order_by(passages.c.id)
)


async def best_passages(
    tx: Transaction, scorer: str, question_ids: range, after: CitedPassage | None, limit: int
) -> list[CitedPassage]:
    """Read the next passages in order of score, one of each duplicate cluster."""
    bounds = {"score": after.score if after else 2.0, "first": question_ids[0], "last": question_ids[-1]}
    found = [*await tx.run(_TIED, **bounds, after=after.id, limit=limit)] if after else []
    found += await tx.run(_LOWER, **bounds, limit=limit - len(found))
    return await _with_repeats(tx, scorer, found)


async def passages_by_id(tx: Transaction, scorer: str, ids: Sequence[int]) -> list[CitedPassage]:
    """Return the passages that have these ids, in the same order."""
    found = await _with_repeats(tx, scorer, await tx.run(_BY_ID, ids=list(ids)))
    return sorted(found, key=lambda passage: ids.index(passage.id))


async def _with_repeats(tx: Transaction, scorer: str, found: Sequence[Row]) -> list[CitedPassage]:
    places: dict[int, dict[str, None]] = defaultdict(dict)
    for cluster, url in await tx.run(
        _ALSO_AT, clusters=[row[_CITED_FIELDS.index("cluster")] for row in found]
    ):
        if len(places[cluster]) <= MAX_ALSO_AT:
            places[cluster][url] = None
    return await without_deployment_dates(tx, [_cite(row, scorer, places) for row in found])


async def passages_at(
    tx: Transaction, scorer: str, places: Collection[tuple[int, int, int]]
) -> list[CitedPassage]:
    """Read the passages at some places, each a URL's id, a question's id and an offset."""
    found = await tx.run(_PASSAGES_OF_PAGES, ids=list({place[0] for place in places}))
    cited = [_cite(row[:-3], scorer, {}) for row in found if tuple(row[-3:]) in places]
    return await without_deployment_dates(tx, cited)


async def earlier_passages(tx: Transaction, scorer: str, after: int) -> list[tuple[int, EarlierPassage]]:
    """Read the next replaced passages, each with its place in the history."""
    names = _earlier.selected_columns.keys()
    found = [dict(zip(names, row, strict=True)) for row in await tx.run(_EARLIER, after=after)]
    return [(it.pop("place"), EarlierPassage(**_completed(it), scorer=scorer, also_at=())) for it in found]


def _cite(row: Row, scorer: str, places: dict[int, dict[str, None]]) -> CitedPassage:
    fields = dict(zip(_CITED_FIELDS, row, strict=True))
    also_at = tuple(url for url in places.get(fields.pop("cluster"), ()) if url != fields["url"])
    return CitedPassage(**_completed(fields), scorer=scorer, also_at=also_at[:MAX_ALSO_AT])


def _completed(fields: dict[str, Any]) -> dict[str, Any]:
    """Turn stored values into a passage's fields."""
    details = Details.loads(fields.pop("details")).cited_fields(fields["heading"])
    link = passage_link(fields["url"], fields["text"], fields["pdf_page"])
    return fields | details | {"link": link, "gone": bool(fields["gone"])}
