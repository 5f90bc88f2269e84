"""What an element's tag, class and id say about its part in the page."""

import re
from enum import IntEnum
from functools import lru_cache

from selectolax.lexbor import LexborNode


class Role(IntEnum):
    """A higher role overrides a lower one."""

    PLAIN = 0
    CONTENT = 1  # named as the body of an article
    ASIDE = 2  # beside the point in an article, but part of a manual
    FURNITURE = 3  # menus, banners, footers and the like
    COMMENTS = 4
    MAIN = 5  # declared to be the page's main part


def _table(words_by_role: dict[Role, str]) -> dict[str | None, Role]:
    return {word: role for role, words in words_by_role.items() for word in words.split()}


UNSEEN_CLASSES = frozenset(
    ("sr-only", "visually-hidden", "screen-reader-text", "mw-editsection", "katex-html", "material-icons")
)
_BY_TAG = _table(
    {
        Role.MAIN: "main",
        Role.CONTENT: "article",
        Role.ASIDE: "aside figcaption address form",
        Role.FURNITURE: "nav footer dialog search noscript",
    }
)
_BY_ARIA_ROLE = _table(
    {
        Role.MAIN: "main",
        Role.CONTENT: "note doc-footnote doc-endnotes tabpanel",
        Role.FURNITURE: "navigation banner contentinfo complementary search dialog alertdialog menu menubar",
    }
)
_BY_WORD = _table(
    {
        Role.ASIDE: """
            related relatedposts recommended recommendations popular trending tags tagcloud
            byline meta metadata postmeta postmetadata author bio copyright credit credits caption
            widget sidebar aside contact search subscription login follow banner paywall rating ratings
            disclaimer likes authors relatedlinks""",
        Role.FURNITURE: """
            nav navi navbar navigation navheader navfooter docnav subnav topnav sidenav mainnav
            menu submenu mainmenu menubar picker toolbar topbar masthead footer printfooter sphinxsidebar
            breadcrumb breadcrumbs pagination pager paging skiplink noprint linenos
            cookie cookies consent gdpr newsletter subscribe signup modal popup overlay offcanvas
            share sharing sharedaddy shariff social socials
            ad ads advert advertisement advertising sponsor sponsored promo outbrain taboola cta""",
        Role.COMMENTS: "comment comments commentlist disqus respond kommentar kommentare",
    }
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Classes that describe a state or a subject, such as "has-sidebar" and "tag-cookies", name no part.
_DESCRIPTIVE = re.compile(
    r"(?:has|no|not|with|without|is|tag|category|format|type|language|highlight|elementor)[-_]"
)
_MODIFIER = re.compile(r"--\S*")
_CONTENT = re.compile(r"(?:article|entry|post|story|blog|news)[-_]*(?:body|content|text)$", re.I)
_SECTION = re.compile(r"sect|chapter|refentry|appendix")
_HIDDEN = re.compile(r"display: ?none|visibility: ?hidden")
_MAX_NAMES_CHARS = 400


def of(node: LexborNode) -> Role:
    """The role of one block-level element."""
    tag = node.tag
    role = _BY_TAG.get(tag, Role.PLAIN)
    attributes = node.attributes
    if not attributes or role is Role.MAIN:
        return role
    if declared := _BY_ARIA_ROLE.get(attributes.get("role")):
        return declared
    classes = attributes.get("class") or ""
    if classes:
        role = max(role, _named(classes[:_MAX_NAMES_CHARS]))
    # The id of a section or a term is made from its title, and a manual may well have one on cookies.
    if (
        (name := attributes.get("id"))
        and tag in ("div", "ul", "ol", "table")
        and not _SECTION.search(classes)
    ):
        role = max(role, _named(name[:_MAX_NAMES_CHARS]))
    if "hidden" in attributes or ("style" in attributes and _HIDDEN.search(attributes["style"] or "")):
        role = max(role, Role.ASIDE)
    return role


@lru_cache(maxsize=8192)
def _named(names: str) -> Role:
    role = Role.PLAIN
    for name in _MODIFIER.sub("", names).split():
        if name == "hidden":
            role = max(role, Role.ASIDE)
        elif not _DESCRIPTIVE.match(name):
            by_words = (_BY_WORD.get(word.lower(), Role.PLAIN) for word in _WORD.findall(name))
            role = max(role, Role.CONTENT if _CONTENT.search(name) else Role.PLAIN, *by_words)
    return role
