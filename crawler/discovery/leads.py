"""What discovery hands to the frontier."""

from collections.abc import Sequence
from typing import NamedTuple

from policies.dates import Evidence


class Lead(NamedTuple):
    """A page that a search engine or a site's own listing names."""

    url: str  # absolute http(s)
    title: str = ""
    snippet: str = ""
    date: Evidence | None = None
    strength: float = 0.0  # 0..1: how well a search or an index matched; 0 for a mere listing
    question: str = ""  # the one that it matched


class Probe(NamedTuple):
    """A request that yields leads rather than passages. It costs a fetch like any page."""

    url: str
    kind: str  # names the reader of the reply
    priority: float  # 0..1: how likely the fetch is to be repaid
    site: str = ""  # a URL on the site that it speaks for, if it may be kept on another


class Findings(NamedTuple):
    """What one probe gave. An index of sitemaps gives only further probes."""

    leads: Sequence[Lead] = ()
    probes: Sequence[Probe] = ()
