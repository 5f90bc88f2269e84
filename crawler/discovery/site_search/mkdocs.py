"""MkDocs' search_index.json, which holds the whole text of every section."""

import re
from collections.abc import Iterator, Sequence

from crawler.discovery.base import own_url
from crawler.discovery.payloads import (
    json_value,
    label,
    objects_in,
    without_markup,
)
from crawler.discovery.site_search.base import (
    FULL_TEXT_PRIORITY,
    IndexReply,
    IndexRequest,
    IndexResult,
    Source,
)
from crawler.discovery.site_search.index_ranking import Entry, rank
from crawler.page import Page
from policies.errors import Fault, PageError
from policies.text.query import query_for
from policies.urls.scope import same_site

KINDS, SOURCE = ["mkdocs"], Source.FULL_TEXT

_ASSET = re.compile(r"/(?:assets/(?:stylesheets|javascripts)/|css/(?:theme|base)\.css|search/main\.js)")


def detect(page: Page, questions: Sequence[str]) -> Iterator[IndexRequest]:
    if root := _root(page):
        yield IndexRequest(root + "/search/search_index.json", "mkdocs", FULL_TEXT_PRIORITY)


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    pages = _sections_by_page(reply.url, reply.body).items()
    return IndexResult([hit for it in questions for hit in rank(it, [_entry(it, *page) for page in pages])])


def _root(page: Page) -> str | None:
    """Return where the site begins. Material names its generator; other themes only load a script."""
    named = page.generator.lower().startswith("mkdocs")
    for link in page.head_links:
        if named or link.url.endswith("/search/main.js"):
            asset = _ASSET.search(link.url, len("https://"))
            if asset and page.url.startswith(root := link.url[: asset.start()]):
                return root
    # Jina Reader passes on neither stylesheets nor scripts. The icon lies under the root, as the page does.
    for link in page.head_links:
        if named and "icon" in link.rel.split() and same_site(link.url, page.url):
            root = link.url
            while root.count("/") > 2 and not page.url.startswith(root + "/"):
                root = root.rpartition("/")[0]
            return root
    return None


def _sections_by_page(url: str, body: bytes) -> dict[str, list[tuple[str, str]]]:
    """The title and text of each section. A page's first entry bears its own title."""
    index = json_value(body)
    if not isinstance(index, dict) or not isinstance(index.get("docs"), list):
        raise PageError(Fault.UNFIT, "not a MkDocs search index")
    pages: dict[str, list[tuple[str, str]]] = {}
    for section in objects_in(index["docs"]):
        location = section.get("location")
        if isinstance(location, str) and (
            page := own_url("../" + location.partition("#")[0].lstrip("/"), url)
        ):
            title, text = without_markup(section.get("title")), without_markup(section.get("text"))
            pages.setdefault(page, []).append((label(title), text))
    return pages


def _entry(question: str, url: str, sections: list[tuple[str, str]]) -> Entry:
    query = query_for(question)
    words = {word for title, text in sections for word in f"{title} {text}".split()}
    headings = {title: mask for title, _ in sections if (mask := query.mask(title))}
    masks = query.mask(" ".join(words)), query.mask(url.split("/", 3)[3])
    return Entry(url, sections[0][0], len(words), *masks, headings)
