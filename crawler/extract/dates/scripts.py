"""Dates inside scripts: Schema.org's JSON-LD, and the data that a site hands to its own code."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from crawler.extract.dates.urls import same_page
from policies.dates.evidence import Role

_KEYS: dict[str, Role] = {
    "datePublished": "published",
    "dateCreated": "published",
    "dateModified": "modified",
}
_BROKEN_JSON = re.compile(r'"(date(?:Published|Created|Modified))"\s*:\s*"([^"]{4,60})"')
_OTHER_THINGS = re.compile("Comment|Answer|Image|Event|Organization|Person|WebSite|Product|Offer|Book|Movie")
_WORKS = re.compile("Article|Posting|Report|Recipe|Question")
_VARIABLE = re.compile(
    r"ub(?:lish(?:ed)?_?(?:[dD]ate|[tT]ime|[aA]t|[oO]n)?|(?:lication)?_?[dD]ate)"
    r"""\\?["']?\s?[:=]\s?\\?["']([^"'<>]{8,40}?)\\?["']"""
)


def linked_data(scripts: list[str], url: str) -> list[tuple[Role, str]]:
    """The dates, as written, of the item that stands for the page: not its comments, images or neighbours."""
    items = [item for script in scripts if '"date' in script for item in _items(script)]
    dated = [
        item for item in items if _KEYS.keys() & item and not _OTHER_THINGS.search(str(item.get("@type")))
    ]
    works = [item for item in dated if _WORKS.search(str(item.get("@type")))]
    if len(works) > 1:
        own = [item for item in works if _is_at(item, url)]
        works = own or (works if len({str(item.get("datePublished"))[:10] for item in works}) < 3 else [])
        dated = [item for item in dated if not _WORKS.search(str(item.get("@type")))]
    found: dict[Role, str] = {}
    for item in works + [
        item for item in dated if re.search("Page|None|Work|Dataset", str(item.get("@type")))
    ]:
        for key, role in _KEYS.items():
            if isinstance(item.get(key), str) and item[key]:
                found.setdefault(role, item[key])
    if not found and len(dated) == 1:  # a page that is one video or one review
        found = {role: dated[0][key] for key, role in _KEYS.items() if isinstance(dated[0].get(key), str)}
    return list(found.items())


def variables(scripts: Iterable[str]) -> Iterator[tuple[Role, str]]:
    """The values of variables named like `publishDate`."""
    for script in scripts:
        for match in _VARIABLE.finditer(script):
            yield "published", match[1].replace("\\/", "/")


def _items(script: str) -> Iterator[dict[str, Any]]:
    try:
        pending = [json.loads(script, strict=False)]
    except (ValueError, RecursionError):  # templates often leave stray commas and quotes
        pending = [dict(reversed(_BROKEN_JSON.findall(script)))]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, dict):
            yield value
            pending += (value.get("@graph"), value.get("mainEntity"))


def _is_at(item: dict[str, Any], url: str) -> bool:
    page = item.get("mainEntityOfPage")
    addresses = (item.get("url"), item.get("@id"), page.get("@id") if isinstance(page, dict) else page)
    return any(isinstance(address, str) and same_page(address, url) for address in addresses)
