"""The structured content of the tools' replies. It says what their text says."""

from pydantic import BaseModel, Field

from crawler import State, StopReason, Verdict


class Citation(BaseModel, from_attributes=True):
    """A passage, quoted from a web page."""

    id: int
    question: str
    text: str
    score: float
    url: str
    link: str = Field(description="Opens the page at the passage")
    title: str
    heading: str
    published: str | None
    modified: str | None


class Url(BaseModel, from_attributes=True):
    url: str
    state: State
    reason: str | None
    score: float
    description: str


class Standing(BaseModel):
    """Where a crawl stands."""

    crawl: str = Field(description="Its name, which other tools take")
    running: bool
    stop_reason: StopReason | None
    note: str = Field(description="Why it stopped, and what to do next")
    pages_fetched: int
    urls_queued: int
    passages_saved: int
    verdicts: list[Verdict]


class Passages(BaseModel):
    passages: list[Citation]


class Written(BaseModel, from_attributes=True):
    """A language model's answer. A number in brackets counts among its sources, from 1."""

    question: str
    text: str
    model: str
    sources: list[Citation]


class Answers(BaseModel):
    answers: list[Written]


class Urls(BaseModel):
    urls: list[Url]


class Findings(Passages, Standing):
    """The best passages, in the order of their citation numbers."""


class Reading(Urls, Findings):
    """The passages of some URLs, and what became of each."""


class Crawls(BaseModel):
    crawls: list[Standing]
