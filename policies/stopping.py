"""When a crawl has done its job."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from policies.passages.scores import LIKELY_ANSWER

StopReason = Literal[
    "answered", "unpromising", "exhausted", "max_pages", "max_tokens", "max_minutes", "interrupted", "error"
]

_AS_GOOD = 0.02
_PATIENCE_WITHOUT_ANSWER = 2  # times that with one, since giving up too soon costs the whole answer


@dataclass(frozen=True)
class Budget:
    max_pages: int
    max_tokens: int
    patience: int
    max_minutes: float | None = None
    named_only: bool = False  # pages go to URLs that the caller named, and to no link
    harvest: bool = False  # it goes on for as long as pages add to the topic

    @property
    def patience_without_answer(self) -> int:
        """How many pages in a row may hold nothing like an answer before the crawl gives up; 0 for any."""
        return _PATIENCE_WITHOUT_ANSWER * self.patience


def adds_to_answer(score: float, best_so_far: float) -> bool:
    """Whether a new passage is an answer about as good as the best one, and not just more on the topic."""
    return score >= max(LIKELY_ANSWER, best_so_far - _AS_GOOD)


class Standing(NamedTuple):
    """What the decision to stop rests on."""

    pages_left: int
    seconds: float
    pages_since_answer: int | None  # the least over all questions; None while one of them has no answer
    pages_since_advance: int  # since a new passage last seemed to answer any question
    has_queued: bool
    has_requested: bool  # a queued URL was named by the user, or is due in a refresh
    is_idle: bool  # no fetch is under way, which might yet add links or give its page back
    refreshing: bool


def decide(standing: Standing, budget: Budget) -> tuple[StopReason | None, bool]:
    """Return why the crawl is over, if it is, and whether only requested URLs are still wanted."""
    requested_only = standing.refreshing or budget.named_only
    if standing.is_idle and not (standing.has_requested if requested_only else standing.has_queued):
        return "max_pages" if budget.named_only else "exhausted", requested_only
    if standing.is_idle and standing.pages_left <= 0:
        return "max_pages", requested_only
    if budget.max_minutes is not None and standing.seconds >= budget.max_minutes * 60:
        return "max_minutes", requested_only
    if budget.harvest:
        if not standing.refreshing and 0 < budget.patience <= standing.pages_since_advance:
            return None if standing.has_requested else "exhausted", True
        return None, requested_only
    if not standing.refreshing and 0 < budget.patience <= (standing.pages_since_answer or 0):
        return None if standing.has_requested else "answered", True
    if not standing.refreshing and 0 < budget.patience_without_answer <= standing.pages_since_advance:
        return None if standing.has_requested else "unpromising", True
    return None, requested_only
