"""What passes between the crawl and a fetcher. Nothing downstream knows which fetcher made a reply."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from crawler.extract.pool import ParserPool
from crawler.page import Page
from policies.dates.evidence import Evidence
from policies.errors import Fault, PageError
from policies.urls.networks import AddressSpace


async def _refuse(request: "Request") -> None:
    raise PageError(Fault.FORBIDDEN, "no gate was given for further requests")


@dataclass(frozen=True, slots=True)
class Request:
    """One GET. A fetcher need follow no redirect: the crawl checks and paces every hop itself."""

    url: str
    headers: Mapping[str, str] = field(default_factory=dict)  # such as If-None-Match
    linked_from: AddressSpace | None = None  # None for a URL that the user named
    on_sent: Callable[[], None] = lambda: None  # starts the host's delay; else the reply does
    first_bytes: int | None = None  # stop reading after this many, rather than refuse a long body
    delay_seconds: float = 0.0  # what a fetcher waits before it asks the host again for this page
    is_retry: bool = False
    # The gate for whatever else a fetcher requests for this page. It raises `PageError` to refuse.
    admit: Callable[["Request"], Awaitable[None]] = _refuse


@dataclass(frozen=True, slots=True)
class Response:
    """A site's reply, whatever its status. A fetcher that followed redirects gives the last `url`."""

    url: str
    body: bytes = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    address_space: AddressSpace = AddressSpace.PUBLIC  # of the address that answered
    relayed: bool = False  # it came through a service, so its speed says nothing of the host
    parse: Callable[[], Page] | None = None  # in place of `body`, where that is not the site's own bytes
    more_dates: Callable[[], Awaitable[Sequence[Evidence]]] | None = (
        None  # those that `parse` loses, at a cost
    )
    # Given the page as parsed, returns the reply and the page as they are once their scripts have run.
    render: Callable[[Page], Awaitable[tuple["Response", Page]]] | None = None


class Fetcher(Protocol):
    """Anything that can get a URL. It raises `PageError` when there is no reply to return."""

    async def __call__(self, request: Request, /) -> Response: ...


class Fetchers(NamedTuple):
    """The fetchers of one run."""

    page: Fetcher
    file: Fetcher  # gives a site's own bytes, as robots.txt and site indexes need


async def load_page(
    response: Response, parser: ParserPool, *, suspect: bool = False
) -> tuple[Response, Page]:
    """Return the page in a reply, rendered if its fetcher sees the need, and the reply that it came from."""
    page = await parser.parse(response, suspect=suspect)
    return await response.render(page) if response.render else (response, page)
