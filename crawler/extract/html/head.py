"""What an HTML page declares about itself."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.page import FEED_TYPES, HeadLink
from policies.text.strings import clipped_line
from policies.urls import refresh_target, resolve, without_fragment

MAX_TITLE_CHARS = 300
_MAX_HEAD_LINKS = 200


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
        attrs = node.attributes
        if name := meta_name(attrs):
            meta.setdefault(name, attrs.get("content") or "")
    title = next((node for node in tree.tags("title") if node.parent and node.parent.tag != "svg"), None)
    head.title = as_title(title.text() if title else "") or as_title(meta.get("og:title", ""))
    head.generator = as_title(meta.get("generator", ""))
    root = tree.root.attributes if tree.root else {}
    head.language = as_language(root.get("lang") or root.get("xml:lang") or meta.get("content-language", ""))
    target = refresh_target(meta.get("refresh", ""), head.base)
    head.refresh = target if target and without_fragment(target) != without_fragment(url) else None
    scripts = tree.tags("script")
    head.has_scripts = bool(scripts)
    head.links = list(_declared(tree.tags("link")[:_MAX_HEAD_LINKS] + scripts[:_MAX_HEAD_LINKS], head.base))
    head.is_promoted = "og:title" in meta or any(link.type in FEED_TYPES for link in head.links)
    return head


def _declared(nodes: list[LexborNode], base: str) -> Iterator[HeadLink]:
    for node in nodes:
        attrs = node.attributes
        rel, href = (
            ("script", attrs.get("src")) if node.tag == "script" else (attrs.get("rel"), attrs.get("href"))
        )
        if rel and href and (target := resolve(href, base)):
            yield HeadLink(rel.lower().strip(), target, (attrs.get("type") or "").lower())


def meta_name(attributes: Mapping[str, str | None]) -> str:
    """What a `<meta>` tag calls its content, in lower case."""
    return (
        attributes.get("property") or attributes.get("name") or attributes.get("http-equiv") or ""
    ).lower()


def as_title(text: str) -> str:
    """One line of bounded length."""
    return clipped_line(text, MAX_TITLE_CHARS)


def as_language(declared: str) -> str:
    """The first language tag of a declaration, in lower case."""
    return declared.partition(",")[0].strip().lower().replace("_", "-")[:35]
