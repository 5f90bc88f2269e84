"""What an HTML page declares about itself."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser

from crawler.page import HeadLink
from policies.urls import resolve, without_fragment

MAX_TITLE_CHARS = 300
_MAX_HEAD_LINKS = 200
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_REFRESH = re.compile(r"""\s*(\d{1,2})(?:\.\d*)?\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.I)


@dataclass(slots=True)
class Head:
    base: str
    title: str = ""
    language: str = ""
    generator: str = ""
    refresh: str | None = None
    has_scripts: bool = False
    is_promoted: bool = False  # made to be shared or subscribed to, as news and blogs are
    links: list[HeadLink] = field(default_factory=list)


def read_head(tree: LexborHTMLParser, url: str) -> Head:
    """Declarations count wherever they stand, since stray markup often ends `<head>` early."""
    base = next((href for node in tree.tags("base") if (href := node.attrs.get("href"))), None)
    head = Head((base and resolve(base, url)) or url)
    meta: dict[str, str] = {}
    for node in tree.tags("meta"):
        attrs = node.attrs
        if name := attrs.get("name") or attrs.get("property") or attrs.get("http-equiv"):
            meta.setdefault(name.lower(), attrs.get("content") or "")
    title = next((node for node in tree.tags("title") if node.parent and node.parent.tag != "svg"), None)
    head.title = as_title(title.text() if title else "") or as_title(meta.get("og:title", ""))
    head.generator = as_title(meta.get("generator", ""))
    root = tree.root.attributes if tree.root else {}
    head.language = as_language(root.get("lang") or root.get("xml:lang") or meta.get("content-language", ""))
    if refresh := _REFRESH.match(meta.get("refresh", "")):
        target = resolve(refresh[2], head.base)
        head.refresh = target if target and without_fragment(target) != without_fragment(url) else None
    scripts = tree.tags("script")
    head.has_scripts = bool(scripts)
    declared = [
        *(
            (node.attrs.get("rel"), node.attrs.get("href"), node)
            for node in tree.tags("link")[:_MAX_HEAD_LINKS]
        ),
        *(("script", node.attrs.get("src"), node) for node in scripts[:_MAX_HEAD_LINKS]),
    ]
    for rel, href, node in declared:
        if rel and href and (target := resolve(href, head.base)):
            head.links.append(HeadLink(rel.lower().strip(), target, (node.attrs.get("type") or "").lower()))
    head.is_promoted = "og:title" in meta or any(link.type in _FEED_TYPES for link in head.links)
    return head


def as_title(text: str) -> str:
    """One line of bounded length."""
    return " ".join(text[: 10 * MAX_TITLE_CHARS].split())[:MAX_TITLE_CHARS]


def as_language(declared: str) -> str:
    """The first language tag of a declaration, in lower case."""
    return declared.partition(",")[0].strip().lower().replace("_", "-")[:35]
