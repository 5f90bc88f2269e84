"""Sharing out the merging of reports among workers, each of which locks only the hosts that it changes.

What belongs to a host that another worker has locked is posted to the inbox, so nobody waits. In a
file there is one writer, who has every lock.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from sqlalchemy import select

from policies import urls
from storage.db.database import Transaction
from storage.db.statements import Statement, inserting, one_of, try_lock
from storage.frontier import outcomes
from storage.frontier.outcomes import Report
from storage.schema import inbox

_POSTS_TRIED = 16

_POST = inserting(inbox, ["origin", "reports"])
_oldest = select(inbox.c.id, inbox.c.origin).order_by(inbox.c.id).limit(_POSTS_TRIED).subquery()
_ours = select(_oldest.c.id).where(try_lock(_oldest.c.origin)).scalar_subquery()
_COLLECT = Statement(inbox.delete().where(one_of(inbox.c.id, _ours)).returning(inbox.c.id, inbox.c.reports))


async def take_turn(tx: Transaction, reports: Sequence[Report]) -> tuple[list[Report], set[str]]:
    """Return what can be merged now of these and of posted reports, and the origins locked. Post the rest."""
    posts = sorted(map(tuple, await tx.run(_COLLECT)))
    reports = [*(report for _, text in posts for report in outcomes.loads(text)), *reports]
    origins = [[urls.key(link.url).origin for link in report.links] for report in reports]
    locked = await tx.try_locks({report.origin for report in reports}.union(*origins))
    ours = []
    waiting: dict[str, list[Report]] = defaultdict(list)
    for report, of_links in zip(reports, origins, strict=True):
        if report.origin not in locked or (report.redirected and not locked.issuperset(of_links)):
            waiting[report.origin].append(report)
            continue
        now, later = _split(report, of_links, locked)
        ours.append(now)
        if later:
            waiting[later.origin].append(later)
    await tx.each(_POST, ({"origin": key, "reports": outcomes.dumps(it)} for key, it in waiting.items()))
    return ours, locked


def _split(report: Report, origins: Sequence[str], locked: Collection[str]) -> tuple[Report, Report | None]:
    """Part a report from its links to hosts that are not locked, which become a report of their own."""
    links = list(zip(origins, report.links, strict=True))
    left = [(origin, link) for origin, link in links if origin not in locked]
    if not left:
        return report, None
    later = Report([link for _, link in left], origin=left[0][0], duplicate=report.duplicate)
    return report._replace(links=[link for origin, link in links if origin in locked]), later
