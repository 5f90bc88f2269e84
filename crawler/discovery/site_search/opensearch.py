"""OpenSearch descriptions, which tell a browser how to ask a site's search."""

import html
import re
from collections.abc import Sequence

from crawler.discovery.base import own_url
from crawler.discovery.payloads import listing_text
from crawler.discovery.site_search import endpoint
from crawler.discovery.site_search.base import IndexReply, IndexRequest, IndexResult, Source
from crawler.page import Page
from policies.errors import Fault, PageError

KINDS, SOURCE = ["opensearch"], Source.FULL_TEXT  # as with an index, a new question reads the one file again

_PRIORITY = 0.7
_MAX_CHARS = 100_000
_URL_ELEMENT = re.compile(r"<(?:\w+:)?Url\s([^<>]*)>")
_ATTRIBUTE = re.compile(r"""(\w{1,20})\s*=\s*(["'])(.*?)\2""", re.S)
_TERMS = "{searchTerms}"


def detect(page: Page, questions: Sequence[str]) -> list[IndexRequest]:
    declared = (link.url for link in page.head_links if link.type == "application/opensearchdescription+xml")
    return [IndexRequest(url, "opensearch", _PRIORITY) for url in declared][:1]


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    """Return a request for each question to the first search that answers a GET with a page of this site."""
    for element in _URL_ELEMENT.findall(listing_text(reply.body, reply.content_type)[:_MAX_CHARS]):
        fields = {name: html.unescape(value) for name, _, value in _ATTRIBUTE.findall(element)}
        gives_a_page = fields.get("type") == "text/html" and fields.get("method", "get").lower() == "get"
        if gives_a_page and (stem := own_url(_stem(fields.get("template", "")), reply.url)):
            return IndexResult(requests=list(endpoint.requests("form", stem, questions)))
    raise PageError(Fault.UNFIT, "the OpenSearch description names no search of this site")


def _stem(template: str) -> str | None:
    """Return a template as a URL that the query can be appended to. Its other parameters are left out."""
    address, _, query = template.partition("#")[0].partition("?")
    if address.endswith("/" + _TERMS):
        return address.removesuffix(_TERMS)
    fields = query.split("&")
    terms = [field.removesuffix(_TERMS) for field in fields if field.endswith("=" + _TERMS)]
    return f"{address}?{'&'.join([*(it for it in fields if '{' not in it), terms[0]])}" if terms else None
