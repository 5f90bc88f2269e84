"""Cheap guesses at a site's search, for when its pages show none. Each costs one fetch if it is wrong."""

import re
from collections.abc import Iterable, Iterator

from crawler.discovery.site_search.base import PAGE, IndexRequest, site_root
from crawler.page import Page

_INDEX_PRIORITY = 0.6
_SEARCH_PAGE_PRIORITY = 0.5
# Where an index usually is, if the generator's name or the URL of a script or style sheet holds these words.
# A theme comes before its generator.
_USUAL_INDEXES = {
    "just-the-docs": "assets/js/search-data.json",
    "chirpy": "assets/js/data/search.json",
    "quarto": "search.json",
    "pkgdown": "search.json",
    "zola": "search_index.en.js",
    "hugo": "index.json",
    "jekyll": "search.json",
}
_THEMES = ("just-the-docs", "chirpy", "pkgdown")
_SEARCH_PAGE = re.compile(
    r"//[^/]+(?:/[^/?]+)?/(?:search|suche|recherche|buscar|busca|cerca|zoeken|szukaj)(?:/|\.html?|\.php)?$"
)


def for_page(page: Page) -> Iterator[IndexRequest]:
    """Yield the usual index of the page's generator, and any search page that it links to."""
    assets = " ".join(link.url for link in page.head_links)
    names = [theme for theme in _THEMES if theme in assets] + re.findall(r"[a-z]+", page.generator.lower())
    if name := next((name for name in names if name in _USUAL_INDEXES), None):
        yield IndexRequest(site_root(page) + _USUAL_INDEXES[name], "json", _INDEX_PRIORITY)
    yield from search_pages(link.url for link in page.links)


def search_pages(urls: Iterable[str]) -> Iterator[IndexRequest]:
    """Yield the URLs that are named like a search page, which would show a form or load an index."""
    return (IndexRequest(url, PAGE, _SEARCH_PAGE_PRIORITY) for url in urls if _SEARCH_PAGE.search(url))
