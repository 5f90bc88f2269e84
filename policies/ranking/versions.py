"""Telling a page from its copies and old versions, so that the current, canonical one is cited first."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from policies import urls
from policies.ranking import link_types
from policies.ranking.candidate import Candidate, Mark
from policies.urls import templates

_OLD_VERSION = 0.6  # its facts may have been corrected since
_SUPERSEDED = 0.8
_COPY = 0.9  # just enough for the original to lead
# A folder that names a release. A bare number counts only where manuals keep theirs: it may be a chapter.
_RELEASE = re.compile(
    r"/(v\d+(?:\.[\dx]+){0,2}|latest|stable|current)(?=/)"
    r"|/(?:docs?|documentation|manual|api|[a-z]{2})/(\d{1,2}(?:\.[\dx]+){0,2})(?=/)"
)


def original(url: str, canonical: str | None) -> str | None:
    """Return the other URL of which a page says that it is a copy, if that can be believed.

    Many sites wrongly name their home page on every page, or a listing's first page on its later ones.
    """
    if not canonical:
        return None
    (origin, path), (named_origin, named) = urls.key(url), urls.key(canonical)
    if named.rstrip("/") == path.rstrip("/") or named == templates.other_spelling(path):
        return None  # the same page, at most with another scheme or host name
    is_home = named == "/" and path.partition("?")[0] not in ("/", "/index.html")
    is_first_page = origin == named_origin and templates.page_number(path) != templates.page_number(named)
    return None if is_home or is_first_page else urls.without_fragment(canonical)


def release_of(url: str) -> str:
    """Return the folder of a URL that names a release, such as "v2" or "stable", or ""."""
    found = _RELEASE.search(url, len("https://"))
    return found[1] or found[2] if found else ""


def superseded(linked: Iterable[str]) -> set[str]:
    """Return those of the URLs that differ from another only in naming an earlier release."""
    editions: dict[str, dict[str, tuple[float, ...]]] = defaultdict(dict)
    for url in linked:
        if release := release_of(url):
            number = tuple(map(float, re.findall(r"\d+", release))) or (math.inf,)
            editions[url.replace(f"/{release}/", "//", 1)][url] = number
    return {url for each in editions.values() for url, number in each.items() if number < max(each.values())}


def authority(link: Candidate, canonical: str | None, robots: Collection[str]) -> float:
    """Return the factor, at most 1, for the scores of a page's passages. A URL that the user named has 1."""
    url, path = link.url, urls.key(link.url).path
    if link.is_typed:
        return 1.0
    if link_types.is_old_version(path):
        return _OLD_VERSION
    if link.marks & Mark.SUPERSEDED:
        return _SUPERSEDED
    is_copy = link_types.is_view(path) or "noindex" in robots or original(url, canonical)
    return _COPY if is_copy else 1.0
