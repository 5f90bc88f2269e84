"""Reading an HTML page: one parse gives its main text, links and dates."""

import re
from collections.abc import Mapping
from types import MappingProxyType

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from crawler.extract.dates import html_evidence
from crawler.extract.dates.dating import dated
from crawler.extract.html.blocks import as_markdown, first_heading
from crawler.extract.html.boilerplate import mark_main_text
from crawler.extract.html.head import Head, as_language, as_title, read_head
from crawler.extract.html.layout import Layout
from crawler.extract.html.links import acting_urls, links_in
from crawler.extract.html.tree import parse
from crawler.page import Page

NO_HEADERS: Mapping[str, str] = MappingProxyType({})
_STUB_CHARS = 500  # a page with less text may only stand in for another
_EMPTY_MOUNT = ":is(#root, #app, #__next, #__nuxt, #___gatsby, app-root):empty"
_WAITING = re.compile(
    r"(?:enable|turn on|activate|active[rz]|requires?|needs?|without) javascript"
    r"|javascript (?:is |must be |to be )?(?:required|disabled|not available|enabled|aktivier)"
    r"|^\W*loading\W*$",
    re.I | re.M,
)
_MANUAL_GENERATOR = re.compile(
    r"sphinx|docutils|docbook|publican|mkdocs|docusaurus|asciidoc|doxygen|rustdoc|javadoc|mdbook|gitbook"
    r"|vitepress|vuepress|starlight|antora|texinfo|makeinfo|mediawiki",
    re.I,
)


def read_html(body: bytes | str, url: str, headers: Mapping[str, str] = NO_HEADERS) -> Page:
    """Read the page that was found at `url`. Raises PageError for markup past the stated limits."""
    html = body if isinstance(body, str) else decode(body, headers)
    tree = parse(html)
    head = read_head(tree, url)
    language = head.language or as_language(header(headers, "content-language"))
    evidence = html_evidence(tree, html, url, language)
    acting = acting_urls(tree, head.base)
    layout = Layout(tree)
    mark_main_text(layout.blocks, layout.regions, is_manual=_is_manual(tree, head))
    main = [block for block in layout.blocks if block.in_main_text]
    text = as_markdown(main)
    page = Page(
        url=url,
        title=head.title or as_title(first_heading(main)),
        text=text,
        links=links_in(layout.blocks, url, head.base),
        acting_urls=acting,
        language=language,
        generator=head.generator,
        head_links=head.links,
        moved_to=head.refresh if len(text) < _STUB_CHARS else None,
        needs_javascript=head.has_scripts and not head.refresh and _is_shell(tree, text),
    )
    return dated(page, evidence, headers)


def _is_manual(tree: LexborHTMLParser, head: Head) -> bool:
    """Whether to keep all but the boilerplate. In doubt we do, since text that is cut can never be cited."""
    if _MANUAL_GENERATOR.search(head.generator) or not (head.is_promoted or tree.tags("article")):
        return True
    return bool(tree.tags("pre")) or len(tree.tags("code")) >= 3


def _is_shell(tree: LexborHTMLParser, text: str) -> bool:
    """Whether a page with scripts leaves it to them to fetch its text."""
    if len(text) >= _STUB_CHARS:
        return False
    if not text:
        return not tree.tags("frame") and not tree.css_matches("a[href] img, area[href]")
    return bool(_WAITING.search(text)) or tree.css_matches(_EMPTY_MOUNT)


def decode(body: bytes, headers: Mapping[str, str]) -> str:
    """The text of a response."""
    return html_to_unicode(header(headers, "content-type"), body)[1]


def header(headers: Mapping[str, str], name: str) -> str:
    """The header with this lower-case name, however the mapping spells it."""
    return next((value for key, value in headers.items() if key.lower() == name), "")
