"""Reading Markdown, from Jina Reader or from a file, into the same `Page` as HTML gives."""

import re
from collections.abc import Mapping, Sequence

import cmarkgfm
from selectolax.lexbor import LexborHTMLParser

from crawler.page import Page
from crawler.reading.blocks import Anchor, Block, Kind, as_markdown
from crawler.reading.dates import text_evidence
from crawler.reading.dating import dated
from crawler.reading.head import as_language, as_title
from crawler.reading.html import NO_HEADERS
from crawler.reading.layout import Layout
from crawler.reading.links import links_in
from policies.dates import Evidence

# Markdown may hold HTML, but `vector<int>` or a mention of <script> is text.
_NOT_MARKUP = re.compile(
    r"<(?!!--|/?(?:a|b|i|p|u|br|hr|h[1-6]|em|strong|del|code|pre|kbd|su[bp]|img|picture|source|div|span|center"
    r"|[oud]l|li|d[td]|table|thead|tbody|t[rhd]|blockquote|details|summary)[\s/>])"
)


def read_markdown(
    text: str,
    url: str,
    *,
    title: str = "",
    links: Sequence[tuple[str, str]] = (),
    language: str = "",
    evidence: Sequence[Evidence] = (),
    headers: Mapping[str, str] = NO_HEADERS,
) -> Page:
    """Read Markdown. `links` are (text, URL) pairs for the whole page, which may name more than the text does."""
    html = cmarkgfm.markdown_to_html_with_extensions(text, cmarkgfm.Options.CMARK_OPT_UNSAFE, ["table"])
    blocks = Layout(LexborHTMLParser(_NOT_MARKUP.sub("&lt;", html)).root).blocks
    listed = Block(
        Kind.PARAGRAPH, "", [Anchor(href, as_title(label)) for label, href in links], in_main_text=False
    )
    page = Page(
        url=url,
        title=as_title(title or next((block.text for block in blocks if block.kind is Kind.HEADING), "")),
        text=as_markdown(blocks),
        links=links_in([*blocks, listed], url, url),
        language=as_language(language),
    )
    return dated(page, [*evidence, *text_evidence(page.text, page.language)], headers)
