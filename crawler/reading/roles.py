"""What an element's tag, class and id say about its part in the page."""

import re
from enum import IntEnum
from functools import lru_cache

from selectolax.lexbor import LexborNode


class Role(IntEnum):
    """A higher role overrides a lower one."""

    PLAIN = 0
    CONTENT = 1  # named as the body of an article
    FURNITURE = 2  # menus, banners, footers, teasers and the like
    COMMENTS = 3
    MAIN = 4  # declared to be the page's main part


BY_TAG = {
    "main": Role.MAIN,
    "article": Role.CONTENT,
    **dict.fromkeys(
        ("nav", "footer", "aside", "dialog", "menu", "address", "form", "figcaption"), Role.FURNITURE
    ),
}
BY_ARIA_ROLE = {
    "main": Role.MAIN,
    **dict.fromkeys(("note", "doc-footnote", "doc-endnotes", "tabpanel"), Role.CONTENT),
    **dict.fromkeys(
        (
            "navigation",
            "banner",
            "contentinfo",
            "complementary",
            "search",
            "dialog",
            "alertdialog",
            "menu",
            "menubar",
            "toolbar",
        ),
        Role.FURNITURE,
    ),
}

UNSEEN_CLASSES = frozenset(
    ("sr-only", "visually-hidden", "screen-reader-text", "mw-editsection", "katex-html")
)

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Classes that describe state or subject, such as "has-sidebar" and "tag-cookies", name no part.
_DESCRIPTIVE = re.compile(
    r"(?:has|no|not|with|without|is|tag|category|author|format|type|language|highlight)[-_](?!(?:box|bio|info|list|cloud|links)\b)"
)
_FURNITURE_WORDS = frozenset(
    """nav navi navbar navigation navheader navfooter subnav topnav sidenav mainnav menu submenu mainmenu menubar toolbar topbar masthead
    footer sidebar sphinxsidebar breadcrumb breadcrumbs pagination pager paging skip skiplink
    cookie cookies consent gdpr newsletter subscribe subscription signup login modal popup overlay offcanvas
    share shares sharing sharedaddy shariff social socials follow related relatedposts recommended recommendations popular trending
    ad ads advert advertisement advertising sponsor sponsored promo banner outbrain taboola cta
    tags tagcloud byline meta metadata postmeta postmetadata author bio copyright credit credits caption widget
    editsection noprint""".split()
)
_COMMENT_WORDS = frozenset("comment comments commentlist disqus respond kommentar kommentare".split())
_CONTENT = re.compile(
    r"(?:article|entry|post|story|blog|news|main|page)[-_]*(?:body|content|text)$|^(?:admonition|footnote)",
    re.I,
)


@lru_cache(maxsize=8192)
def named(names: str) -> Role:
    """The role that a `class` or `id` attribute suggests."""
    role = Role.PLAIN
    for name in names.split():
        if _DESCRIPTIVE.match(name):
            continue
        words = [word.lower() for word in _WORD.findall(name)]
        if not _COMMENT_WORDS.isdisjoint(words):
            return Role.COMMENTS
        if not _FURNITURE_WORDS.isdisjoint(words):
            role = Role.FURNITURE
        elif _CONTENT.search(name):
            role = max(role, Role.CONTENT)
    return role


def of(node: LexborNode) -> Role:
    """The role of one block-level element."""
    role = BY_TAG.get(node.tag or "", Role.PLAIN)
    attributes = node.attributes
    if not attributes:
        return role
    if declared := BY_ARIA_ROLE.get(attributes.get("role") or ""):
        return declared
    if names := attributes.get("class"):
        role = max(role, named(names))
    if name := attributes.get("id"):
        role = max(role, named(name))
    return role
