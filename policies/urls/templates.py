"""URL templates and pagination: which paths one program writes, and which continue one another."""

import re
from functools import lru_cache

_NAMED_FOLDERS = 2
_INDEX_FILE = "index.html"
_PAGE_KEY = r"(?:page|paged|pg|pagenum|pageno|seite|pagina|strona|start|offset|ofs|skip|from|limitstart)"
_PAGE_NUMBER = re.compile(rf"[/?&_,-]{_PAGE_KEY}[/=_-]?(\d{{1,9}})(?=\.\w+$|[/&?]|$)", re.I)
# What a site appends to the address of any page, to give another view of it.
_VIEWS = r"feed|rss|atom|amp|print|embed|comments|edit|history|index(?=\.xml|\.json)"
_VIEW_SUFFIX = re.compile(rf"(?:/{_PAGE_KEY}[/_-]?\d+|/(?:{_VIEWS})){{0,3}}(?:\.\w{{2,5}}|/)?$")
_FOLDER_NAME = re.compile(r"[A-Za-z][A-Za-z_.-]{0,23}")
_LOCALE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?")
_NAMESPACE = re.compile(r"[A-Za-z_]{1,20}:")
_VERB = re.compile(r"(?:action|act|do|view|mode|op|task|cmd|option)=[\w-]{1,20}")
_DIGITS = re.compile(r"\d+")
_SMALL_NUMBER = re.compile(r"(?:[/_,-]|[?&]\w+=|(?<=[a-z]))(?:part|p)?[/_-]?(\d{1,2})(?=/?$|\.\w+$)")


@lru_cache(maxsize=8192)
def template(path: str) -> str:
    """Return the shape of a path: its first folders and its query's keys, less what varies by page.

    Numbers become "#" and names become "*", so "/blog/2020/hello/?print=1" gives "/blog/#/*/?print".
    """
    location, _, query = path.partition("#")[0].partition("?")
    location = location.removesuffix(_INDEX_FILE)
    stem = _VIEW_SUFFIX.sub("", location, count=1)
    *folders, name = stem.split("/")
    shape, named = [], 0
    for folder in folders[1:]:
        is_named = named < _NAMED_FOLDERS and _FOLDER_NAME.fullmatch(folder)
        named += bool(is_named and not _LOCALE.fullmatch(folder))
        shape.append(folder if is_named else _placeholder(folder))
    if name:
        shape.append(_placeholder(name))
    keys = {pair if _VERB.fullmatch(pair) else _key(pair) for pair in query.split("&") if pair}
    suffix = _DIGITS.sub("#", location[len(stem) :])
    place = "".join(f"/{each}" for each in shape) + suffix or "/"
    return f"{place}?{'&'.join(sorted(keys))}" if keys else place


@lru_cache(maxsize=8192)
def page_number(path: str) -> int | None:
    """Return the page number or offset in a path such as "/news/page/3/" or "/list?start=50"."""
    found = _PAGE_NUMBER.search(path)
    return int(found[1]) if found else None


def is_next_page(path: str, previous: str, *, says_next: bool) -> bool:
    """Return whether a link from the page at `previous` leads to the next page of the same text or list.

    `says_next` tells that the link calls itself the next one, as a link to the next article also does.
    """
    number, before = page_number(path), page_number(previous)
    if number is not None:
        if says_next:
            return before is None or number > before
        return number == (before or 1) + 1 and _series(path) == _series(previous)
    has_cursor = "?" in path and path.partition("?")[0] == previous.partition("?")[0]
    return says_next and (has_cursor or _is_numbered_after(path, previous))


def other_spelling(path: str) -> str | None:
    """Return "/a/index.html" for "/a/", and the reverse. Nearly every server gives one page for both."""
    if path.endswith(f"/{_INDEX_FILE}"):
        return path.removesuffix(_INDEX_FILE)
    return path + _INDEX_FILE if path.endswith("/") and "?" not in path else None


def _series(path: str) -> str:
    """Return what all the pages of one listing or article have in common: the path less its page number."""
    unnumbered = _PAGE_NUMBER.sub("", path.removesuffix(_INDEX_FILE))
    return unnumbered.replace("?", "&").removesuffix(".html").rstrip("/")


def _is_numbered_after(path: str, previous: str) -> bool:
    """Return whether a path is like "/story-2.html" or "/story/3/" to the part of the story before it."""
    found, before = _SMALL_NUMBER.search(path), _SMALL_NUMBER.search(previous)
    if not found:
        return False
    stem = _series(path[: found.start()] + path[found.end() :])
    if found[1] == "2" and stem == _series(previous):
        return True
    return bool(
        before
        and int(found[1]) == int(before[1]) + 1
        and stem == _series(previous[: before.start()] + previous[before.end() :])
    )


def _placeholder(segment: str) -> str:
    if segment.isdigit():
        return "#"
    namespace = _NAMESPACE.match(segment)  # as in a wiki's "Category:Rivers"
    return f"{namespace[0]}*" if namespace else "*"


def _key(pair: str) -> str:
    name, has_value, _ = pair.partition("=")
    return _DIGITS.sub("#", name[:30]) if has_value else "*"
