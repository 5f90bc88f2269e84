"""Which URLs a crawl may fetch."""

import fnmatch
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from policies import urls
from policies.errors import UsageError
from policies.links import Candidate, Tier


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
            key = urls.key(urls.typed(entry if "://" in entry else f"http://{entry}")[0])
            if key.path == "/":
                self._hosts.add(site(key.origin))
            else:
                prefixes.append(site(key.origin) + key.path)
        self._prefixes = tuple(prefixes)
        self._globs = Globs(globs)

    def __contains__(self, url: str) -> bool:
        origin, path = urls.key(url)
        if not self._hosts.isdisjoint(_names(origin)):
            return True
        return (site(origin) + path).startswith(self._prefixes) or url in self._globs


class Globs:
    """Patterns that match a URL's host, or the whole URL with or without its scheme."""

    def __init__(self, patterns: Sequence[str]) -> None:
        if not all(pattern.strip() for pattern in patterns):
            raise UsageError("an empty pattern matches no URL; give a host or a glob such as '*/docs/*'")
        translated = [fnmatch.translate(_as_in_urls(pattern.strip())) for pattern in patterns]
        self._match = re.compile("|".join(translated) or "(?!)").match

    def __contains__(self, url: str) -> bool:
        origin = url[: url.index("/", 8)]
        forms = (url, url.partition("://")[2], origin, origin.partition("://")[2], _hostname(origin))
        return any(map(self._match, forms))


@dataclass(frozen=True)
class Scope:
    """The user's bounds on a crawl."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    blocklist: Sequence[str] = ()
    same_host: bool = False
    max_depth: int | None = None

    def refusal(self, link: Candidate, home_sites: Collection[str]) -> str | None:
        """Why a URL is out of bounds, or None. `home_sites` holds the `site` of each seed."""
        url = link.url
        if len(url) > urls.MAX_URL_CHARS:
            return f"the URL is longer than {urls.MAX_URL_CHARS:,} characters"
        if self.blocklist and url in self.lists[0]:
            return "on the blocklist"
        if self.exclude and url in self.lists[1]:
            return "matches --exclude"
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


def site(origin: str) -> str:
    """The host and port that people think of as one site, whatever the scheme and with or without www."""
    return origin.partition("://")[2].removeprefix("www.").rstrip(".")


_hostname = lru_cache(maxsize=4096)(urls.hostname)


@lru_cache(maxsize=4096)
def _names(origin: str) -> tuple[str, ...]:
    labels = _hostname(origin).split(".")
    return (site(origin), *(".".join(labels[i:]) for i in range(len(labels))))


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
