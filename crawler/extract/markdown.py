"""Reading Markdown, from Jina Reader or from a file, into the same `Page` as HTML gives."""

import re
from collections.abc import Mapping, Sequence

import pyromark

from crawler.extract.dates import metadata_evidence, text_evidence
from crawler.extract.dates.dating import dated
from crawler.extract.html.blocks import Anchor, Block, as_markdown, first_heading
from crawler.extract.html.head import as_language, as_title
from crawler.extract.html.layout import lay_out
from crawler.extract.html.links import links_in
from crawler.extract.html.page import NO_HEADERS
from crawler.extract.html.tree import check_length, parse
from crawler.page import Page
from policies.dates.evidence import Evidence
from policies.errors import Fault, PageError
from policies.text.strings import storable

MAX_MARKS = 3_000_000
_FRONT_MATTER = re.compile(r"---\r?\n(\w+:.{0,4000}?)\n---\r?\n", re.S)
_FIELD = re.compile(r"""^(\w+):[ \t]*["']?([^\r\n]*?)["']?\r?$""", re.M)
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
    """Read Markdown. `links` are the (text, URL) pairs of the whole page, menus included."""
    check_length(text)
    if sum(map(text.count, "*_`[<>|\n")) > MAX_MARKS:
        raise PageError(Fault.UNFIT, f"the Markdown has more than {MAX_MARKS:,} lines and marks")
    fields: dict[str, str] = {}
    text = storable(text)
    if front := _FRONT_MATTER.match(text):
        fields, text = dict(_FIELD.findall(front[1])), text[front.end() :]
    html = pyromark.html(text, options=pyromark.Options.ENABLE_TABLES)
    blocks = lay_out(parse(_NOT_MARKUP.sub("&lt;", html))).blocks
    listed = [Anchor(href, as_title(storable(label))) for label, href in links]
    page = Page(
        url=url,
        title=as_title(storable(title) or fields.get("title") or first_heading(blocks)),
        text=as_markdown(blocks),
        links=links_in(
            [*blocks, Block("paragraph", "", listed, in_main_text=False, region="other")], url, url
        ),
        language=as_language(language),
    )
    found = [*evidence, *metadata_evidence(fields), *text_evidence(page.text, page.language)]
    return dated(page, found, headers)
