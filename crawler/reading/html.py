"""Reading an HTML page: one parse gives its main text, links and dates."""

from collections.abc import Mapping
from types import MappingProxyType

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from crawler.page import Page
from crawler.reading.blocks import Kind, as_markdown
from crawler.reading.dates import html_evidence
from crawler.reading.dating import dated
from crawler.reading.head import as_language, as_title, read_head
from crawler.reading.layout import Layout
from crawler.reading.links import links_in
from crawler.reading.maintext import mark_main_text

NO_HEADERS: Mapping[str, str] = MappingProxyType({})
_STUB_CHARS = 300


def read_html(body: bytes | str, url: str, headers: Mapping[str, str] = NO_HEADERS) -> Page:
    """Read the page that was found at `url`. Raises PageError for markup past the stated limits."""
    html = body if isinstance(body, str) else decode(body, headers)
    tree = LexborHTMLParser(html)
    head = read_head(tree, url)
    language = head.language or as_language(header(headers, "content-language"))
    evidence = html_evidence(tree, html, url, language)
    layout = Layout(tree.root)
    mark_main_text(layout.blocks, layout.regions)
    main = [block for block in layout.blocks if block.in_main_text]
    text = as_markdown(main)
    page = Page(
        url=url,
        title=head.title or as_title(next((block.text for block in main if block.kind is Kind.HEADING), "")),
        text=text,
        links=links_in(layout.blocks, url, head.base),
        language=language,
        generator=head.generator,
        head_links=head.links,
        moved_to=head.refresh if len(text) < _STUB_CHARS else None,
        needs_javascript=head.has_scripts and not text,
    )
    return dated(page, evidence, headers)


def decode(body: bytes, headers: Mapping[str, str]) -> str:
    """The text of a response."""
    return html_to_unicode(header(headers, "content-type"), body)[1]


def header(headers: Mapping[str, str], name: str) -> str:
    """The header with this lower-case name, however the mapping spells it."""
    return next((value for key, value in headers.items() if key.lower() == name), "")
