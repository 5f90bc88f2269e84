"""What a URL's path says: its words, its folder, and whether it may be one of an endless series."""

import re
from functools import lru_cache
from urllib.parse import unquote

_MAX_FOLDER_DEPTH = 4
_REPEATING = "repeated segments"
MONTH = (
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|ju(?:ne?|ly?)|aug(?:ust)?"
    r"|sep(?:tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\b"
)
_NUMBER = re.compile(rf"\d+|{MONTH}", re.I)
_GENERATED = re.compile(
    rf"[ck]alend|\bcal\b|event|agenda|schedule|archive|\b(?:day|week|month|year|date)s?\b|{MONTH}"
    r"|(?:19|20)\d\d[-/_]?[01]?\d|\?(?!\w*id=[^&]*$)",
    re.I,
)
_QUERY_VALUE = re.compile(r"=[^&]*")
_NOT_A_WORD = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp)\b|[/?&=#+.:,;-]+")
_ASSET = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?|css|js|woff2?|ttf|mp[34]|webm|mov|avi|wav|ogg|"
    r"zip|[tx]?gz|xz|bz2|7z|rar|tar|exe|dmg|iso|deb|rpm|whl|jar|(?:rst|md)\.txt)$",
    re.I,
)
_CURRENT = re.compile(r"\b(?:latest|current|stable|newest)\b", re.I)
_SUPERSEDED = re.compile(r"\b(?:archived?|old|older|legacy|obsolete|outdated|deprecated|previous)\b", re.I)


@lru_cache(maxsize=8192)
def words(path: str) -> str:
    """Return a path as words."""
    return _NOT_A_WORD.sub(" ", unquote(path)).strip()


def folder(path: str) -> str:
    """Return the directory that a path lies in, down to the deepest level that is counted."""
    return "/".join(path.partition("?")[0].split("/")[:-1][: _MAX_FOLDER_DEPTH + 1]) + "/"


def shape(path: str) -> str | None:
    """Return the pattern of a path that a program could vary without end, as in a calendar; else None."""
    location, _, query = path.partition("?")
    segments = _NUMBER.sub("#", location).split("/")[1:]
    distinct = dict.fromkeys(segments)
    if len(segments) - len(distinct) > segments.count("#"):
        return _REPEATING
    if not query and not any("#" in segment for segment in segments):
        return None
    return "/" + "/".join(distinct) + ("?" + _QUERY_VALUE.sub("", query) if query else "")


def looks_generated(path: str) -> bool:
    """Return whether a path is like a calendar's, a query's or a loop's, and not just a numbered item."""
    return _GENERATED.search(path) is not None or shape(path) == _REPEATING


def fixed_start(path: str) -> str:
    """Return what all paths of the same shape begin with."""
    return "/" if shape(path) == _REPEATING else _NUMBER.split(path.partition("=")[0])[0]


def looks_like_asset(path: str) -> bool:
    """Return whether the name suggests a picture, script or archive. Only the content can tell."""
    return _ASSET.search(path[-9:]) is not None


def currency(description: str) -> int:
    """Return 1 if a link calls its target the current version, -1 if a superseded one, else 0."""
    return bool(_CURRENT.search(description)) - bool(_SUPERSEDED.search(description))
