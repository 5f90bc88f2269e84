"""Dates that only tell when a site was deployed.

A server reports when a file was last written. If several pages of one site have the same day from that
source alone, the site was rebuilt on that day, and their text may be far older.
"""

from collections import Counter
from dataclasses import replace

from sqlalchemy import select

from policies import urls
from policies.dates.evidence import FILE_TIME_SOURCES
from storage.db.database import Transaction
from storage.db.statements import Statement, one_of, param
from storage.records import CitedPassage
from storage.schema import pages

_LEAST_PAGES = 3
_SAMPLED_PAGES = 5000

_WRITTEN_ON = Statement(
    select(pages.c.url, pages.c.modified)
    .where(one_of(pages.c.modified, param("days")), one_of(pages.c.modified_source, param("sources")))
    .limit(_SAMPLED_PAGES)
)


async def without_deployment_dates(tx: Transaction, cited: list[CitedPassage]) -> list[CitedPassage]:
    """Return the passages, less any `modified` date that is their site's deployment."""
    days = {it.modified for it in cited if it.modified_source in FILE_TIME_SOURCES}
    if not days:
        return cited
    written = await tx.run(_WRITTEN_ON, days=list(days), sources=list(FILE_TIME_SOURCES))
    sharing = Counter((urls.key(url).origin, day) for url, day in written)
    return [
        replace(it, modified=None, modified_source=None, modified_confidence=None)
        if it.modified_source in FILE_TIME_SOURCES
        and sharing[urls.key(it.url).origin, it.modified] >= _LEAST_PAGES
        else it
        for it in cited
    ]
