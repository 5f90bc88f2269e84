"""MkDocs' search_index.json, which holds the whole text of every section."""

from collections.abc import Sequence

from crawler.discovery.base import IndexResult, own_url
from crawler.discovery.payloads import json_value, label, objects_in, without_markup
from crawler.discovery.site_search.index_ranking import Entry, rank
from policies.errors import Fault, PageError
from policies.text.query import query_for


def read_mkdocs(url: str, body: bytes, questions: Sequence[str]) -> IndexResult:
    pages = _sections_by_page(url, body)
    leads = []
    for question in questions:
        leads += rank(
            question, [_entry(question, page_url, sections) for page_url, sections in pages.items()]
        )
    return IndexResult(leads)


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
