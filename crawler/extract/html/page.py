"""Reading an HTML page: one parse gives its main text, links and dates."""

import re
from collections.abc import Mapping
from types import MappingProxyType

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from crawler.extract.dates import html_evidence
from crawler.extract.dates.dating import dated
from crawler.extract.html import shipped
from crawler.extract.html.blocks import first_heading
from crawler.extract.html.forms import search_forms
from crawler.extract.html.head import as_language, as_title, read_head
from crawler.extract.html.layout import lay_out
from crawler.extract.html.links import acting_urls, links_in, with_declared
from crawler.extract.html.main_text import main_text
from crawler.extract.html.tree import parse
from crawler.page import Page

NO_HEADERS: Mapping[str, str] = MappingProxyType({})
_STUB_CHARS = 500  # a page with less text may only stand in for another
_FRAME_CHARS = 200  # and one with less may be only the frame around an empty `<main>`
_MOUNT = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, app-root, [data-reactroot], [ng-view], [data-page]"
)
_WAITING = re.compile(
    r"(?:enable|turn on|activate|active[rz]|requires?|needs?|without) javascript"
    r"|javascript (?:is |must be |to be )?(?:required|disabled|not available|enabled|aktivier)"
    r"|^\W*(?:loading|please wait|lädt|wird geladen|chargement|cargando)(?: \w+)?\W*$|\{\{ ?[\w.]+ ?\}\}",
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
    forms = search_forms(tree, url, head.base)
    if head.has_faq_data:
        shipped.place_answers(tree)
    layout = lay_out(tree)
    is_manual = bool(_MANUAL_GENERATOR.search(head.generator))
    main = main_text(layout, head.title, language, is_manual=is_manual)
    blocks = layout.blocks
    is_shell = head.has_scripts and not head.refresh and _is_shell(tree, main.text)
    if is_shell and (data := shipped.shipped_html(tree)):
        filled = lay_out(parse(data))
        main = main_text(filled, head.title, language, is_manual=True)
        blocks, is_shell = blocks + filled.blocks, False
    page = Page(
        url=url,
        title=head.title or as_title(first_heading(block for block in blocks if block.in_main_text)),
        text=main.text,
        doubtful=main.doubtful,
        entries=main.entries,
        links=with_declared(links_in(blocks, url, head.base), head, url),
        acting_urls=acting_urls(blocks, head.base),
        language=language,
        generator=head.generator,
        head_links=head.links,
        canonical=head.canonical,
        robots=head.robots,
        search_forms=forms,
        scripts=head.scripts,
        moved_to=head.refresh if len(main.text) < _STUB_CHARS else None,
        needs_javascript=is_shell,
    )
    return dated(page, evidence, headers)


def _is_shell(tree: LexborHTMLParser, text: str) -> bool:
    """Whether a page with scripts leaves its main part for them to fill, whatever its menus say."""
    if len(text) >= _STUB_CHARS:
        return False
    if not text:
        return not tree.tags("frame") and not tree.css_matches("a[href] img, area[href]")
    holders = f"{_MOUNT}, main, [role=main], #main, #content" if len(text) < _FRAME_CHARS else _MOUNT
    return bool(_WAITING.search(text)) or any(map(_is_empty, tree.css(holders)))


def _is_empty(node: LexborNode) -> bool:
    return not node.text(strip=True) and not node.css_first(
        "img, a[href], iframe, embed, object, video, input"
    )


def decode(body: bytes, headers: Mapping[str, str]) -> str:
    """The text of a response."""
    return html_to_unicode(header(headers, "content-type"), body)[1]


def header(headers: Mapping[str, str], name: str) -> str:
    """The header with this lower-case name, however the mapping spells it."""
    return next((value for key, value in headers.items() if key.lower() == name), "")
