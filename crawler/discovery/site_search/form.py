"""A site's own search form, whatever the software. Only a GET form that is plainly a search is submitted."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import parse_qsl, urlencode, urlsplit

from w3lib.url import url_query_cleaner

from crawler.discovery.base import MAX_HITS, Hit, own_url
from crawler.discovery.payloads import label
from crawler.discovery.site_search import endpoint
from crawler.discovery.site_search.base import IndexReply, IndexRequest, IndexResult, Source
from crawler.extract.html.page import read_html
from crawler.page import Link, Page, SearchForm
from policies.errors import Fault, PageError
from policies.text.query import query_for

KINDS, SOURCE = ["form"], Source.ENDPOINT

_SEARCH_WORD = re.compile(
    r"(?<!re)search|such(?:e|begriff)|recherche|busca|busqueda|ricerca|zoek|szukaj", re.I
)
_SEARCH_FIELDS = frozenset(("q", "s", "query", "keys", "keyword", "keywords", "term", "terms"))
_NOT_A_SEARCH = re.compile(
    r"subscri|newsletter|sign_?-?(?:up|in)|log_?-?in|contact|comment|feedback|vote|cart|save|add\b|create|delete",
    re.I,
)
_HIGHLIGHTING = ("highlight", "hilit", "hl", "s[]", "s%5B%5D")


def detect(page: Page, questions: Sequence[str]) -> Iterator[IndexRequest]:
    """Use the shortest search form of a page, since longer ones tend to search only a section."""
    if forms := list(filter(_is_search, page.search_forms)):
        form = min(forms, key=lambda form: len(form.action) + len(urlencode(form.hidden)))
        stem = f"{re.split('[?#]', form.action)[0]}?{urlencode([*form.hidden, (form.field, '')])}"
        yield from endpoint.requests("form", stem, questions)


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    """Take the links in the main text of a page of results. Those with a word of the query come first."""
    asked = endpoint.query_in(reply.url)
    page = read_html(reply.body, reply.url, {"content-type": reply.content_type})
    results: dict[str, Hit] = {}
    for link in page.links:
        if _is_result(link, asked) and (url := own_url(link.url, reply.url)):
            url = url_query_cleaner(url, _HIGHLIGHTING, remove=True, unique=False)
            results.setdefault(url, Hit(url, label(link.text), label(link.context)))
    mask = query_for(asked).mask
    hits = sorted(results.values(), key=lambda hit: not mask(f"{hit.title} {hit.snippet}"))[:MAX_HITS]
    if hits and mask(f"{hits[0].title} {hits[0].snippet}"):
        return endpoint.result(reply, hits, questions)
    if not _repeats(reply, asked):  # so it would be the same page for fewer words
        raise PageError(Fault.UNFIT, "the search form gives no results without JavaScript")
    # These links may be results whose match is not shown, or only advice on finding nothing.
    return endpoint.result(reply, [], questions)._replace(hits=hits)


def _is_search(form: SearchForm) -> bool:
    path = urlsplit(form.action).path
    sent = f"{path} {urlencode(form.hidden)}"
    if _NOT_A_SEARCH.search(sent) or not (form.has_action or _SEARCH_WORD.search(sent)):
        return False  # a box with no action is nearly always one for a script
    return form.field.lower() in _SEARCH_FIELDS or bool(_SEARCH_WORD.search(f"{form.field} {sent}"))


def _is_result(link: Link, asked: str) -> bool:
    """Tell a result from the links that sort, filter or page through the results, or offer to create one."""
    values = (value.replace("_", " ").casefold() for _, value in parse_qsl(urlsplit(link.url).query))
    passes_query_on = asked in values and not any(f"{name}=" in link.url for name in _HIGHLIGHTING)
    return link.in_main_text and bool(link.text.strip()) and not passes_query_on


def _repeats(reply: IndexReply, asked: str) -> bool:
    """Tell whether a page shows the query, as one made for it does in its title or its search box."""
    return asked.encode() in reply.body.lower()
