"""What a crawl learns about one host's URLs: its session ids, its routine redirects and its languages."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from posixpath import splitext
from typing import NamedTuple

from policies.urls import identity, scope
from policies.urls.templates import template

_MAX_WRONG_GUESSES = 2
_MAX_NAMES = 64
_MAX_EXTENSION_CHARS = 6
_ENDINGS = ("", "/", ".html", "/index.html")
_TOKEN = re.compile(r"[?&]([\w.-]{1,30})=((?=[\w-]*\d)[\w-]{12,128})(?=&|$)")
_SESSION_NAME = re.compile(r"s|(?:\w*_|osc|php)?sid|\w*sess\w*|zenid|cftoken", re.I)
_MOST = 0.6


class RedirectRule(NamedTuple):
    """A redirect that keeps the path, but for its ending: from "/a" to "/a/", or from http to https."""

    origin: str
    old_ending: str
    new_ending: str


@dataclass(slots=True)
class Habits:
    """What holds for all of a host's URLs."""

    session_parameters: list[str] = field(default_factory=list)
    redirects: dict[str, RedirectRule] = field(default_factory=dict)  # by how the redirected path ended
    unpredictable: list[str] = field(default_factory=list)  # templates for which a rule has failed
    languages: list[str] = field(default_factory=list)  # that the host is known to publish in

    def without_session(self, path: str) -> str:
        """Return the path that identifies a page. The request keeps its session id."""
        if not self.session_parameters:
            return path
        return _without(path, self.session_parameters)

    def alias(self, url: str, path: str) -> str | None:
        """Return the URL to queue in place of one that is queued under `path`, to spare a request.

        That is where it would redirect, or the URL itself if its session id was not yet known as one.
        """
        return url if self.without_session(path) != path else self._expected_redirect(url, path)

    def note_redirect(self, origin: str, path: str, target: str) -> None:
        """Learn from a redirect, if it is of a kind that a server applies to every path."""
        new_origin, new_path = identity.key(target)
        (old, _, old_query), (new, _, new_query) = path.partition("?"), new_path.partition("?")
        is_routine = old_query == new_query and scope.site(origin) == scope.site(new_origin)
        is_about_home = old == "/" and new != old
        if not is_routine or is_about_home or (origin, old) == (new_origin, new) or self._is_unpredictable:
            return
        for old_ending in filter(old.endswith, _ENDINGS):
            stem = old.removesuffix(old_ending)
            if new.startswith(stem) and (new_ending := new[len(stem) :]) in _ENDINGS:
                self.redirects.setdefault(_ending(path), RedirectRule(new_origin, old_ending, new_ending))
                return

    def note_page(self, origin: str, path: str) -> None:
        """Learn from a path that gave a page. If it was expected to redirect, its template no longer is.

        After a few such mistakes, no redirect is expected on this host.
        """
        if self._expected_redirect(origin + path, path):
            self.unpredictable.append(template(path))
            if self._is_unpredictable:
                self.redirects.clear()

    def note_links(self, path: str, linked: Sequence[str], *, is_copy: bool) -> None:
        """Learn session parameters from the page at `path`, which links to these URLs of its host.

        A session id is a token that most links carry, though they differ without it.
        Unless its name gives it away, it must also have led to a copy whose links carry other tokens.
        """
        carriers: dict[str, dict[str, str]] = defaultdict(dict)
        for target in linked:
            for name, token in _TOKEN.findall(target) if "=" in target else ():
                carriers[name][target] = token
        own = dict(_TOKEN.findall(path))
        for name, tokens in carriers.items():
            pages = {_without(target, [name]) for target in tokens}
            is_redundant = len(pages) >= max(2, _MOST * len(linked))
            is_renewed = is_copy and name in own and own[name] not in tokens.values()
            if is_redundant and (is_renewed or _SESSION_NAME.fullmatch(name)):
                _remember(self.session_parameters, name)

    def note_language(self, language: str) -> None:
        _remember(self.languages, language)

    def dumps(self) -> str | None:
        known = [self.session_parameters, self.redirects, self.unpredictable, self.languages]
        return json.dumps(known) if any(known) else None

    @classmethod
    def loads(cls, text: str | None) -> "Habits":
        if not text:
            return cls()
        sessions, redirects, *rest = json.loads(text)
        return cls(sessions, {ending: RedirectRule(*rule) for ending, rule in redirects.items()}, *rest)

    @property
    def _is_unpredictable(self) -> bool:
        return len(self.unpredictable) > _MAX_WRONG_GUESSES

    def _expected_redirect(self, url: str, path: str) -> str | None:
        rule = self.redirects.get(_ending(path))
        location, mark, query = url[url.index("/", len("https://")) :].partition("?")
        if not rule or not location.endswith(rule.old_ending):
            return None
        if "#" in url or template(path) in self.unpredictable:
            return None
        return rule.origin + location.removesuffix(rule.old_ending) + rule.new_ending + mark + query


def _remember(known: list[str], name: str) -> None:
    if name and name not in known and len(known) < _MAX_NAMES:
        known.append(name)


def _ending(path: str) -> str:
    """Return "/" for a folder, the extension of a file, and "" for a name without one."""
    location = path.partition("?")[0]
    return "/" if location.endswith("/") else splitext(location)[1][:_MAX_EXTENSION_CHARS]


def _without(path: str, parameters: Sequence[str]) -> str:
    location, _, query = path.partition("?")
    kept = [pair for pair in query.split("&") if pair and pair.partition("=")[0] not in parameters]
    return f"{location}?{'&'.join(kept)}" if kept else location
