"""How far a crawl has come with a question, and what it should look for next."""

from collections.abc import Sequence
from typing import NamedTuple

from policies.answers.hops import next_hops
from policies.answers.parts import parts_of
from policies.answers.results import Finding
from policies.answers.verdicts import judge_part


class Progress(NamedTuple):
    """What a question's best passages say of it."""

    best: dict[str, float]  # the best score for each query: those of its parts, then those of next hops
    open_queries: list[str]  # the ones to steer by; none if the question itself will do
    is_answered: bool


def assess(question: str, findings: Sequence[Finding]) -> Progress:
    """Return the progress that a question's shortlisted passages show."""
    parts, hops = parts_of(question), next_hops(question, findings)
    queries = [*(part.query for part in parts), *hops]
    best = {query: max((it.scores.get(query, 0.0) for it in findings), default=0.0) for query in queries}
    unanswered = [part.query for part in parts if judge_part(question, part, findings)[0] != "answered"]
    open_queries = [*(unanswered or [part.query for part in parts]), *hops]
    return Progress(best, [] if open_queries == [question] else open_queries, not unanswered)
