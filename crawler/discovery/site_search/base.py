"""What a reader of a site's index is given, and what it returns."""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from posixpath import commonpath
from typing import NamedTuple, Protocol

from crawler.discovery.base import Hit
from crawler.page import Page
from policies import urls

PAGE = ""  # the kind of a request whose reply is read as any other page is
FULL_TEXT_PRIORITY = 0.95  # such an index knows the words of every page, so its fetch is nearly always repaid


class Source(Enum):
    """How an index depends on the question, which decides what a new question has to fetch."""

    LISTING = auto()  # names the same pages for any question
    FULL_TEXT = auto()  # one file, which is ranked anew for each question
    ENDPOINT = auto()  # takes the question in its URL


class IndexRequest(NamedTuple):
    """A request that yields hits rather than passages. It costs a fetch like any page."""

    url: str
    kind: str  # names the reader of the reply
    priority: float  # 0..1: how likely the fetch is to be repaid
    site: str = ""  # a URL on the site that it speaks for, if it may be kept on another


class IndexReply(NamedTuple):
    """What a site answered to an `IndexRequest`."""

    kind: str
    url: str
    body: bytes
    content_type: str = ""
    site: str = ""


class IndexResult(NamedTuple):
    """The pages that an index names, and the further indexes that it leads to."""

    hits: Sequence[Hit] = ()
    requests: Sequence[IndexRequest] = ()


class SiteSearch(Protocol):
    """A module that finds and reads one sort of index."""

    @property
    def KINDS(self) -> Sequence[str]:
        """The kinds of its requests. They are stored with queued URLs, so they never change."""

    @property
    def SOURCE(self) -> Source: ...

    def detect(self, page: Page, questions: Sequence[str]) -> Iterable[IndexRequest]:
        """Return the requests that a page gives evidence for. Each costs a fetch."""

    def read(self, reply: IndexReply, questions: Sequence[str]) -> IndexResult:
        """Return what a reply names. This may block, and raises `PageError` if the reply is broken."""


def site_root(page: Page) -> str:
    """Return where a static site begins, which is the folder that a page shares with most of its assets."""
    origin, path = urls.key(page.url)
    folder = path.partition("?")[0].rpartition("/")[0] + "/"
    assets = [
        urls.key(link.url).path
        for link in page.head_links
        if link.url.startswith(origin + "/")
        and not {"stylesheet", "script", "icon"}.isdisjoint(link.rel.split())
    ]
    shared = [commonpath([folder, asset]) for asset in assets]
    return origin + max(shared, key=shared.count, default="").rstrip("/") + "/"
