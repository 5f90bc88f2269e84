"""What the latest refresh did to each page's passages."""

from collections import defaultdict

from sqlalchemy import func, select

from policies.text.strings import counted
from storage.db.database import Transaction
from storage.db.statements import Statement, unindexed_stage
from storage.records import Change
from storage.schema import Stage, crawl, history, pages, passages, urls

_latest = select(crawl.c.refreshes).scalar_subquery()
_is_page = (urls.c.id == pages.c.url_id) & (urls.c.kind == "")
_NOTED = Statement(
    select(pages.c.url_id, pages.c.url, pages.c.change, urls.c.reason)
    .where(_is_page, pages.c.change != "unchanged")
    .where((pages.c.change != "due") | (unindexed_stage > Stage.READ.value))
    .order_by(pages.c.url_id)
)
_COUNT_UNCHANGED = Statement(select(func.count()).where(_is_page, pages.c.change == "unchanged"))
_CURRENT = Statement(
    select(passages.c.url_id, passages.c.text)
    .where(pages.c.url_id == passages.c.url_id)
    .where((pages.c.change == "new") | (pages.c.change == "gone") | (passages.c.added_in == _latest))
    .order_by(passages.c.url_id, passages.c.start)
)
_REPLACED = Statement(
    select(history.c.url_id, history.c.text)
    .where(history.c.replaced_in == _latest)
    .order_by(history.c.url_id, history.c.start)
)


async def latest(tx: Transaction) -> tuple[list[Change], int]:
    """List the pages whose passages changed, or that are newly gone or failed, and count those unchanged."""
    (unchanged,) = await tx.one(_COUNT_UNCHANGED)
    current, replaced = await _texts(tx, _CURRENT), await _texts(tx, _REPLACED)
    changes = []
    for url_id, url, kind, reason in await tx.run(_NOTED):
        now, before = current[url_id], replaced[url_id]
        added = tuple(text for text in now if text not in before)
        removed = tuple(text for text in before if text not in now)
        if kind == "due":
            changes.append(Change(url, "failed", reason))
        elif kind == "gone":
            changes.append(Change(url, kind, reason, removed=added))
        elif added or removed:
            counts = {"added": len(added), "removed": len(removed)}
            detail = ", ".join(
                f"{counted(count, 'passage')} {verb}" for verb, count in counts.items() if count
            )
            changes.append(Change(url, kind, detail, added, removed))
        else:
            unchanged += kind == "changed"
    return changes, unchanged


async def _texts(tx: Transaction, query: Statement) -> dict[int, dict[str, None]]:
    """Read each page's texts in order. One that was saved for several questions comes once."""
    texts: dict[int, dict[str, None]] = defaultdict(dict)
    for url_id, text in await tx.run(query):
        texts[url_id][text] = None
    return texts
