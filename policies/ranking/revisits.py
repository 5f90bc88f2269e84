"""Which of the pages already read are worth reading again for a new question."""

from policies.dates.evidence import Dated
from policies.ranking.candidate import Candidate
from policies.ranking.features import Ranker
from policies.ranking.freshness import last_updated, within


def priority(
    ranker: Ranker, link: Candidate, path: str, title: str, passage: str, *dates: str | None
) -> float | None:
    """Rate a page from 0 to 1 for the newest question, or None if it lies outside the dates asked for.

    Its text is not stored, so it is judged by its title, its links' words and one of its passages.
    """
    updated = last_updated(*(Dated(value, "", "medium") if value else None for value in dates))
    if within(updated, ranker.preferences.since, ranker.preferences.until) is False:
        return None
    return ranker.relevances(link._replace(label=f"{title} {link.label}", context=passage), path)[-1]
