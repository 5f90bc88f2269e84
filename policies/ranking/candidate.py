"""What we know of a URL before fetching it, pooled over every sighting."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

MAX_LABEL_CHARS = 240
MAX_CONTEXT_CHARS = 240
MAX_SOURCES = 8
_ENOUGH_LABEL_CHARS = 40
SEPARATOR = " | "  # between the labels of several links to one URL


class Tier(IntEnum):
    """Who wants a URL. A higher tier goes before a lower one, whatever else they score."""

    FOUND = 0
    FOUND_BY_REFRESH = 1
    REREAD = 2
    SEED = 3
    IN_QUESTION = 4


class Candidate(NamedTuple):
    """A URL and the evidence for fetching it: one sighting, or all of them pooled."""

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
    similarity: float | None = None  # how far the embedder puts its description above the usual link's
    reranker: float | None = None  # the reranker's score for its description
    date: str = ""
    date_source: str = ""
    from_duplicate: bool = False  # only pages with nothing new link to it
    hops: int = 0  # redirects that led here
    attempts: int = 0
    action: str = ""  # what every link to it showed of being an action; see `policies.urls.actions`

    @property
    def is_typed(self) -> bool:
        """Whether the user named this very URL, and not one that redirects to it."""
        return self.tier >= Tier.SEED and not self.hops


def pool(known: Candidate, seen: Candidate, mask: Callable[[str], int]) -> Candidate:
    """Add a sighting to what is known. `mask` tells which question terms a text holds."""
    label = _pool_text(known.label, seen.label, mask, MAX_LABEL_CHARS)
    context = _pool_text(known.context, seen.context, mask, MAX_CONTEXT_CHARS)
    says_the_same = label is known.label or mask(label) == mask(known.label)
    nearer = seen if seen.depth < known.depth else known
    dated = known if known.date and not seen.date else seen
    return Candidate(
        url=known.url,
        label=label,
        context=context,
        kind=_kind(known, seen),
        tier=max(known.tier, seen.tier),
        depth=nearer.depth,
        parent_id=nearer.parent_id,
        address_space=seen.address_space
        if _trust(seen.address_space) > _trust(known.address_space)
        else known.address_space,
        sources=min(known.sources + seen.sources, MAX_SOURCES),
        searched=max(known.searched, seen.searched),
        referred=max(known.referred, seen.referred),
        share=max(known.share, seen.share),
        similarity=known.similarity if says_the_same else None,
        reranker=known.reranker if says_the_same else None,
        date=dated.date,
        date_source=dated.date_source,
        from_duplicate=known.from_duplicate and seen.from_duplicate,
        hops=0 if seen.is_typed else max(known.hops, seen.hops),
        attempts=known.attempts,
        action=seen.action and known.action,
    )


def pool_anchors(labels: list[str], contexts: list[str], mask: Callable[[str], int]) -> tuple[str, str]:
    """One label and one context from all the anchors of a page that point at one URL."""
    label = context = ""
    for text in labels:
        label = _pool_text(label, text, mask, MAX_LABEL_CHARS)
    for text in contexts:
        context = _pool_text(context, text, mask, MAX_CONTEXT_CHARS)
    return label, context


def _pool_text(known: str, new: str, mask: Callable[[str], int], limit: int) -> str:
    """Past a short description, only words of the question earn room, and they push out the rest."""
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
