"""What passes between the crawl and a fetcher."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from crawler.page import Page
from policies.urls.networks import AddressSpace


@dataclass(frozen=True, slots=True)
class Request:
    """One GET. A fetcher follows no redirect: the crawl checks and paces every hop itself."""

    url: str
    headers: Mapping[str, str] = field(default_factory=dict)  # such as If-None-Match
    linked_from: AddressSpace | None = None  # None for a URL that the user named
    on_sent: Callable[[], None] = lambda: None  # starts the host's delay; else the reply does
    first_bytes: int | None = None  # stop reading after this many, rather than refuse a long body


@dataclass(frozen=True, slots=True)
class Response:
    """A site's reply, whatever its status."""

    url: str
    body: bytes = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    realm: AddressSpace = AddressSpace.PUBLIC  # of the address that answered
    read: Callable[[], Page] | None = None  # set by a fetcher whose body is not the site's own bytes


class Fetcher(Protocol):
    """Anything that can get a URL. It raises `PageError` when there is no reply to return."""

    async def __call__(self, request: Request, /) -> Response: ...
