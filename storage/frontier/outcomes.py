"""What a worker takes from the frontier, and what it brings back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from policies.dates.evidence import Dated
from policies.politeness.outages import Rewrite
from policies.ranking.candidate import Candidate
from policies.reasons import Reason
from storage.schema import DATE_COLUMNS, Stage


class KnownPage(NamedTuple):
    """What is stored of a page that is being read again."""

    text_hash: str
    line_hashes: bytes | None
    title: str
    gone: bool
    questions: int
    etag: str | None
    last_modified: str | None
    published: str | None
    published_source: str | None
    published_confidence: str | None
    modified: str | None
    modified_source: str | None
    modified_confidence: str | None

    def dates(self) -> dict[str, Any]:
        """The two dates, as `PageFacts` holds them."""
        flat = [getattr(self, name) for name in DATE_COLUMNS]
        return {"published": flat[0] and Dated(*flat[:3]), "modified": flat[3] and Dated(*flat[3:])}


class SavedPassage(NamedTuple):
    """A stored passage of a page that is being read again."""

    id: int
    question_id: int
    start: int
    end: int
    text: str
    heading: str
    pdf_page: int | None
    score: float
    details: str = ""  # a `Details`, as it is stored


@dataclass(frozen=True, slots=True)
class Claim:
    """A URL that is leased to one worker."""

    url_id: int
    host_id: int
    path: str
    link: Candidate
    ordinal: int  # pages spent, this one included
    for_robots: bool  # the host's robots.txt is to be fetched instead, free of charge
    robots_at: float
    gap_seconds: float
    holds_host: bool
    host_failures: int
    host_answered: bool
    crashes: int
    known: KnownPage | None
    saved: Sequence[SavedPassage] = ()
    refreshing: bool = False
    alias_of: str | None = None  # the URL to queue in its place, going by its host's habits
    best: Mapping[int, Mapping[str, float]] = field(default_factory=dict)  # see `progress.load`


class NewPassage(NamedTuple):
    """A passage that is yet to be stored."""

    question_id: int
    start: int
    end: int
    text: str
    heading: str
    pdf_page: int | None
    score: float
    details: str = ""  # a `Details`, as it is stored


class PageFacts(NamedTuple):
    """All that is kept of a page besides its passages."""

    url: str
    title: str
    text_hash: str
    gist: int
    questions: int
    fetched_at: str
    etag: str | None
    last_modified: str | None
    published: Dated | None
    modified: Dated | None
    line_hashes: bytes | None = None

    @property
    def is_dated(self) -> bool:
        return bool(self.published or self.modified)

    def date_fields(self) -> dict[str, Any]:
        """The two dates, flat, as they are stored and exported."""
        values = (*(self.published or (None,) * 3), *(self.modified or (None,) * 3))
        return dict(zip(DATE_COLUMNS, values, strict=True))


class Revision(NamedTuple):
    """What a read does to the page's saved passages. Those that it does not name stay as they are."""

    text_hash: str | None = None  # of the text that was read, where the page keeps its old one
    moved: Sequence[SavedPassage] = ()  # with their offsets in that text
    replaced: Sequence[int] = ()


NO_REVISION = Revision()


class HostUpdate(NamedTuple):
    """What a request showed of its host."""

    failures: int = 0  # in a row, this one included
    answered: bool = True
    backoff_seconds: float = 0.0
    closed: Reason | None = None  # why the host is given up


ALL_WELL = HostUpdate()


@dataclass(slots=True)
class Outcome:
    """How a claim ended. All of it is committed together."""

    claim: Claim
    stage: Stage
    reason: Reason | None = None
    charged: bool = True  # False gives the page back to the budget
    attempted: bool = False  # it failed in a way that counts toward giving the URL up
    wall: bool = False
    gone: bool = False
    host: HostUpdate | None = ALL_WELL  # None if no request was sent
    robots: tuple[str, float] | None = None  # the file and its Crawl-delay
    rested_seconds: float = 0.0  # of the host's delay, which began when the request for that file left
    waived: frozenset[str] = frozenset()  # the robots directives that do not bind on this seed's host
    page: PageFacts | None = None
    passages: Sequence[NewPassage] = ()
    links: Sequence[Candidate] = ()
    revision: Revision = NO_REVISION
    language: str = ""  # of the page
    is_copy: bool = False  # the page names another of its host as canonical
    rewrite: Rewrite | None = None  # set if the page and passages must wait, since this may be an outage


class Report(NamedTuple):
    """The part of an outcome that changes the ranking. It may wait in the inbox, so it is plain data."""

    links: Sequence[Candidate]
    host_id: int | None = None  # None for seeds and search results
    path: str = "/"
    visited: bool = False  # a page or an index was asked for, and the rest describes it
    scores: Sequence[tuple[int, float]] = ()  # the question and score of each new passage
    loss: bool = False
    wall: bool = False
    duplicate: bool = False
    failed: bool = False
    redirected: bool = False  # by the host, to the only one of `links`
    language: str = ""
    closed: Reason | None = None
    origin: str = ""  # which must be locked to merge it


def dumps(reports: Sequence[Report]) -> str:
    return json.dumps([each._asdict() for each in reports], separators=(",", ":"))


def loads(text: str) -> list[Report]:
    return [
        Report(**each)._replace(
            links=[Candidate(*link) for link in each["links"]],
            closed=each["closed"] and Reason.of(*each["closed"]),
        )
        for each in json.loads(text)
    ]
