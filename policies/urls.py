"""URL identity: the one place that decides what a URL is, and whether two are the same."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from ada_url import URL, join_url

from policies.errors import UsageError

MAX_URL_CHARS = 2000

# Only parameters that never select content: `ref`, `s`, `cid` and their like often do.
_TRACKING = re.compile(
    r"(?:utm_\w+|mc_[ce]id|[fgd]b?clid|msclkid|yclid|igshid|_ga|_gl|_hsenc|_hsmi|phpsessid|jsessionid)(?:=|$)",
    re.I,
)
_PATH_SESSION = re.compile(r";jsessionid=[^/;]*", re.I)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}|%")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_PASSWORD = re.compile(r"(?<=://)[^/?#\s]*@")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.I)
_PLAIN_HTTP_HOST = re.compile(r"(?:[^/@]*@)?(?:localhost|[\d.]+|\[.*\]|[^/]*:(?!443)\d+)(?:[/?#]|$)", re.I)
_IN_PROSE = re.compile(r"https?://[^\s<>\"“”‘’「」，。、？！（）]+", re.I)


class Key(NamedTuple):
    """What two spellings of one page have in common. It is never the URL that we request."""

    origin: str  # scheme, host and port
    path: str  # with the query


def resolve(reference: str, base: str) -> str | None:
    """The absolute web URL that a browser would open, less any password; None if there is none."""
    try:
        url = join_url(base, reference)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    return redact(url) if "@" in url else url


def key(url: str) -> Key:
    """The identity of a URL that `resolve` or `typed` returned."""
    split = url.index("/", 8)
    path, _, fragment = url[split:].partition("#")
    if "%" in path:
        path = _ESCAPE.sub(_canonical_escape, path)
    if "?" in path or ";" in path:
        path, _, query = path.partition("?")
        pairs = [pair for pair in query.split("&") if pair and not _TRACKING.match(pair)]
        pairs.sort(key=lambda pair: pair.partition("=")[0])  # stable: repeated names keep their order
        path = _PATH_SESSION.sub("", path) + ("?" + "&".join(pairs) if pairs else "")
    if fragment.startswith(("/", "!/")):  # a script's route names a page; other fragments a place in one
        path += "#" + fragment
    return Key(url[:split], path)


def without_fragment(url: str) -> str:
    """The URL to request."""
    page, _, fragment = url.partition("#")
    return url if fragment.startswith(("/", "!/")) else page


def hostname(url: str) -> str:
    """The host of a URL or origin, in its ASCII form and without the port."""
    return URL(url).hostname.rstrip(".")


def typed(text: str) -> tuple[str, tuple[str, str] | None]:
    """A URL as a person types it, as the URL proper and any user name and password in it."""
    entry = text.strip().removeprefix("<").removesuffix(">").removeprefix("//")
    has_scheme = "://" in entry or (
        _SCHEME.match(entry) and "@" not in entry.partition(":")[2].partition("/")[0]
    )
    if not has_scheme:
        entry = ("http://" if _PLAIN_HTTP_HOST.match(entry) else "https://") + entry
    try:
        url = URL(entry)
    except ValueError:
        raise UsageError(f"{redact(entry)[:200]!r} is not a web address") from None
    if url.protocol not in ("http:", "https:") or text.strip().lower().startswith("mailto:"):
        raise UsageError(f"{redact(entry)[:200]!r} is not an http or https address")
    if not has_scheme and url.protocol == "https:" and "." not in url.hostname:
        raise UsageError(f"{url.hostname!r} is not a web address; write a bare host name with its http://")
    if len(url.href) > MAX_URL_CHARS:
        raise UsageError(
            f"{redact(url.href)[:60]}... is longer than the limit of {MAX_URL_CHARS:,} characters"
        )
    login = (unquote(url.username), unquote(url.password)) if url.username or url.password else None
    url.username = url.password = ""
    return url.href, login


def named_in(text: str) -> list[str]:
    """The URLs written out in a question, without the punctuation around them."""
    found = []
    for match in _IN_PROSE.findall(text):
        url = match.rstrip(".,;:!?'")
        while url.endswith((")", "]")) and url.count(url[-1]) > url.count("(" if url[-1] == ")" else "["):
            url = url[:-1].rstrip(".,;:!?'")
        if resolve(url, "http://base/"):
            found.append(url)
    return found


def redact(text: str) -> str:
    """The text without the user names and passwords of any URLs in it."""
    return _PASSWORD.sub("", text)


def _canonical_escape(match: re.Match[str]) -> str:
    character = unquote(match[0], "latin-1")
    return character if _UNRESERVED.match(character) else f"%{ord(character):02X}"
