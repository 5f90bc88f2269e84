"""Telling links that act, such as "Log out" and "Delete", from links that lead to something to read.

A GET should change nothing, but on many sites it does. A link is judged by its markup, by the tokens
in its query, and by the action that its path, query or label names. Where the user's credentials go,
less evidence is enough: a missed page costs little there, and a wrong request may cost much.
"""

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from policies.ranking.candidate import SEPARATOR, Candidate
from policies.text import credentials
from policies.urls import action_words

# The values of `Candidate.action`: what only the linking page can show.
MARKUP = "markup"
TOKEN = "token"

_MAX_COMMAND_WORDS = 5
_WORD = re.compile(r"[^\W\d_]+")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])")
_EXTENSION = re.compile(r"\.(?:php\d?|aspx?|ashx|jspa?|do|action|cgi|pl|cfm|s?html?)$", re.I)
_DOCUMENT = re.compile(r"\.(?:pdf|txt|md|rst|csv|xml|docx?|xlsx?|pptx?|od[tsp]|epub)$", re.I)
_ID = re.compile(r"\d+|(?=.*\d)[0-9a-f-]{8,}", re.I)
_DATED = re.compile(r"/(?:19|20)\d\d/\d\d?/")
_NONCE_NAME = re.compile(
    r".*(?:nonce|csrf|xsrf).*|_token|(?:authenticity|atl|form|request_?verification|security)_?token"
    r"|sectok|sesskey|sesc|form_?(?:key|hash)|(?:my_)?post_?key|logout_?hash|crumb|fkey|__requestverificationtoken"
)
_TOKEN_NAME = re.compile(r".*token|auth")
_ACTION_NAME = re.compile(r"(?:.*[_\[-])?(?:action|aktion|accion|acao|azione)\]?|act|do|op|cmd|task|func")
_ROUTE_NAME = re.compile(r"a|r|route|mode|method|controller|module|view|page|sa|type|event")


class _Named(IntEnum):
    """How surely some words name an action."""

    NOTHING = 0
    VAGUE_VERB = 1
    VERB = 2
    COMMAND = 3


def evidence(link: Candidate, *, signed_in: bool) -> str | None:
    """Return what shows that following a link would act on the site, or None if it is safe to read.

    `signed_in` says that the user's credentials go to the link's host.
    """
    if link.action == MARKUP:
        return "its markup submits a request or asks to confirm"
    address, _, query = link.url.partition("#")[0].partition("?")
    path = address[address.find("/", 8) :]
    pairs = _parameters(query)
    if name := next((name for name, _ in pairs if _NONCE_NAME.fullmatch(name)), None):
        return f"its query has a one-time token ({name})"
    has_token = bool(pairs) and bool(_token_names(path, pairs))
    if link.action == TOKEN or (has_token and signed_in):
        return "its query has a token"
    wary = signed_in or has_token
    if named := _named_by_query(pairs, wary=wary):
        return f"its query names an action ({named[:60]})"
    return _named_by_path_or_label(address, path, pairs, link.label, wary=wary)


def has_own_token(url: str, page_url: str) -> bool:
    """Tell whether a link has a token that the linking page was not itself opened with.

    A token that is handed on from page to page gives access. One that is made for a link guards an action.
    """
    address, _, query = url.partition("?")
    if not query or not (names := _token_names(address, _parameters(query))):
        return False
    return not names <= {name for name, _ in _parameters(page_url.partition("?")[2])}


def logs_out(url: str, label: str) -> bool:
    """Tell whether a link's label or address says "log out"."""
    return _says(_LOG_OUT, url, label)


def logs_in(url: str, label: str = "") -> bool:
    """Tell whether a link's label or address says "log in"."""
    return _says(_LOG_IN, url, label) and not logs_out(url, label)


def _says(phrases: frozenset[str], url: str, label: str) -> bool:
    address, _, query = url.partition("?")
    providers = (
        value for name, value in _parameters(query) if name == "title" or _ACTION_NAME.fullmatch(name)
    )
    texts = (label, _EXTENSION.sub("", unquote(address.rstrip("/").rpartition("/")[2])), *providers)
    return any(_core(_words(text)) in phrases for text in texts)


def _parameters(query: str) -> list[tuple[str, str]]:
    if not query:
        return []
    pairs = parse_qsl(query.replace(";", "&"), keep_blank_values=True)
    return [(name.lower(), value) for name, value in pairs]


def _token_names(path: str, pairs: list[tuple[str, str]]) -> set[str]:
    """The parameters that hold a token, unless it only signs a document's address or turns a page."""
    if _DOCUMENT.search(path):
        return set()
    return {
        name
        for name, value in pairs
        if value and _TOKEN_NAME.fullmatch(name) and not credentials.is_paging(name)
    }


def _named_by_query(pairs: list[tuple[str, str]], *, wary: bool) -> str | None:
    least = _Named.VAGUE_VERB if wary else _Named.VERB
    for name, value in pairs:
        if _opens_with(name) >= _Named.VERB or _named(name) >= least:
            return name
        if _ACTION_NAME.fullmatch(name):
            acts = _opens_with(value) >= least or _closes_with(value) >= least
            if acts or (wary and value and not value.lower().startswith(_READING)):
                return f"{name}={value}"
        elif _ROUTE_NAME.fullmatch(name) or (name == "title" and ":" in value):
            sure = _Named.VERB if wary or _has_id(pairs) else _Named.COMMAND
            if max(map(_named, re.split(r"[/.:]", value))) >= sure:
                return f"{name}={value}"
    return None


def _named_by_path_or_label(
    address: str, path: str, pairs: list[tuple[str, str]], label: str, *, wary: bool
) -> str | None:
    segments = [unquote(segment) for segment in _EXTENSION.sub("", path).split("/") if segment]
    names = [segment for segment in segments if not _ID.fullmatch(segment)]
    last, last_two = "".join(names[-1:]), " ".join(names[-2:])
    in_path = _Named.COMMAND if _named(last_two) is _Named.COMMAND else _named(last)
    labels = [piece for piece in label.split(SEPARATOR) if _words(piece)]
    in_label = _label_names(labels, loosely=False)
    if not (in_path or in_label or wary):
        return None

    is_editorial = _is_editorial(address, path, segments)
    has_object = _has_id(pairs) or (any(map(_ID.fullmatch, segments[-2:])) and not _DATED.search(path))
    is_described = not in_label and any(len(_words(piece)) > 2 for piece in labels)
    if not wary:
        least = _Named.VERB if has_object else _Named.COMMAND
        by_path = in_path >= least and not is_editorial and not is_described
        by_label = in_label >= least and not is_editorial
    elif is_editorial and not pairs and not (has_object and in_path):
        by_path = in_path is _Named.COMMAND and not is_described
        by_label = in_label is _Named.COMMAND
    else:
        in_label = _label_names(labels, loosely=not is_editorial)
        is_prose = is_described and not in_label and not has_object
        around = max(_opens_with(last), _closes_with(last), *map(_named, names[-3:-1]))
        by_path = bool(in_path) or (around >= _Named.VERB and not is_prose)
        by_label = in_label >= (_Named.VAGUE_VERB if pairs or has_object else _Named.VERB)
    if by_path:
        return f"its path names an action ({last[:60]})"
    return f"its label names an action ({labels[0][:60]})" if by_label else None


def _label_names(labels: list[str], *, loosely: bool) -> _Named:
    """A verb counts only if no other link to the same URL calls it something else."""
    found = [_opens_with(label) if loosely else _named(label) for label in labels]
    return _Named.COMMAND if _Named.COMMAND in found else min(found, default=_Named.NOTHING)


def _is_editorial(address: str, path: str, segments: list[str]) -> bool:
    """Whether a URL lies where a site keeps its articles. A wiki's "Special:" pages are not among them."""
    subdomain = address.partition("://")[2].partition(".")[0]
    places = {subdomain, *(segment.lower() for segment in segments[:-1])}
    is_special = any(":" in segment for segment in segments)
    return not is_special and (not _EDITORIAL.isdisjoint(places) or bool(_DATED.search(path)))


def _has_id(pairs: list[tuple[str, str]]) -> bool:
    return any(_ID.fullmatch(value) for _, value in pairs)


@lru_cache(maxsize=8192)
def _named(text: str) -> _Named:
    """The action that a text names, if it says nothing else."""
    words = _words(text)
    return _ACTIONS.get("".join(words)) or _ACTIONS.get(_core(words), _Named.NOTHING)


def _opens_with(text: str) -> _Named:
    """The action with which a short text begins, as in "Delete old drafts" or "deletecomment"."""
    words = _words(text)
    if len(words) > _MAX_COMMAND_WORDS:
        return _Named.NOTHING
    starts = (_ACTIONS.get("".join(words[:end]), _Named.NOTHING) for end in range(1, len(words)))
    return max(_named(text), *starts, _JOINED.get("".join(words), _Named.NOTHING))


def _closes_with(text: str) -> _Named:
    """The action with which a short text ends, as in "draft_delete"."""
    words = _words(text)
    return _opens_with(words[-1]) if 1 < len(words) <= _MAX_COMMAND_WORDS else _Named.NOTHING


@lru_cache(maxsize=8192)
def _words(text: str) -> tuple[str, ...]:
    """The words of a label or an identifier, without case or accents."""
    text = _WORD_BREAK.sub(" ", text).casefold()
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text.replace("ı", "i"))
        text = "".join(each for each in decomposed if not unicodedata.category(each).startswith("M"))
    return tuple(_WORD.findall(text))


def _core(words: tuple[str, ...]) -> str:
    return "".join(word for word in words if word not in _FILLERS)


def _phrases(listed: str) -> frozenset[str]:
    return frozenset("".join(_words(phrase)) for phrase in listed.split(","))


_FILLERS = frozenset(action_words.FILLERS.split())
_EDITORIAL = frozenset(action_words.EDITORIAL.split())
_READING = tuple(action_words.READING.split())
_LOG_IN = _phrases(action_words.LOG_IN)
_LOG_OUT = _phrases(action_words.LOG_OUT)
_ACTIONS = {
    **dict.fromkeys(_phrases(action_words.VAGUE_VERBS), _Named.VAGUE_VERB),
    **dict.fromkeys(_phrases(action_words.VERBS), _Named.VERB),
    **dict.fromkeys(_phrases(action_words.COMMANDS) | _LOG_OUT, _Named.COMMAND),
}
_JOINED = {
    action + noun: named
    for action, named in _ACTIONS.items()
    if action.isascii()
    for noun in _FILLERS
    if noun[3:]
}
