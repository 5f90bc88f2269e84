"""Which kinds of network address a link may lead to."""

from enum import StrEnum


class Realm(StrEnum):
    """A kind of address."""

    PUBLIC = "public"
    LOOPBACK = "loopback"
    LAN = "lan"
    LINK_LOCAL = "link-local"
