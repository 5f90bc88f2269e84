"""Telling from a link what type of page it leads to, before anything is known of that page."""

import re
from enum import StrEnum
from functools import lru_cache

from policies.ranking import link_words
from policies.ranking.candidate import SEPARATOR, Candidate, Mark, Tier
from policies.urls import paths, templates, translations

_TITLE_BYTES = 24  # bytes, since a Chinese title needs a third of the characters of an English one
_MAX_PHRASE_WORDS = 4
_TELLING_MARKS = Mark.IN_TEXT | Mark.NEXT_PAGE | Mark.TRANSLATION
_LETTERS = re.compile(r"[^\W\d_]+")
_INDEX_FILE = re.compile(r"/index\.\w+$")
_DATE_ARCHIVE = re.compile(r"/(?:19|20)\d\d(?:/\d\d)?/?$")
_ISSUE = r"(?:issue|vol\.?|volume|no\.|ausgabe|heft|n[uú]m[eé]ro|season) #?\d+"
_PERIOD = re.compile(rf"(?:(?:{paths.MONTH} )?(?:19|20)\d\d|{_ISSUE})(?:\W[^|]{{0,24}})?(?:$| \|)", re.I)
_OLD_VERSION = re.compile(
    r"[?&](?:oldid|diff|rev2?|revision|difftype)(?:%5B\d%5D)?=[^&]"
    r"|[?&](?:action|do)=(?:history|revisions|diff|edit|source)\b"
    r"|[?&](?:id2?|h|hb)=[0-9a-f]{40}\b|/(?:commit|blob|tree|src)/[0-9a-f]{40}\b"
    r"|/revisions/\d|/-/(?:commits?|blame)/"
)
_OTHER_VIEW = re.compile(
    r"[?&](?:(?:action|do)=(?!(?:view|show|index|list|display|read|article|page|topic|search)\w*)"
    r"|(?:replytocom|share|print|printable|sort|sortby|sort_by|order|orderby|useskin|mobileaction|C)=)"
    r"|\?\w+=$|[/=](?:Special|Spezial|Spécial|Especial|\w*[Tt]alk):(?!AllPages|Categories)"
    r"|/(?:print|amp|embed|trackback|edit)/?$|/(?:print|_export|_sources|_detail)/"
)


class LinkType(StrEnum):
    """What a link seems to lead to. Links of one type and one URL template form a group."""

    INDEX = "index"  # a list of a whole site: an archive, a site map, a table of contents
    SECTION = "section"  # a list on one subject: a category, a tag, a board
    NEXT_PAGE = "next_page"  # of the listing or article that links to it
    TRANSLATION = "translation"
    MENU = "menu"  # a short label outside the main text
    MENTION = "mention"  # a short label in the main text
    ARTICLE = "article"  # a label as long as a title, or none
    HOUSEKEEPING = "housekeeping"
    VIEW = "view"  # another view of a page: an old revision, a diff, a print copy, another order
    SITE_INDEX = "site_index"  # a file for programs: a sitemap, a feed, a search index


def _phrases(text: str) -> frozenset[str]:
    return frozenset(phrase.strip() for phrase in text.split(","))


_INDEXES = _phrases(link_words.INDEXES)
_INDEX_OPENINGS = tuple(f"{opening} " for opening in _phrases(link_words.INDEX_OPENINGS))
_SECTIONS = _phrases(link_words.SECTIONS)
_NEXT = _phrases(link_words.NEXT)
_EMPTY = _phrases(link_words.EMPTY) | _NEXT
_HOUSEKEEPING = _phrases(link_words.HOUSEKEEPING)
_TOOLS = _phrases(link_words.TOOLS)


def link_type(link: Candidate, path: str) -> LinkType:
    """Return the type of a link, by its label, its path and where it stood."""
    return LinkType.SITE_INDEX if link.kind else _link_type(link.label, path, link.marks & _TELLING_MARKS)


def group_of(link: Candidate, path: str) -> str:
    """Return the name that a link shares with those of its host whose pages are likely to be alike."""
    if link.kind:
        return link.kind
    if link.tier >= Tier.SEED:  # the first page of a site reveals its menus, which its like will not
        return "seed"
    return _group(link.label, path, link.marks & _TELLING_MARKS)


@lru_cache(maxsize=8192)
def _group(label: str, path: str, marks: int) -> str:
    shape = templates.template(path).replace("/?", "?").rstrip("/")  # a redirect often adds the slash
    return f"{_link_type(label, path, marks)} {shape}"


def is_old_version(path: str) -> bool:
    """Return whether a path names a past revision of a page, its history or its source."""
    return _OLD_VERSION.search(path) is not None


def is_view(path: str) -> bool:
    """Return whether a path names an old version of a page, a print copy, or a list in another order."""
    return is_old_version(path) or _OTHER_VIEW.search(path) is not None


@lru_cache(maxsize=8192)
def says_next(label: str) -> bool:
    """Return whether a label means "next page", in words or as an arrow."""
    return _phrase(label) in _NEXT or label in ("»", "›", ">", ">>", "→")


@lru_cache(maxsize=8192)
def subject(label: str) -> str:
    """Return a pooled label without those of its pieces that say nothing, such as "Read more" or "2"."""
    pieces = label.split(SEPARATOR)
    return SEPARATOR.join(
        piece
        for piece in pieces
        if (words := _phrase(piece)) and words not in _EMPTY and not translations.named_by(piece)
    )


def informativeness(link: Candidate, path: str) -> float:
    """Return 0 to 1: how well a link tells the subject of a page with content. A whole title does it best."""
    if link_type(link, path) in (LinkType.VIEW, LinkType.HOUSEKEEPING, LinkType.SITE_INDEX):
        return 0.0
    name = _segment_phrase(path.rstrip("/").rpartition("/")[2])
    told = max(len(subject(link.label).encode()), 0.7 * min(len(name.encode()), _TITLE_BYTES))
    return min(told / _TITLE_BYTES, 1.0) ** 2


@lru_cache(maxsize=8192)
def _link_type(label: str, path: str, marks: int) -> LinkType:
    labels = [_phrase(piece) for piece in label.split(SEPARATOR)]
    location = _INDEX_FILE.sub("", path.partition("?")[0]).rstrip("/")
    *folders, name = map(_segment_phrase, location.replace(":", "/").split("/"))
    is_title = any(len(piece.encode()) >= _TITLE_BYTES for piece in subject(label).split(SEPARATOR))
    if marks & Mark.NEXT_PAGE and not is_old_version(path):
        return LinkType.NEXT_PAGE
    if is_view(path) or (labels[0] in _TOOLS and labels[0] in [*folders, name]):
        return LinkType.VIEW
    if marks & Mark.TRANSLATION:
        return LinkType.TRANSLATION
    if (name in _INDEXES and not is_title) or any(map(_names_index, labels)):
        return LinkType.INDEX
    if not is_title and not _HOUSEKEEPING.isdisjoint([*labels, *folders[1:2], name]):
        return LinkType.HOUSEKEEPING
    if not _SECTIONS.isdisjoint([*folders[-1:], name]) or _is_of_a_period(label, location):
        return LinkType.SECTION
    if is_title or not label:
        return LinkType.ARTICLE
    return LinkType.MENTION if marks & Mark.IN_TEXT else LinkType.MENU


@lru_cache(maxsize=4096)
def _segment_phrase(segment: str) -> str:
    return _phrase(paths.words(segment))


def _is_of_a_period(label: str, location: str) -> bool:
    """Return whether a link names a month's or a year's archive, or one issue of a periodical."""
    return bool(_DATE_ARCHIVE.search(location) or _PERIOD.match(label))


def _names_index(phrase: str) -> bool:
    is_short = phrase.count(" ") < _MAX_PHRASE_WORDS
    return phrase in _INDEXES or (
        is_short and phrase.startswith(_INDEX_OPENINGS) and phrase not in _HOUSEKEEPING
    )


def _phrase(text: str) -> str:
    return " ".join(_LETTERS.findall(text.lower()))
