"""Which URLs a crawl may fetch."""

import fnmatch
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import chain

from publicsuffixlist import PublicSuffixList

from policies import urls
from policies.errors import UsageError
from policies.ranking.candidate import Candidate, Tier
from policies.urls import actions

_FEW_GLOBS = 16  # so few are quicker to try than to look up
_CLUE_CHARS = 5
_WILDCARDS = re.compile(r"[*?]|\[.*", re.S)  # all after a bracket, since its end is hard to tell
_NORMAL_HOST = re.compile(r"(?:http://)?((?!.*xn--)(?:[a-z0-9-]{1,63}\.){1,20}[a-z]{2,63})")


class HostList:
    """Hosts with their subdomains, URL prefixes and globs, as a blocklist names them."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._hosts: set[str] = set()
        prefixes, globs = [], []
        for entry in entries:
            entry = entry.strip().removeprefix("*.").removeprefix(".")
            if "*" in entry:
                globs.append(entry)
                continue
            key = entry_key(entry if "://" in entry else f"http://{entry}")
            if key.path == "/":
                self._hosts.add(site(key.origin))
            else:
                prefixes.append(site(key.origin) + key.path)
        # Sorted, and with none that begins with another, only the last one up to a URL can begin it.
        self._prefixes: list[str] = []
        for prefix in sorted(prefixes):
            if not prefix.startswith(tuple(self._prefixes[-1:])):
                self._prefixes.append(prefix)
        self._globs = Globs(globs)

    def __contains__(self, url: str) -> bool:
        origin, path = urls.key(url)
        if not self._hosts.isdisjoint(_names(origin)):
            return True
        place = bisect_right(self._prefixes, address := site(origin) + path)
        return (place > 0 and address.startswith(self._prefixes[place - 1])) or url in self._globs


class Globs:
    """Patterns that match a URL's host, or the whole URL with or without its scheme.

    In a long list each is filed under a clue, a few characters that any match must hold, and is
    neither compiled nor tried until a URL shows that clue.
    """

    def __init__(self, patterns: Sequence[str]) -> None:
        if not all(pattern.strip() for pattern in patterns):
            raise UsageError("an empty pattern matches no URL; give a host or a glob such as '*/docs/*'")
        spelled = [_as_in_urls(pattern.strip()) for pattern in patterns]
        clues = [_clues(pattern) if len(spelled) > _FEW_GLOBS else [] for pattern in spelled]
        counts = Counter(chain.from_iterable(clues))
        self._filed: dict[str, list[str]] = {}
        for pattern, own in zip(spelled, clues, strict=True):
            self._filed.setdefault(min(own, key=counts.__getitem__, default=""), []).append(pattern)
        self._has_clues = bool(counts)
        self._matcher = cache(self._compile)

    def __contains__(self, url: str) -> bool:
        if not self._filed:
            return False
        origin = url[: url.index("/", 8)]
        forms = (url, url.partition("://")[2], origin, origin.partition("://")[2], _hostname(origin))
        shown = self._filed.keys() & ["", *(_stretches(url) if self._has_clues else ())]
        return any(any(map(self._matcher(clue), forms)) for clue in shown)

    def _compile(self, clue: str) -> Callable[[str], object]:
        return re.compile("|".join(map(fnmatch.translate, self._filed[clue]))).match


@dataclass(frozen=True)
class Scope:
    """The user's bounds on a crawl."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    blocklist: Sequence[str] = ()
    same_host: bool = False
    max_depth: int | None = None
    signed_in: Collection[str] = ()  # the hosts that are sent the user's credentials

    def ban(self, link: Candidate) -> str | None:
        """Return why a URL may not be requested at all, or None. The user may name a URL that acts."""
        url = link.url
        if len(url) > urls.MAX_URL_CHARS:
            return f"the URL is longer than {urls.MAX_URL_CHARS:,} characters"
        if self.blocks(url):
            return "on the blocklist"
        if self.exclude and url in self.lists[1]:
            return "matches --exclude"
        if link.is_typed:
            return None
        signed_in = bool(self.signed_in) and _hostname(url[: url.index("/", 8)]) in self.signed_in
        sign = actions.evidence(link, signed_in=signed_in)
        return sign and f"a link that acts: {sign}"

    def blocks(self, url: str) -> bool:
        """Tell whether a URL is on the blocklist."""
        return bool(self.blocklist) and url in self.lists[0]

    def refusal(self, link: Candidate, home_sites: Collection[str]) -> str | None:
        """Return why a URL is out of bounds, or None. `home_sites` holds the `site` of each seed."""
        url = link.url
        if reason := self.ban(link):
            return reason
        if link.tier >= Tier.SEED:
            return None
        if self.same_host and site(urls.key(url).origin) not in home_sites:
            return "on another host than the seeds (--same-host)"
        if self.include and not link.kind and url not in self.lists[2]:  # an index may list what is included
            return "matches no --include"
        if self.max_depth is not None and link.depth > self.max_depth:
            return "deeper than --max-depth"
        return None

    @cached_property
    def lists(self) -> tuple[HostList, Globs, Globs]:
        """The blocklist, exclusions and inclusions, compiled. Raises `UsageError` for a bad entry."""
        return HostList(self.blocklist), Globs(self.exclude), Globs(self.include)


def entry_key(entry: str) -> urls.Key:
    """The host and path that an entry of a list names. Raises `UsageError` if it names none."""
    if normal := _NORMAL_HOST.fullmatch(entry):  # as most are, and parsing takes ten times as long
        return urls.Key(f"http://{normal[1]}", "/")
    return urls.key(urls.typed(entry)[0])


def site(origin: str) -> str:
    """The host and port that people think of as one site, whatever the scheme and with or without www."""
    return origin.partition("://")[2].removeprefix("www.").rstrip(".")


def same_site(one: str, other: str) -> bool:
    """Tell whether two URLs have one `site`, or one's lies under the other's and has the same owner."""
    upper, lower = sorted((site("/".join(url.split("/", 3)[:3])) for url in (one, other)), key=len)
    return upper == lower or (lower.endswith("." + upper) and _owner(upper) == _owner(lower) is not None)


@lru_cache(maxsize=4096)
def _owner(host_and_port: str) -> str | None:
    """Return a host's registrable domain, or None for a public suffix such as `github.io`."""
    domain: str | None = _public_suffixes().privatesuffix(host_and_port.partition(":")[0])
    return domain


_public_suffixes = cache(PublicSuffixList)  # the list that comes with the library, parsed when first needed
_hostname = lru_cache(maxsize=4096)(urls.hostname)


@lru_cache(maxsize=4096)
def _names(origin: str) -> tuple[str, ...]:
    labels = _hostname(origin).split(".")
    return (site(origin), *(".".join(labels[i:]) for i in range(len(labels))))


def _clues(pattern: str) -> list[str]:
    return [clue for literal in _WILDCARDS.split(pattern) for clue in _stretches(literal)]


def _stretches(text: str) -> list[str]:
    return [text[at : at + _CLUE_CHARS] for at in range(len(text) - _CLUE_CHARS + 1)]


def _as_in_urls(pattern: str) -> str:
    """Spell a pattern as URLs are stored: its host in lower-case ASCII, and its path percent-encoded."""
    scheme, separator, rest = pattern.rpartition("://")
    host, slash, path = rest.partition("/")
    if "*" in host and "." not in host and not separator:  # "*Guide*" is about the path
        host, slash, path = "", "", rest
    labels = [label.lower() if label.isascii() else _ascii_label(label) for label in host.split(".")]
    path = "".join(c if c.isascii() and c != " " else "%" + c.encode().hex("%").upper() for c in path)
    return scheme.lower() + separator + ".".join(labels) + slash + path


def _ascii_label(label: str) -> str:
    return urls.hostname(urls.typed(f"http://{label}")[0])
