"""What both fetch routes produce. Nothing downstream knows which route ran."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from policies.dates.evidence import Dated, Evidence

FEED_TYPES = frozenset({"application/rss+xml", "application/atom+xml", "application/rdf+xml"})


class Link(NamedTuple):
    """One anchor of a page."""

    url: str  # absolute http(s), with its fragment
    text: str
    context: str = ""  # the words around it, or the description beside it
    in_main_text: bool = True


class HeadLink(NamedTuple):
    """A resource that a page declares: a `<link>`, or with `rel="script"` a script's source."""

    rel: str
    url: str
    type: str = ""


@dataclass(frozen=True, slots=True)
class Page:
    """A document, read: its main text as light Markdown, its links and its dates."""

    url: str  # after redirects
    title: str = ""
    text: str = ""
    links: Sequence[Link] = ()
    language: str = ""  # as the page declares it, in lower case: "en", "pt-br"
    published: Dated | None = None
    modified: Dated | None = None
    date_evidence: Sequence[Evidence] = ()
    pdf_page_starts: Sequence[int] = ()  # where each page of a PDF begins in `text`
    generator: str = ""
    head_links: Sequence[HeadLink] = ()
    moved_to: str | None = None  # the page is only a `<meta http-equiv="refresh">` to there
    needs_javascript: bool = False
    acting_urls: frozenset[str] = frozenset()  # of links whose markup submits a request or asks to confirm

    def pdf_page(self, offset: int) -> int | None:
        """The number of the PDF page that holds an offset in `text`."""
        return bisect_right(self.pdf_page_starts, offset) or None
