"""What both fetch routes produce. Nothing downstream knows which route ran."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from policies.dates.evidence import Dated, Evidence

FEED_TYPES = frozenset({"application/rss+xml", "application/atom+xml", "application/rdf+xml"})
PageRegion = Literal["main", "nav", "header", "footer", "aside", "other"]


class Link(NamedTuple):
    """One anchor of a page."""

    url: str  # absolute http(s), with its fragment
    text: str
    context: str = ""  # the words around it, or the description beside it
    in_main_text: bool = True
    region: PageRegion = "main"
    heading: str = ""  # the nearest one above it, in the main text
    rel: frozenset[str] = frozenset()  # such as "next" and "nofollow"; "embed" for a frame or embedded file
    hreflang: str = ""  # the language that the page declares for the target


class HeadLink(NamedTuple):
    """A resource that a page declares: a `<link>`, or with `rel="script"` a script's source."""

    rel: str
    url: str
    type: str = ""


class SearchForm(NamedTuple):
    """A form that sends one line of text by GET."""

    action: str  # absolute; the page's own URL if the form names none
    field: str  # the name of its text input
    hidden: tuple[tuple[str, str], ...] = ()  # the other names and values that it sends by default
    has_action: bool = True


class Doubt(NamedTuple):
    """A span of a page's text that may be boilerplate, or is a reader's comment."""

    start: int
    end: int
    prior: float  # what it is worth beside the rest of the text, between 0 and 1


class Entry(NamedTuple):
    """A span of a page's text that is one post, reply or teaser among several."""

    start: int
    end: int
    published: Dated | None = None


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
    canonical: str | None = None
    robots: frozenset[str] = frozenset()  # the directives of its robots `<meta>` tags, such as "nofollow"
    search_forms: Sequence[SearchForm] = ()
    scripts: Sequence[str] = ()  # how its inline scripts begin
    doubtful: Sequence[Doubt] = ()  # in order, without overlap
    entries: Sequence[Entry] = ()  # likewise

    def dates_at(self, offset: int) -> tuple[Dated | None, Dated | None]:
        """When the text at an offset was published and modified.

        Where entries show dates, each has its own or none. All other text has the page's dates.
        """
        index = bisect_right(self.entries, offset, key=lambda entry: entry.start) - 1
        if index >= 0 and offset < self.entries[index].end and any(it.published for it in self.entries):
            return self.entries[index].published, None
        return self.published, self.modified

    def pdf_page(self, offset: int) -> int | None:
        """The number of the PDF page that holds an offset in `text`."""
        return bisect_right(self.pdf_page_starts, offset) or None
