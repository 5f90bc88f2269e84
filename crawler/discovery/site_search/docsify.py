"""Docsify, whose one HTML page is empty until a script has rendered Markdown files into it."""

import re
from collections.abc import Iterator, Sequence

from crawler.discovery.base import Hit, own_url, web_url
from crawler.discovery.payloads import label, listing_text
from crawler.discovery.site_search.base import (
    FULL_TEXT_PRIORITY,
    PAGE,
    IndexReply,
    IndexRequest,
    IndexResult,
    Source,
)
from crawler.extract.markdown import read_markdown
from crawler.page import Page
from policies.errors import Fault, PageError
from policies.urls.scope import same_site

KINDS, SOURCE = ["docsify"], Source.LISTING

_SETTING = re.compile(r"""\b(basePath|homepage|loadSidebar)["']?\s*:\s*(?:["']([^"']*)["']|true)""")
_ROOT = "http://docsify.invalid/"


def detect(page: Page, questions: Sequence[str]) -> Iterator[IndexRequest]:
    """Yield the home page's Markdown and the sidebar's, from where `window.$docsify` says that they are."""
    script = next((script for script in page.scripts if "$docsify" in script), None)
    if script is None or page.links:  # a page with links has been rendered, and they lead to the same text
        return
    settings = dict(_SETTING.findall(script))
    base = web_url(settings.get("basePath", ".").rstrip("/") + "/", page.url) or page.url
    if "loadSidebar" in settings and (sidebar := web_url(settings["loadSidebar"] or "_sidebar.md", base)):
        yield IndexRequest(sidebar, "docsify", FULL_TEXT_PRIORITY)
    if home := web_url(settings.get("homepage") or "README.md", base):
        yield IndexRequest(home, PAGE, FULL_TEXT_PRIORITY)


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    """Return the files that a sidebar links to. Its links start at the sidebar's folder, even with a "/"."""
    sidebar = read_markdown(listing_text(reply.body, reply.content_type), _ROOT + "_sidebar.md")
    hits = [
        Hit(url, label(link.text), label(link.context))
        for link in sidebar.links
        if same_site(link.url, _ROOT) and (url := own_url(_file(link.url.removeprefix(_ROOT)), reply.url))
    ]
    if not hits:
        raise PageError(Fault.UNFIT, "not a Docsify sidebar: it links to no page")
    return IndexResult(hits)


def _file(route: str) -> str:
    """Return the file that Docsify loads for a route."""
    path = re.split(r"[?#]", route.rpartition("#/")[2])[0]
    if not path or path.endswith("/"):
        return f"./{path}README.md"
    return f"./{path}" if path.endswith((".md", ".html")) else f"./{path}.md"
