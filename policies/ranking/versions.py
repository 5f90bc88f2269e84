"""Telling a page from its copies and old versions, so that the current, canonical one is cited first."""

from collections.abc import Collection

from policies import urls
from policies.ranking import link_types
from policies.urls import templates

_OLD_VERSION = 0.6  # its facts may have been corrected since
_COPY = 0.9  # just enough for the original to lead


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


def authority(url: str, canonical: str | None, robots: Collection[str]) -> float:
    """Return the factor, at most 1, for the scores of a page's passages."""
    path = urls.key(url).path
    if link_types.is_old_version(path):
        return _OLD_VERSION
    is_copy = link_types.is_view(path) or "noindex" in robots or original(url, canonical)
    return _COPY if is_copy else 1.0
