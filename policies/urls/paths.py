"""What a URL's path says: its words, its clusters, its language, and whether it may be endless."""

import re
from functools import lru_cache
from urllib.parse import unquote

MAX_CLUSTER_DEPTH = 4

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
    r"zip|[tx]?gz|xz|bz2|7z|rar|tar|exe|dmg|iso|deb|rpm|whl|jar|epub|(?:rst|md)\.txt)$",
    re.I,
)
_LANGUAGE = re.compile(
    r"(?:^|/|[?&](?:lang|hl|locale)=)"
    r"(ar|bg|ca|cs|da|de|el|en|es|fa|fi|fr|he|hi|hr|hu|id|it|ja|ko|nb|nl|pl|pt|ro|ru|sk|sv|th|tr|uk|vi|zh)"
    r"(?:[-_][a-z]{2,4})?(?:[/&]|$)",
    re.I,
)
_HUB = re.compile(
    r"(?:^|\| )(?:(?:\w+ ){0,2}(?:index|site ?map|contents|quick.?reference)"
    r"|(?:alphabetical|complete|list of|all) [\w ]+|a.z|documentation|docs|reference)(?: \||$)",
    re.I,
)
_CURRENT = re.compile(r"\b(?:latest|current|stable|newest)\b", re.I)
_SUPERSEDED = re.compile(r"\b(?:archived?|old|older|legacy|obsolete|outdated|deprecated|previous)\b", re.I)


def words(path: str) -> str:
    """A path as words."""
    return _NOT_A_WORD.sub(" ", unquote(path)).strip()


def folder(path: str) -> str:
    """The directory that a path lies in, down to the deepest level that is counted."""
    return _counted_levels(path[: path.partition("?")[0].rindex("/") + 1])


@lru_cache(maxsize=4096)
def clusters(directory: str) -> tuple[str, ...]:
    """The directories down to this one: "/a/b/" is in "/a/" and "/a/b/", and only "/" in "/"."""
    return tuple(directory[: i + 1] for i in range(1, len(directory)) if directory[i] == "/") or ("/",)


def shape(path: str) -> str | None:
    """The pattern of a path that a program could vary without end, as in a calendar; else None."""
    location, _, query = path.partition("?")
    segments = _NUMBER.sub("#", location).split("/")[1:]
    distinct = dict.fromkeys(segments)
    if len(segments) - len(distinct) > segments.count("#"):
        return _REPEATING
    if not query and not any("#" in segment for segment in segments):
        return None
    return "/" + "/".join(distinct) + ("?" + _QUERY_VALUE.sub("", query) if query else "")


def looks_generated(path: str) -> bool:
    """Whether a path is like a calendar's, a query's or a loop's, and is not just a numbered item."""
    return _GENERATED.search(path) is not None or shape(path) == _REPEATING


def fixed_start(path: str) -> str:
    """What all paths of the same shape begin with."""
    return "/" if shape(path) == _REPEATING else _NUMBER.split(path.partition("=")[0])[0]


def looks_like_asset(path: str) -> bool:
    """Whether the name suggests a picture, script or archive. Only the content can tell for sure."""
    return _ASSET.search(path[-9:]) is not None


@lru_cache(maxsize=4096)
def language(path: str) -> str | None:
    """The language of the translation that a path belongs to."""
    found = _LANGUAGE.search(path)
    return found[1].lower() if found else None


def is_hub(label: str) -> bool:
    """Whether a link calls its target a list of the site's pages or topics."""
    return _HUB.search(label) is not None


def currency(description: str) -> int:
    """1 if a link calls its target the current version, -1 if a superseded one, else 0."""
    return bool(_CURRENT.search(description)) - bool(_SUPERSEDED.search(description))


@lru_cache(maxsize=4096)
def _counted_levels(directory: str) -> str:
    return "/".join(directory.split("/")[:-1][: MAX_CLUSTER_DEPTH + 1]) + "/"
