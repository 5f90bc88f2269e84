"""From the `data` of a Reader reply to a `Page`. Any field may be missing, or in another shape."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from crawler.page import HeadLink, Page
from crawler.reading.dates import metadata_evidence
from crawler.reading.head import as_title
from crawler.reading.markdown import read_markdown
from policies import urls

_BEFORE_URL = re.compile(r",(?=https?://|(?:mailto|javascript|tel|data):\S)", re.I)


def read_data(data: Mapping[str, Any], url: str) -> Page:
    """Read the page that Reader found at `url`."""
    metadata = {name: _text(value) for name, value in _mapping(data.get("metadata")).items()}
    page = read_markdown(
        _text(data.get("content")),
        url,
        title=_text(data.get("title")),
        links=list(link_pairs(data.get("links"))),
        language=metadata.get("lang", ""),
        evidence=metadata_evidence(metadata, _text(data.get("publishedTime"))),
    )
    head_links = list(_head_links(_mapping(data.get("external")), url))
    return replace(page, generator=as_title(metadata.get("generator", "")), head_links=head_links)


def link_pairs(summary: object) -> Iterator[tuple[str, str]]:
    """(text, URL) from a list of pairs, from {number: "text,URL"}, or from {text: URL}."""
    if isinstance(summary, list):
        for pair in summary:
            if isinstance(pair, list) and len(pair) == 2:
                yield _text(pair[0]), _text(pair[1])
        return
    entries = _mapping(summary)
    numbered = all(name.isdecimal() for name in entries)
    for name, value in entries.items():
        halves = _BEFORE_URL.split(_text(value), maxsplit=1) if numbered else []
        if len(halves) == 2:
            yield halves[0], halves[1]
        elif _text(value).startswith(("http://", "https://")):
            yield _text(name), _text(value)


def _head_links(external: Mapping[str, Any], url: str) -> Iterator[HeadLink]:
    for rel, targets in external.items():
        for href, attributes in _mapping(targets).items():
            if target := urls.resolve(_text(href), url):
                yield HeadLink(_text(rel).lower(), target, _text(_mapping(attributes).get("type")).lower())


def _mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    """JSON can carry half a character, as when Reader trims a page, and nothing else can."""
    return value.encode(errors="ignore").decode() if isinstance(value, str) else ""
