"""Which pages are worth rendering in a browser, and which requests a rendered page may make."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from policies import urls
from policies.urls.templates import template

_GAIN_CHARS = 50
_GAIN_LINKS = 3
_GAINS_THAT_CONVINCE = 2
_NEVER_SHARED = re.compile(r"no-store", re.I)
_ALWAYS_ASKED = re.compile(r"no-store|no-cache|max-age=0\b", re.I)
_GRAPHQL_QUERY = re.compile(r"\s*(?:query\b|fragment\b|\{)")
_GRAPHQL_WRITE = re.compile(r"\b(?:mutation|subscription)\b")


@dataclass(slots=True)
class TemplateStats:
    """What rendering has added to the pages of one host and URL template."""

    gains: int = 0  # in a row
    has_gained: bool = False
    needless: int = 0  # pages that seemed empty, and were or are taken to be complete

    def should_render(self, *, seems_empty: bool, has_text: bool) -> bool:
        """Decide for one page. The template's record overrules how a page looks, in both directions.

        Where rendering has never added anything, it is tried on ever fewer pages: 1, 2, 3, 5, 9 and so on.
        """
        if not seems_empty:
            return self.gains >= _GAINS_THAT_CONVINCE
        if self.has_gained or not has_text or self.needless.bit_count() <= 1:
            return True
        self.needless += 1
        return False

    def note(self, *, added_chars: int, added_links: int) -> None:
        """Record what rendering a page added to it."""
        if added_chars >= _GAIN_CHARS or added_links >= _GAIN_LINKS:
            self.gains, self.has_gained = self.gains + 1, True
        else:
            self.gains, self.needless = 0, self.needless + 1


def template_of(url: str) -> tuple[str, str]:
    """Return the origin and URL template under which a page's record is kept."""
    origin, path = urls.key(url)
    document, mark, _ = path.partition("#")
    return origin, template(document) + mark


def only_reads(method: str, body: bytes | None) -> bool:
    """Tell whether a request changes nothing: a safe method, or a POST that holds only GraphQL queries."""
    if method != "POST":
        return method in ("GET", "HEAD", "OPTIONS")
    try:
        sent = json.loads(body or b"")
    except (ValueError, RecursionError):
        return False
    operations = sent if isinstance(sent, list) else [sent]
    queries = [each.get("query") if isinstance(each, dict) else None for each in operations]
    return bool(queries) and all(
        isinstance(query, str) and _GRAPHQL_QUERY.match(query) and not _GRAPHQL_WRITE.search(query)
        for query in queries
    )


def is_shared(status: int, headers: Mapping[str, str], *, is_script: bool) -> bool:
    """Tell whether other pages may be given this reply for a while, instead of asking the site again.

    A script may, unless it says `no-store`. Data may only where a browser's cache would keep it.
    """
    control = headers.get("cache-control", "")
    if status != 200 or set(re.findall(r"[\w*-]+", headers.get("vary", "").lower())) - {"accept-encoding"}:
        return False
    if is_script:
        return not _NEVER_SHARED.search(control)
    return not _ALWAYS_ASKED.search(control) and ("max-age" in control or "last-modified" in headers)
