"""Why a URL was not read: a code that decides what happens next, and a text that is only ever shown."""

from enum import StrEnum
from typing import NamedTuple


class Code(StrEnum):
    """The kinds of reason. Databases hold these values, so they never change."""

    OTHER = "other"  # nothing acts on it
    OUT_OF_SCOPE = "out_of_scope"
    ROBOTS = "robots"
    DIRECTIVE = "directive"  # the page says nofollow or nosnippet
    SITEMAP_SHARE = "sitemap_share"  # sitemaps have had their share of the page budget
    REDIRECT = "redirect"
    JAVASCRIPT = "javascript"
    REFUSED = "refused"  # HTTP 401, 403 and the like
    WALL = "wall"  # the page is a bot check, or asks for a login
    LOGIN_LOST = "login_lost"
    SAME_PAGE = "same_page"  # every new URL gave one page, or led to one
    NOTICE = "notice"  # pages that were read before now give one text
    HOST_DOWN = "host_down"
    HOST_REFUSING = "host_refusing"  # given up after many that were REFUSED
    HOST_WALLED = "host_walled"  # given up after many walls
    HOST_CLOSED = "host_closed"  # it never answered, has a bad certificate, or a proxy forbids it


class Reason(NamedTuple):
    code: Code
    text: str

    @classmethod
    def of(cls, code: str | None, text: str | None) -> "Reason | None":
        """Build a reason from its two stored columns, which are null if there is none."""
        return cls(Code(code), text or "") if code else None


# What every later run tries again, since the cause may have passed.
TRANSIENT = frozenset({Code.HOST_DOWN, Code.HOST_REFUSING, Code.HOST_WALLED, Code.SAME_PAGE, Code.NOTICE})
# What may have closed a host, and so is tried again when the host is reopened.
OF_A_HOST = TRANSIENT | {Code.HOST_CLOSED, Code.REFUSED, Code.WALL, Code.LOGIN_LOST}
