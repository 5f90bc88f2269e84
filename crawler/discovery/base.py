"""What discovery hands to the frontier, and which of the URLs that a site names may be among it."""

from collections.abc import Sequence
from typing import NamedTuple

from policies import urls
from policies.dates.evidence import Evidence


class Hit(NamedTuple):
    """A page that a search engine or a site's own listing names."""

    url: str  # absolute http(s)
    title: str = ""
    snippet: str = ""
    date: Evidence | None = None
    strength: float = 0.0  # 0..1: how well a search or an index matched; 0 for a mere listing
    question: str = ""  # the one that it matched


class IndexRequest(NamedTuple):
    """A request that yields leads rather than passages. It costs a fetch like any page."""

    url: str
    kind: str  # names the reader of the reply
    priority: float  # 0..1: how likely the fetch is to be repaid
    site: str = ""  # a URL on the site that it speaks for, if it may be kept on another


class IndexResult(NamedTuple):
    """What one probe gave. An index of sitemaps gives only further probes."""

    leads: Sequence[Hit] = ()
    probes: Sequence[IndexRequest] = ()


def web_url(reference: object, base: str) -> str | None:
    """A JSON or XML value as an absolute web URL, if it is one."""
    if not isinstance(reference, str) or not (reference := reference.strip()).isprintable():
        return None
    return urls.resolve(reference, base) if 0 < len(reference) <= urls.MAX_URL_CHARS else None


def own_url(reference: object, base: str, site: str = "") -> str | None:
    """As `web_url`, but only on the site of `base`, or on a `site` that lets `base` speak for it."""
    url = web_url(reference, base)
    return url if url and any(same_site(url, own) for own in (base, site) if own) else None


def same_site(one: str, other: str) -> bool:
    """Whether two URLs have one host and port, `www.` aside, or one host lies under the other."""
    hosts = (url.split("/", 3)[2].removeprefix("www.") for url in (one, other))
    upper, lower = sorted(hosts, key=len)
    return upper == lower or ("." in upper and lower.endswith("." + upper))
