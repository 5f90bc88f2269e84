"""The search index of MkDocs, and of its successor Zensical."""

from collections.abc import Iterator, Sequence

from crawler.discovery.site_search import full_text, json_index
from crawler.discovery.site_search.base import (
    FULL_TEXT_PRIORITY,
    IndexReply,
    IndexRequest,
    IndexResult,
    Source,
    site_root,
)
from crawler.page import Page

KINDS, SOURCE = ["mkdocs"], Source.FULL_TEXT

_INDEX = "search/search_index.json"
_SCRIPT = "/search/main.js"


def detect(page: Page, questions: Sequence[str]) -> Iterator[IndexRequest]:
    """Go by the generator's name, which Material and Zensical give. The other themes only load a script."""
    generator = page.generator.lower()
    if generator.startswith("zensical"):
        yield IndexRequest(site_root(page) + "search.json", "json", FULL_TEXT_PRIORITY)
    elif generator.startswith("mkdocs") or any(link.url.endswith(_SCRIPT) for link in page.head_links):
        yield IndexRequest(site_root(page) + _INDEX, "mkdocs", FULL_TEXT_PRIORITY)


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    root = reply.url.partition("?")[0].removesuffix(_INDEX)
    return IndexResult(full_text.search(json_index.documents_in(reply, root), questions))
