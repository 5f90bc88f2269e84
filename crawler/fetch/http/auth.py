"""The user's extra headers, and which requests may carry them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from yarl import URL

from policies import urls
from policies.errors import UsageError
from policies.urls.networks import AddressSpace

_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_PORT = re.compile(r":(\d+)/?$")


@dataclass(slots=True)
class _Grant:
    """Headers for one host, on one port or on any."""

    hostname: str
    port: int | None
    headers: Mapping[str, str] = field(repr=False)
    encrypted: bool  # the host is known to speak https, so plain http would be a downgrade


class HostHeaders:
    """Headers go to their own host alone, and over plain http only where the user chose that."""

    def __init__(self, headers: Mapping[str, Mapping[str, str]], seeds: Iterable[str]) -> None:
        grants = [_grant(host, values) for host, values in headers.items()]
        self._grants = sorted(grants, key=lambda grant: grant.port is not None)  # the more exact one wins
        self.hostnames = {grant.hostname for grant in grants}
        self._plain_seeds: set[URL] = set()
        origins = {urls.key(seed).origin for seed in seeds} if grants else set()
        for origin in sorted(origins):  # a resumed crawl does not fetch them again; http sorts first
            self.for_request(URL(origin), None)

    def for_request(self, origin: URL, linked_from: AddressSpace | None) -> dict[str, str]:
        """Return the headers that a request to this origin carries."""
        headers: dict[str, str] = {}
        for grant in self._grants:
            if grant.hostname == urls.hostname(str(origin)) and grant.port in (None, origin.port):
                grant.encrypted |= origin.scheme == "https"
                if origin.scheme == "https" or self._may_go_plain(grant, origin, linked_from):
                    headers |= grant.headers
        return headers

    def _may_go_plain(self, grant: _Grant, origin: URL, linked_from: AddressSpace | None) -> bool:
        if not grant.encrypted:
            if linked_from is None:
                self._plain_seeds.add(origin)
            if grant.port is not None or linked_from is not AddressSpace.PUBLIC:
                return True
        return origin in self._plain_seeds


def check_header(name: str, value: str) -> None:
    """Refuse what cannot be sent as one header, without quoting it: it may be a secret."""
    if not _NAME.fullmatch(name):
        raise UsageError("a header's name may hold only letters, digits and signs such as - and _")
    if not value.replace("\t", " ").isprintable():
        raise UsageError(f"the {name} header holds a line break or another control character")


def _grant(host: str, headers: Mapping[str, str]) -> _Grant:
    for name, value in headers.items():
        check_header(name, value)
    host = host.strip().lower()
    url, _ = urls.typed(host if "://" in host else f"http://{host}")
    named_port = _PORT.search(host)
    port = int(named_port[1]) if named_port else URL(url).port if "://" in host else None
    return _Grant(urls.hostname(url), port, headers, encrypted=port == 443 or host.startswith("https:"))
