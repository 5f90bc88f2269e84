"""What a running job tells its caller. The library itself prints nothing."""

from collections.abc import Callable
from dataclasses import dataclass

from policies.text.credentials import redact_fields
from storage.records import CitedPassage


@dataclass(frozen=True, slots=True)
class Notice:
    """One line for a person: a changed setting, a fallback, a pause."""

    text: str

    def __post_init__(self) -> None:
        redact_fields(self, "text")


@dataclass(frozen=True, slots=True)
class Download:
    """How far a model's download has come."""

    model: str
    done_bytes: int
    total_bytes: int


@dataclass(frozen=True, slots=True)
class Progress:
    """Where the crawl stands, after a URL's outcome was committed."""

    url: str
    outcome: str  # such as "2 passages", "nothing kept" or "HTTP 404"
    pages: int  # of the budget, spent on fetches that have ended; on PostgreSQL, also on those under way
    max_pages: int
    passages: int
    tokens: int

    def __post_init__(self) -> None:
        redact_fields(self, "url", "outcome")


Event = Notice | Download | Progress | CitedPassage
Listener = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The listener of a caller who passed none."""
