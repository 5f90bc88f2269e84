"""Which saved passages are worth a reader's time, and in what order."""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from policies.answers.parts import parts_of
from policies.passages import duplicates
from policies.passages.scores import ANSWER_SCORE, bar

SHORTLISTED = 20  # passages for each part of a question
_BEFORE_HOPS = 2


class Finding(NamedTuple):
    """A saved passage, as ordering and verdicts see it."""

    id: int
    text: str
    source: str  # its page's title and URL, its heading, and the question's names elsewhere on the page
    scores: Mapping[str, float]  # by the query of each part of the question, and of any next hop
    site: str = ""


def shortlist(question: str, findings: Sequence[Finding]) -> list[Finding]:
    """Return the best findings, with none that restates a better one or falls below the bar.

    The parts of the question take turns, the best answered first, so each has a place at the top. The best
    finding of a next hop follows the first two.
    """
    queries = dict.fromkeys(query for finding in findings for query in finding.scores)
    own = [
        query for query in queries if query == question or query in {it.query for it in parts_of(question)}
    ]
    rankings = sorted((_ranking(findings, query) for query in own), key=lambda it: -it[0])
    in_turns = list(filter(None, chain.from_iterable(zip_longest(*(ranking for _, ranking in rankings)))))
    hops = sorted((_ranking(findings, query) for query in queries if query not in own), key=lambda it: -it[0])
    place = max(_BEFORE_HOPS, len(own))
    in_turns[place:place] = [ranking[0] for best, ranking in hops if best >= ANSWER_SCORE]
    chosen: list[Finding] = []
    for finding in in_turns:
        if not any(duplicates.restates(finding.text, better.text) for better in chosen):
            chosen.append(finding)
    return chosen


def _ranking(findings: Sequence[Finding], query: str) -> tuple[float, list[Finding]]:
    """Return the best score for one query, and the findings that are worth having beside it."""
    ranked = sorted(findings, key=lambda finding: -finding.scores.get(query, 0.0))[:SHORTLISTED]
    best = ranked[0].scores.get(query, 0.0)
    return best, [finding for finding in ranked if finding.scores.get(query, 0.0) >= min(bar(best), best)]
