"""The JSON indexes that static sites search in the browser.

Hugo, Jekyll, Zola, Quarto and their themes each have a format, but all are records with a URL, a title
and text. So records are recognised by their fields, wherever they are in the file.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from crawler.discovery.base import own_url, web_url
from crawler.discovery.payloads import MAX_ENTRIES, label, listing_text, without_markup
from crawler.discovery.site_search import full_text
from crawler.discovery.site_search.base import (
    FULL_TEXT_PRIORITY,
    IndexReply,
    IndexRequest,
    IndexResult,
    Source,
)
from crawler.discovery.site_search.full_text import Document
from crawler.page import Page
from policies.errors import Fault, PageError

KINDS, SOURCE = ["json"], Source.FULL_TEXT

_URL_FIELDS = ("relpermalink", "permalink", "url", "uri", "href", "location", "link", "path", "u")
_TITLE_FIELDS = ("title", "name", "t")
_TEXT_FIELDS = (
    *("content", "contents", "content_text", "content_html", "text", "body", "plain"),
    *("description", "summary", "excerpt", "snippet"),
)
_MAX_DEPTH = 4
_MAX_PREAMBLE_CHARS = 2000
_ASSIGNED_VALUE = re.compile(r"(?:\A|=\s*)(?=[\[{])")

_INDEX_NAME = r"(?:search|lunr|fuse)[-_.]?(?:data|index|store|content|docs?)(?:\.[\w-]+)*"
_SCRIPT = re.compile(r"/(?:lunr[-_]store|search[-_](?:data|index)(?:\.[a-z]{2})?)\.js$")
_FILE = re.compile(rf"(?:\A|[/.])(?:{_INDEX_NAME}|search|index)\.json(?:\?|$)", re.I)
_QUOTED_JSON_PATH = re.compile(r"""["'`]([\w./:%\\-]{0,300}\.json)(?:\?[^"'`]{0,100})?["'`]""")
# Hugo can give each page an index.json of its own. Only these folders' files cover the whole site.
_PAGES_OWN_FILE = re.compile(
    r"//[^/]+/(?!(?:[a-z]{2}(?:-\w{2,4})?/)?(?:(?:page/)?search/)?index\.json).+/index\.json"
)


def detect(page: Page, questions: Sequence[str]) -> list[IndexRequest]:
    """Take the first index that a page loads as a script, declares in a `<link>`, or names in its code."""
    linked = (
        link.url
        for link in page.head_links
        if _SCRIPT.search(link.url.partition("?")[0])
        or (_FILE.search(link.url) and not _PAGES_OWN_FILE.search(link.url))
    )
    named = (
        web_url(path.replace("\\", ""), page.url)
        for script in page.scripts
        if ".json" in script
        for path in _QUOTED_JSON_PATH.findall(script)
        if _FILE.search(path)
    )
    url = next(linked, None) or next(named, None)
    return [IndexRequest(url, "json", FULL_TEXT_PRIORITY)] if url else []


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    return IndexResult(full_text.search(documents_in(reply, reply.url), questions))


def documents_in(reply: IndexReply, base: str) -> list[Document]:
    """Return the pages in an index whose URLs are relative to `base`. A page's sections are joined."""
    titles: dict[str, str] = {}
    texts: dict[str, list[str]] = {}
    for record in islice(_records(_value(listing_text(reply.body, reply.content_type))), MAX_ENTRIES):
        path = _first(record, _URL_FIELDS).partition("#")[0]
        if url := own_url(path or "./", base):
            title = label(without_markup(_first(record, _TITLE_FIELDS)))
            heading = title if titles.setdefault(url, title) != title else ""
            text = max(
                (it for name in _TEXT_FIELDS if isinstance(it := record.get(name), str)), key=len, default=""
            )
            texts.setdefault(url, []).append(f"{heading} {without_markup(text)}")
    if not titles:
        raise PageError(Fault.UNFIT, "not a search index: it lists no page of this site")
    return [Document(url, title, " ".join(texts[url])) for url, title in titles.items()]


def _value(text: str) -> Any:
    """Parse JSON, or the JSON that a script assigns to a variable."""
    try:
        if start := _ASSIGNED_VALUE.search(text, 0, _MAX_PREAMBLE_CHARS):
            return json.JSONDecoder(strict=False).raw_decode(text, start.end())[0]
    except (ValueError, RecursionError):
        pass
    raise PageError(Fault.UNFIT, "not a search index: it holds no JSON")


def _records(value: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    """Yield the objects below the top that have a URL and a title, with their field names in lower case."""
    if isinstance(value, dict) and depth:
        record = {name.lower(): field for name, field in value.items()}
        if str(record.get("id")).startswith(("/", "http")):  # Zola has no other field for it
            record.setdefault("url", record["id"])
        if any(isinstance(record.get(name), str) for name in _URL_FIELDS) and _first(record, _TITLE_FIELDS):
            yield record
            return
    if isinstance(value, dict | list) and depth < _MAX_DEPTH:
        for child in value.values() if isinstance(value, dict) else value:
            yield from _records(child, depth + 1)


def _first(record: dict[str, Any], names: Sequence[str]) -> str:
    return next((value for name in names if isinstance(value := record.get(name), str)), "")
