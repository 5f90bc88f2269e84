"""What is known of a URL before it is fetched, pooled over all the links to it."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple
from zlib import crc32

MAX_LABEL_CHARS = 240
MAX_CONTEXT_CHARS = 240
MAX_SOURCES = 8
SEPARATOR = " | "  # between the labels of several links to one URL
_BRIEF_LABEL_CHARS = 16
_ENOUGH_LABEL_CHARS = 40


class Tier(IntEnum):
    """Who wants a URL. A higher tier goes before a lower one, whatever else they score."""

    FOUND = 0
    FOUND_BY_REFRESH = 1
    REREAD = 2
    SEED = 3
    IN_QUESTION = 4


class Mark(IntEnum):
    """The bits of `Candidate.marks`. Databases hold these values, so they never change."""

    IN_TEXT = 1  # a link to it stands in a page's main text
    NEXT_PAGE = 2  # it continues a listing or an article
    TRANSLATION = 4  # a page in another language offers it
    NOFOLLOW = 8  # every link to it says so
    EXTERNAL = 16  # only other sites link to it
    COPY = 32  # it was read under another spelling
    PREDICTED = 64  # it stands in for a URL that was expected to redirect to it
    STALE = 128  # its description or the queries have changed since the embedder saw it
    SUPERSEDED = 256  # it belongs to an earlier release than a page offered beside it


_UNANIMOUS = Mark.NOFOLLOW | Mark.EXTERNAL


class Candidate(NamedTuple):
    """A URL and the evidence for fetching it: that of one link, or of all of them pooled."""

    url: str
    label: str = ""  # anchors, or a search result's title
    context: str = ""  # surrounding words, or a search result's snippet
    kind: str = ""  # of a site's index; empty for a page
    tier: int = Tier.FOUND
    depth: int = 0
    parent_id: int | None = None
    address_space: str | None = None  # the kind of address that linked here; None if the user did
    sources: int = 1
    searched: float = 0.0  # how well a search engine or site index matched it
    referred: float = 0.0  # how relevant the page that links to it was
    share: float = 0.0  # high if it is one of only a few links on a page
    similarity: float | None = None  # the cosine between its description and `question`
    reranker: float | None = None  # the reranker's score for its description
    date: str = ""
    date_source: str = ""
    from_duplicate: bool = False  # only pages with nothing new link to it
    hops: int = 0  # redirects that led here
    attempts: int = 0
    action: str = ""  # what every link to it showed of being an action; see `policies.urls.actions`
    marks: int = 0
    language: str = ""  # of its page, if a link showed it
    continues: float = 0.0  # how far it carries on a page that is on the subject, or is its original
    listed: float = 0.0  # of a listing's next page: how much the page before it revealed
    question: int = 0  # the one that its description is closest to
    searched_for: int = 0  # the `query_hash` of the query that it matched best in a search

    @property
    def is_typed(self) -> bool:
        """Whether the user named this very URL, and not one that redirects to it."""
        return self.tier >= Tier.SEED and not self.hops

    def marked(self, mark: Mark) -> "Candidate":
        return self._replace(marks=self.marks | mark)


def query_hash(query: str) -> int:
    """Return a number that stands for a query. A collision only has a link ranked a little wrongly."""
    return crc32(query.encode(errors="replace")) >> 1


def pool(known: Candidate, seen: Candidate, mask: Callable[[str], int]) -> Candidate:
    """Add a link's evidence to what is known of its URL. `mask` tells which question terms a text holds."""
    label = _pool_text(known.label, seen.label, mask, MAX_LABEL_CHARS)
    says_more = label is not known.label and (
        len(known.label) < _BRIEF_LABEL_CHARS or mask(label) != mask(known.label)
    )
    marks = (known.marks | seen.marks) & ~_UNANIMOUS | known.marks & seen.marks
    if says_more and known.similarity is not None:
        marks |= Mark.STALE
    nearer = seen if seen.depth < known.depth else known
    dated = known if known.date and not seen.date else seen
    trusted = seen if _trust(seen.address_space) > _trust(known.address_space) else known
    return Candidate(
        url=known.url,
        label=label,
        context=_pool_text(known.context, seen.context, mask, MAX_CONTEXT_CHARS),
        kind=_kind(known, seen),
        tier=max(known.tier, seen.tier),
        depth=nearer.depth,
        parent_id=seen.parent_id if seen.marks & Mark.PREDICTED else nearer.parent_id,
        address_space=trusted.address_space,
        sources=min(known.sources + seen.sources, MAX_SOURCES),
        searched=max(known.searched, seen.searched),
        referred=max(known.referred, seen.referred),
        share=max(known.share, seen.share),
        similarity=known.similarity,
        reranker=None if says_more else known.reranker,
        date=dated.date,
        date_source=dated.date_source,
        from_duplicate=known.from_duplicate and seen.from_duplicate,
        hops=0 if seen.is_typed else max(known.hops, seen.hops),
        attempts=known.attempts,
        action=seen.action and known.action,
        marks=marks,
        language=known.language or seen.language,
        continues=max(known.continues, seen.continues),
        listed=max(known.listed, seen.listed),
        question=known.question,
        searched_for=(seen if seen.searched > known.searched else known).searched_for,
    )


def pool_anchors(labels: list[str], contexts: list[str], mask: Callable[[str], int]) -> tuple[str, str]:
    """Return one label and one context for all the anchors of a page that point at one URL."""
    label = context = ""
    for text in labels:
        label = _pool_text(label, text, mask, MAX_LABEL_CHARS)
    for text in contexts:
        context = _pool_text(context, text, mask, MAX_CONTEXT_CHARS)
    return label, context


def _pool_text(known: str, new: str, mask: Callable[[str], int], limit: int) -> str:
    """Join two descriptions. Past a short one, only words of the question earn room."""
    if not known:
        return new[:limit]
    if new in known:
        return known
    if SEPARATOR in new:
        for piece in new.split(SEPARATOR):
            known = _pool_text(known, piece, mask, limit)
        return known
    if not mask(new) or not mask(new) & ~mask(known):
        return f"{known}{SEPARATOR}{new}"[:limit] if len(known) < _ENOUGH_LABEL_CHARS else known
    pieces = [*known.split(SEPARATOR), new]
    if len(known) + len(new) + len(SEPARATOR) > limit:
        pieces.sort(key=lambda piece: -mask(piece).bit_count())
    return SEPARATOR.join(pieces)[:limit]


def _kind(known: Candidate, seen: Candidate) -> str:
    """A file that is both linked to and recognised as an index is an index, unless the user named it."""
    return "" if max(known.tier, seen.tier) >= Tier.SEED else known.kind or seen.kind


def _trust(address_space: str | None) -> int:
    return 2 if address_space is None else address_space != "public"
