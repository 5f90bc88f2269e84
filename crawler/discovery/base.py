"""What discovery hands to the frontier, and which of the URLs that a site names may be among it."""

from typing import NamedTuple

from policies import urls
from policies.dates.evidence import Evidence
from policies.urls.scope import same_site

MAX_HITS = 20  # of one search


class Hit(NamedTuple):
    """A page that a search engine or a site's index names."""

    url: str  # absolute http(s)
    title: str = ""
    snippet: str = ""
    date: Evidence | None = None
    strength: float = 0.0  # 0..1: how well it matched; 0 if it is merely listed
    question: str = ""  # the one that it matched


def web_url(reference: object, base: str) -> str | None:
    """Return a JSON or XML value as an absolute web URL, if it is one."""
    if not isinstance(reference, str) or not (reference := reference.strip()).isprintable():
        return None
    return urls.resolve(reference, base) if 0 < len(reference) <= urls.MAX_URL_CHARS else None


def own_url(reference: object, base: str, site: str = "") -> str | None:
    """Return the `web_url` if it is on the site of `base`, or on a `site` that lets `base` speak for it."""
    url = web_url(reference, base)
    return url if url and any(same_site(url, own) for own in (base, site) if own) else None
