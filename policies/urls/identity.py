"""URL identity: the one place that decides what a URL is, and whether two are the same."""

import re
from functools import lru_cache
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
_ROOT_DOT = re.compile(r"(?<=[^./])\.(?=:|$)")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}|%")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~!'()*|^\[\]-]")  # no server tells these from their escapes
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")
_UP_TO_LAST_AT = re.compile(r"^([a-z]+://)?.*@", re.I | re.S)
# A name and a colon are a scheme, unless they begin "host:port" or "user:password@host".
_SCHEME = re.compile(r"mailto:|[a-z][a-z0-9+.-]*:(?://|(?!\d+(?:[/?#]|$)|[^/]*@))", re.I)
_PLAIN_HTTP_HOST = re.compile(
    r"(?:[^/?#]*@)?(?:localhost|[\d.]+|\[[^/]*\]|[^/?#]*:(?!8?443\b)\d+)(?:[/?#]|$)", re.I
)
# What a URL parser would take for a host, though nobody means one: a path, a number, an e-mail address.
_NO_HOST = re.compile(r"[./\\]|\d+(?:\.\d+){0,2}(?:[/?#]|$)|[^:/?#]*@")
_SECOND_URL = re.compile(r"\shttps?://", re.I)
_WRAPPING = '<>"“”`\ufeff\u200b\u200e\u200f \t'
_IN_PROSE = re.compile(r"https?://(?:(?!\]\()[^\s<>\"`“”‘’「」，。、；？！（）])+", re.I)
# A reference that a URL parser would leave as it is, and only append to its base.
_PLAIN_REFERENCE = re.compile(
    r"""(?: (?P<origin> https?:// (?:(?!xn--)[a-z\d-]++\.)++ [a-z]++ / ) | (?P<root> / ) | (?=\w) )
        (?: [\w~-][\w.~,+-]*+ (?:/|(?![^?\#])) )*+ (?: \?[\w=&%+.-]++ )? (?: \#[\w.-]++ )?""",
    re.ASCII | re.VERBOSE,
)
_REFRESH = re.compile(
    r"""\s*\d\d?(?:\.\d*)?(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I
)


class Key(NamedTuple):
    """The canonical form of a URL, which two spellings of one page share. It is never requested."""

    origin: str  # scheme, host and port
    path: str  # with the query


def resolve(reference: str, base: str) -> str | None:
    """The absolute web URL that a browser would open, less any password; None if there is none."""
    if plain := _PLAIN_REFERENCE.fullmatch(reference):  # as most are, and the parser takes five times as long
        if plain["origin"]:
            return reference
        start = _start_of(base, "/" if plain["root"] else "./")
        return start and start + reference.removeprefix("/")
    return _parsed(reference, base)


@lru_cache(maxsize=64)
def _start_of(base: str, folder: str) -> str | None:
    return _parsed(folder, base)


def _parsed(reference: str, base: str) -> str | None:
    try:
        url = join_url(base, reference)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    if "@" in url and "@" in url[: url.index("/", 8)]:
        return _LOGIN.sub("", url, count=1)
    return url


def refresh_target(directive: str, base: str) -> str | None:
    """The other page that a Refresh header or meta tag, such as "0; url=/new", soon leads to."""
    match = _REFRESH.match(directive)
    target = match and resolve(match[1] or match[2] or match[3] or "", base)
    return target if target and key(target) != key(base) else None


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
    origin = url[:split]
    if origin[-1] == "." or ".:" in origin:  # "example.org." is "example.org"
        origin = _ROOT_DOT.sub("", origin)
    return Key(origin, path)


def without_fragment(url: str) -> str:
    """The URL to request."""
    page, _, fragment = url.partition("#")
    return url if fragment.startswith(("/", "!/")) else page


def hostname(url: str) -> str:
    """The host of a URL or origin, in its ASCII form and without the port."""
    return URL(url).hostname.rstrip(".")


def typed(text: str) -> tuple[str, tuple[str, str] | None]:
    """Parse a URL as a person types it. Return the URL proper, and any user name and password in it."""
    entry = text.strip().strip(_WRAPPING).removeprefix("//")
    shown = repr(_UP_TO_LAST_AT.sub(r"\1...@", entry)[:200])  # a mistyped password may hold any character
    too_long = f"{shown[1:61]}... is longer than the limit of {MAX_URL_CHARS:,} characters"
    if len(entry) > MAX_URL_CHARS:
        raise UsageError(too_long)
    if _SECOND_URL.search(entry):
        raise UsageError(f"{shown} holds more than a web address; give each one on its own")
    try:
        url = URL(entry) if _SCHEME.match(entry) else _with_scheme(entry)
    except ValueError:
        hint = "; write a bare host name with its http://" if re.fullmatch(r"[\w-]+", entry) else ""
        raise UsageError(f"{shown} is not a web address{hint}") from None
    if url.protocol not in ("http:", "https:"):
        raise UsageError(f"{shown} is not an http or https address")
    if len(url.href) > MAX_URL_CHARS:  # once escaped
        raise UsageError(too_long)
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


def _with_scheme(entry: str) -> URL:
    url = URL(("http://" if _PLAIN_HTTP_HOST.match(entry) else "https://") + entry)
    if _NO_HOST.match(entry) or (url.protocol == "https:" and not {".", ":"} & set(url.hostname)):
        raise ValueError("no host")
    return url


def _canonical_escape(match: re.Match[str]) -> str:
    character = unquote(match[0], "latin-1")
    return character if _UNRESERVED.match(character) else f"%{ord(character):02X}"
