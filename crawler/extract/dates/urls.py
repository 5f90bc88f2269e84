"""Dates in the path of a URL."""

import re

from policies.dates.evidence import Evidence
from policies.dates.parsing import field

_YEAR = r"(?:199|20[0-4])\d"
_MONTH = r"(?:0[1-9]|1[0-2])"
_DAY = r"(?:0[1-9]|[12]\d|3[01])"
_HINT = re.compile(r"[/_.-](?:199|20[0-4])\d")
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"/({_YEAR})/(\d\d?|[a-z]{{3,9}})/(\d\d?)(?=/|$)",
        rf"[/_.-]({_YEAR})[_.-]({_MONTH})[_.-]({_DAY})(?![\da-z])",
        rf"/({_YEAR})/({_MONTH})-({_DAY})/",
        rf"/({_YEAR})-({_MONTH})/({_DAY})/",
        rf"[/_-]({_YEAR})/?({_MONTH})({_DAY})(?![\da-z])",
        rf"/({_YEAR})({_MONTH})/({_DAY})/",
        rf"/({_YEAR})[/-]({_MONTH})(?=/)",
    )
]


def url_evidence(url: str) -> list[Evidence]:
    """The day or month in a path such as /2021/04/17/title. A lone year is too often a name or a number."""
    # This runs on every new link, so the cheapest refusals come first.
    if ("20" not in url and "199" not in url) or not _HINT.search(url):
        return []
    path = url.partition("#")[0].partition("?")[0]
    for form in _FORMS:
        if (match := form.search(path)) and (mention := field("-".join(match.groups()))):
            return [Evidence(mention.readings[0], "url", "published")]
    return []


def same_page(address: str, url: str) -> bool:
    """Whether an address, perhaps relative, names the page at `url`, going by the last part of the path."""
    return _last_part(address) in ("", _last_part(url)) and address.rstrip("/") != ""


def _last_part(url: str) -> str:
    return url.partition("#")[0].partition("?")[0].rstrip("/").rpartition("/")[2]
