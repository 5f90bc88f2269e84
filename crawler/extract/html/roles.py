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
    BOILERPLATE = 3  # menus, banners, footers and the like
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
        Role.BOILERPLATE: "nav footer dialog search noscript",
    }
)
_BY_ARIA_ROLE = _table(
    {
        Role.MAIN: "main",
        Role.CONTENT: "note doc-footnote doc-endnotes tabpanel",
        Role.BOILERPLATE: """
            navigation banner contentinfo complementary search dialog alertdialog menu menubar""",
    }
)
_BY_WORD = _table(
    {
        Role.ASIDE: """
            related relatedposts recommended recommendations popular trending tags tagcloud
            byline meta metadata postmeta postmetadata author bio copyright credit credits caption
            widget sidebar aside contact search subscription login follow banner rating ratings
            disclaimer likes authors relatedlinks""",
        Role.BOILERPLATE: """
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
_NAMED_BY_ID = ("div", "ul", "ol", "table")
_CONTENT = re.compile(r"(?:article|entry|post|story|blog|news)[-_]*(?:body|content|text)$")
_SECTION = re.compile(r"sect|chapter|refentry|appendix")
_HIDDEN = re.compile(r"display: ?none|visibility: ?hidden")
_MAX_NAMES_CHARS = 400


def of(node: LexborNode) -> Role:
    """The role of one block-level element."""
    tag, attributes = node.tag, node.attributes
    if not attributes:
        return _declared(tag, "", "")
    classes = attributes.get("class") or ""
    aria_role = attributes.get("role") or ""
    role = _declared(tag, aria_role[:_MAX_NAMES_CHARS], classes[:_MAX_NAMES_CHARS])
    if aria_role:
        return role
    # The id of a section or a term is made from its title, and a manual may well have one on cookies.
    if "id" in attributes and tag in _NAMED_BY_ID and not _SECTION.search(classes):
        role = max(role, _named((attributes["id"] or "")[:_MAX_NAMES_CHARS]))
    if "hidden" in attributes or ("style" in attributes and _HIDDEN.search(attributes["style"] or "")):
        role = max(role, Role.ASIDE)
    return role


@lru_cache(maxsize=4096)
def _declared(tag: str | None, aria_role: str, classes: str) -> Role:
    named = max(map(_named, classes.split()), default=Role.PLAIN)
    return _BY_ARIA_ROLE.get(aria_role) or max(_BY_TAG.get(tag, named), named)


@lru_cache(maxsize=8192)
def _named(name: str) -> Role:
    name = name.partition("--")[0]  # what follows is a variant, as in "section--ads"
    if name == "hidden":
        return Role.ASIDE
    if _DESCRIPTIVE.match(name):
        return Role.PLAIN
    if words := _BY_WORD.keys() & map(str.lower, _WORD.findall(name)):
        return max(_BY_WORD[word] for word in words)
    return Role.CONTENT if _CONTENT.search(name.lower()) else Role.PLAIN
