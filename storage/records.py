"""What a stored crawl gives back. Field names are those of the JSON Lines exports.

No record holds a credential: those in its URLs are masked when it is made.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from policies.answers.verdicts import Verdict
from policies.politeness.obstacles import Obstacle
from policies.research.plans import ResearchPlan
from policies.stopping import StopReason as StopReason
from policies.text.credentials import redact_fields, without_echoes

State = Literal["queued", "fetching", "read", "failed", "skipped"]


@dataclass(frozen=True, slots=True)
class CitedPassage:
    """A saved passage with its source and dates."""

    id: int
    question: str
    text: str
    score: float
    scorer: str
    url: str
    link: str  # opens the page at the passage
    title: str
    heading: str
    pdf_page: int | None
    also_at: tuple[str, ...]  # other pages with the same or nearly the same passage
    fetched_at: str
    start: int  # offsets in the page text whose hash is `text_hash`
    end: int
    text_hash: str
    published: str | None
    published_source: str | None
    published_confidence: str | None
    modified: str | None
    modified_source: str | None
    modified_confidence: str | None
    gone: bool  # a refresh found the page removed
    heading_path: tuple[str, ...] = ()  # all the headings above it, outermost first
    columns: str = ""  # the header row, if it starts among the rows of a table
    focus: int = 0  # where in `text` the stretch that scored best begins
    language: str = ""  # of its page
    # Of its question, once it is read from a stored crawl. It is the same passage whatever they are.
    verdict: str | None = field(default=None, compare=False)
    missing: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        for name in ("text", "title", "heading"):
            object.__setattr__(self, name, without_echoes(getattr(self, name), self.url))
        redact_fields(self, "question", "url", "link", "title", "also_at")


@dataclass(frozen=True, slots=True, kw_only=True)
class EarlierPassage(CitedPassage):
    """A passage that a refresh replaced, with its page's title and dates as they then were."""

    saved_at: str
    replaced_at: str


@dataclass(frozen=True, slots=True)
class UrlRecord:
    """A URL that the crawl knows of."""

    url: str
    state: State
    reason: str | None
    score: float
    description: str  # the page's title once read; before that, what links call it
    depth: int
    published: str | None
    modified: str | None

    def __post_init__(self) -> None:
        object.__setattr__(self, "description", without_echoes(self.description, self.url))
        redact_fields(self, "url", "reason", "description")


@dataclass(frozen=True, slots=True)
class ScorePart:
    """One named part of a score, which is the sum of `value * weight` over its parts."""

    name: str
    value: float
    weight: float


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why a URL stands where it does."""

    record: UrlRecord
    parts: tuple[ScorePart, ...]
    trail: tuple[UrlRecord, ...]  # the links that led here, from a seed to this URL


@dataclass(frozen=True, slots=True)
class Visit:
    """One page read, for plotting what was found against what was spent."""

    pages: int  # spent so far
    url: str
    passages: int  # new ones from this page
    best_score: float

    def __post_init__(self) -> None:
        redact_fields(self, "url")


@dataclass(frozen=True, slots=True)
class Status:
    """Progress, spending, and why the crawl stopped."""

    db: str  # without any password
    questions: tuple[str, ...]  # the main question first
    scorer: str
    running: bool
    stop_reason: StopReason | None
    stop_detail: str  # the reason as a sentence, with what to do next
    pages: int
    max_pages: int
    tokens: int
    max_tokens: int
    minutes: float
    max_minutes: float | None
    urls: dict[State, int]
    passages: int  # repeats counted once
    undated_kept: int | None  # pages with passages but no date, when there is a date filter
    options: dict[str, Any]
    verdicts: tuple[Verdict, ...]  # one for each question
    obstacle: Obstacle | None = None  # what most kept the crawl from the answer
    plans: tuple[ResearchPlan, ...] = ()  # of a language model, oldest first

    def __post_init__(self) -> None:
        redact_fields(self, "questions", "stop_detail", "options")


@dataclass(frozen=True, slots=True)
class Change:
    """What a refresh found at one URL."""

    url: str
    kind: Literal["changed", "gone", "new", "failed"]
    detail: str
    added: tuple[str, ...] = ()  # the text of each passage
    removed: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("added", "removed"):
            texts = tuple(without_echoes(text, self.url) for text in getattr(self, name))
            object.__setattr__(self, name, texts)
        redact_fields(self, "url", "detail")
