"""Which kinds of network address a link may lead to."""

from enum import StrEnum
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network


class AddressSpace(StrEnum):
    """A kind of address."""

    PUBLIC = "public"
    LOOPBACK = "loopback"
    LAN = "lan"
    LINK_LOCAL = "link-local"
    RESERVED = "reserved"  # multicast, broadcast and unassigned: no site lives there


# Where clouds keep their credentials outside 169.254.0.0/16: Alibaba, Azure, Oracle, AWS, Google.
_CLOUD_METADATA = frozenset(
    map(ip_address, ("100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254"))
)
_NOT_FOR_HOSTS = (ip_network("0.0.0.0/8"), ip_network("192.0.0.0/24"))
_NAT64 = ip_network("64:ff9b::/96")
_LAN_SUFFIXES = (".local", ".internal", ".home.arpa", ".lan", ".corp", ".home", ".intranet", ".localdomain")


@lru_cache(maxsize=4096)
def classify(address: str) -> AddressSpace:
    """Return the address space of an IP address, or of the IPv4 address that it wraps."""
    ip = _unwrapped(ip_address(address.partition("%")[0]))
    if ip.is_loopback or ip.is_unspecified:  # connecting to 0.0.0.0 reaches this machine
        return AddressSpace.LOOPBACK
    if ip.is_link_local or ip in _CLOUD_METADATA:
        return AddressSpace.LINK_LOCAL
    if ip.is_multicast or ip.is_reserved or any(ip in network for network in _NOT_FOR_HOSTS):
        return AddressSpace.RESERVED
    site_local = isinstance(ip, IPv6Address) and ip.is_site_local
    return AddressSpace.PUBLIC if ip.is_global and not site_local else AddressSpace.LAN


def classify_name(hostname: str) -> AddressSpace:
    """Return the address space that a name suggests, for when only a proxy or Reader can look it up."""
    if f".{hostname}".endswith(".localhost"):
        return AddressSpace.LOOPBACK
    return (
        AddressSpace.LAN if "." not in hostname or hostname.endswith(_LAN_SUFFIXES) else AddressSpace.PUBLIC
    )


def literal(hostname: str) -> str | None:
    """The IP address that a host name spells, if it is one."""
    try:
        return str(ip_address(hostname.strip("[]")))
    except ValueError:
        return None


def may_follow(linked_from: AddressSpace | None, target: AddressSpace) -> bool:
    """Whether a link or redirect may lead to `target`. None stands for a URL that the user named."""
    if target is AddressSpace.RESERVED:
        return False
    if linked_from is None or target is AddressSpace.PUBLIC:
        return True
    return target == linked_from and target is not AddressSpace.LINK_LOCAL


def _unwrapped(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(ip, IPv4Address):
        return ip
    if ip in _NAT64:
        return IPv4Address(ip.packed[-4:])
    return ip.ipv4_mapped or ip.sixtofour or ip
