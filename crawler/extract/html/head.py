"""What an HTML page declares about itself."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.page import HeadLink
from policies.politeness import directives
from policies.text.strings import clipped_line
from policies.urls import refresh_target, resolve, without_fragment

MAX_TITLE_CHARS = 300
_MAX_HEAD_LINKS = 200
_MAX_SCRIPTS, _MAX_SCRIPT_CHARS = 30, 4000
_ROBOTS_NAMES = ("robots", "forage")


@dataclass(slots=True)
class Head:
    """A page's title, language, addresses, directives and scripts."""

    base: str
    title: str = ""
    language: str = ""
    generator: str = ""
    refresh: str | None = None
    canonical: str | None = None
    robots: frozenset[str] = frozenset()
    links: list[HeadLink] = field(default_factory=list)
    translations: dict[str, str] = field(default_factory=dict)  # the language at each URL
    scripts: list[str] = field(default_factory=list)
    has_scripts: bool = False
    has_faq_data: bool = False


def read_head(tree: LexborHTMLParser, url: str) -> Head:
    """The page's declarations. They count wherever they stand, since stray markup often ends `<head>`."""
    by_tag: dict[str | None, list[LexborNode]] = defaultdict(list)
    for node in tree.css("base, meta, title, link, script"):
        by_tag[node.tag].append(node)
    base = next((href for node in by_tag["base"] if (href := node.attrs.get("href"))), None)
    head = Head((base and resolve(base, url)) or url)
    meta: dict[str, str] = {}
    for node in by_tag["meta"]:
        attributes = node.attributes
        name, content = meta_name(attributes), attributes.get("content") or ""
        meta.setdefault(name, content)
        if name in _ROBOTS_NAMES:
            head.robots |= directives.parse(content)
    title = next((node for node in by_tag["title"] if node.parent and node.parent.tag != "svg"), None)
    head.title = as_title(title.text() if title else "") or as_title(meta.get("og:title", ""))
    head.generator = as_title(meta.get("generator", ""))
    root = tree.root.attributes if tree.root else {}
    head.language = as_language(root.get("lang") or root.get("xml:lang") or meta.get("content-language", ""))
    target = refresh_target(meta.get("refresh", ""), head.base)
    head.refresh = target if target and without_fragment(target) != without_fragment(url) else None
    _read_links(by_tag["link"][:_MAX_HEAD_LINKS], head)
    head.canonical = next((link.url for link in head.links if link.rel == "canonical"), None)
    _read_scripts(by_tag["script"][:_MAX_HEAD_LINKS], head)
    return head


def _read_links(nodes: list[LexborNode], head: Head) -> None:
    for node in nodes:
        attributes = node.attributes
        rel, href = (attributes.get("rel") or "").lower().strip(), attributes.get("href")
        if rel and href and (target := resolve(href, head.base)):
            head.links.append(HeadLink(rel, target, (attributes.get("type") or "").lower()))
            if rel == "alternate" and (language := attributes.get("hreflang")):
                head.translations.setdefault(target, as_language(language))


def _read_scripts(nodes: list[LexborNode], head: Head) -> None:
    head.has_scripts = bool(nodes)
    for node in nodes:
        attributes = node.attributes
        kind = (attributes.get("type") or "").lower()
        if source := attributes.get("src"):
            if target := resolve(source, head.base):
                head.links.append(HeadLink("script", target, kind))
        elif kind == "application/ld+json":
            head.has_faq_data |= "FAQPage" in node.text()
        elif len(head.scripts) < _MAX_SCRIPTS:
            head.scripts.append(node.text()[:_MAX_SCRIPT_CHARS])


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
