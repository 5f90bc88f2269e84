"""What an element's tag, ARIA role, class and id say about its part in the page."""

import re
from enum import IntFlag, auto
from functools import lru_cache

from crawler.extract.html.blocks import Attributes


class Role(IntFlag):
    """The parts of a page. An element may play several."""

    # Declared by a tag or an ARIA role.
    MAIN = auto()
    ARTICLE = auto()
    NAVIGATION = auto()
    HEADER = auto()
    FOOTER = auto()
    ASIDE = auto()
    DIALOG = auto()
    FORM = auto()
    FIGURE = auto()
    QUOTE = auto()
    PANEL = auto()
    NOSCRIPT = auto()
    HIDDEN = auto()
    # Suggested by a class or an id.
    NAMED_BODY = auto()
    NAMED_MENU = auto()
    NAMED_FOOTER = auto()
    NAMED_SIDEBAR = auto()
    NAMED_RELATED = auto()
    NAMED_BYLINE = auto()
    NAMED_PROMOTION = auto()
    NAMED_NOTICE = auto()
    NAMED_COMMENT = auto()


# An element's roles, as a plain number because flags are slow to combine, and the words of its names.
Traits = tuple[int, frozenset[str]]


def _table(words_by_role: dict[Role, str]) -> dict[str | None, int]:
    return {word: role.value for role, words in words_by_role.items() for word in words.split()}


_BY_TAG = _table(
    {
        Role.MAIN: "main",
        Role.ARTICLE: "article",
        Role.NAVIGATION: "nav search",
        Role.HEADER: "header",
        Role.FOOTER: "footer",
        Role.ASIDE: "aside",
        Role.DIALOG: "dialog",
        Role.FORM: "form",
        Role.FIGURE: "figure figcaption",
        Role.QUOTE: "blockquote",
        Role.PANEL: "details",
        Role.NOSCRIPT: "noscript",
    }
)
_BY_ARIA_ROLE = _table(
    {
        Role.MAIN: "main",
        Role.ARTICLE: "article note doc-footnote doc-endnotes",
        Role.NAVIGATION: "navigation search menu menubar",
        Role.HEADER: "banner",
        Role.FOOTER: "contentinfo",
        Role.ASIDE: "complementary",
        Role.DIALOG: "dialog alertdialog",
        Role.PANEL: "tabpanel",
    }
)
_BY_WORD = _table(
    {
        Role.PANEL: "accordion faq faqs collapse collapsible",
        Role.HIDDEN: "hidden",
        Role.NAMED_MENU: """
            nav navi navbar navigation navheader navfooter docnav subnav topnav sidenav mainnav
            menu submenu mainmenu megamenu menubar picker toolbar topbar masthead sphinxsidebar
            breadcrumb breadcrumbs pagination pager paging skiplink noprint linenos""",
        Role.NAMED_FOOTER: "footer printfooter copyright colophon",
        Role.NAMED_SIDEBAR: "sidebar aside widget",
        Role.NAMED_RELATED: "related relatedposts relatedlinks recommended recommendations popular trending",
        Role.NAMED_BYLINE: "byline meta metadata postmeta postmetadata author authors bio tags signature",
        Role.NAMED_PROMOTION: """
            newsletter subscribe subscription signup login share sharing sharedaddy shariff social socials
            ad ads advert advertisement advertising sponsor sponsored promo outbrain taboola cta""",
        Role.NAMED_NOTICE: "cookie cookies consent gdpr onetrust cookiebot modal popup overlay offcanvas",
        Role.NAMED_COMMENT: "comment comments commentlist reply replies kommentar kommentare",
    }
)
_ROLE_WORDS = frozenset(_BY_WORD)
_WORD = re.compile(r"[A-Z]?[a-z]{2,}")
# Classes that describe a state or a subject, such as "has-sidebar" and "tag-cookies", name no part.
# Nor do a utility with a condition, such as "md:hidden", and a generated name, such as "kQ7ad".
_NO_NAME = re.compile(
    r"(?:has|no|not|with|without|is|tag|category|format|type|language|highlight)[-_]|[^:]*+:|[A-Za-z]*+\d++[A-Za-z]"
)
_BODY_WORDS = ("body", "content", "text")
_TELLING = frozenset(("id", "role", "itemprop", "hidden", "aria-hidden", "style"))
_NOT_DISPLAYED = re.compile(r"display: ?none")
_BODY = re.compile(r"(?:article|entry|post|story|blog|news|main|page)[-_]*(?:[Bb]ody|[Cc]ontent|[Tt]ext)\b")
_NAMED_BY_ID = frozenset(("div", "ul", "ol", "table", "aside", "form"))
_SECTION = re.compile(r"sect|chapter|refentry|appendix")
_MAX_NAMES_CHARS = 200
_NAMED_BODY, _HIDDEN = Role.NAMED_BODY.value, Role.HIDDEN.value


def traits_of(tag: str, attributes: Attributes) -> Traits:
    """The roles and the words of an element."""
    names = attributes.get("class") or ""
    if _TELLING.isdisjoint(attributes):
        return _traits(tag, None, names[:_MAX_NAMES_CHARS], False)
    # The id of a section is made from its title, and a manual may well have one on cookies.
    if (name := attributes.get("id")) and (tag in _NAMED_BY_ID or name == "comments"):
        names = names if _SECTION.search(names) else f"{name} {names}"
    if "itemprop" in attributes:
        names = f"{attributes['itemprop']} {names}"
    is_hidden = "hidden" in attributes or attributes.get("aria-hidden") == "true"
    is_hidden = is_hidden or bool(_NOT_DISPLAYED.search(attributes.get("style") or ""))
    return _traits(tag, (attributes.get("role") or "")[:20], names[:_MAX_NAMES_CHARS], is_hidden)


@lru_cache(maxsize=8192)
def _traits(tag: str, aria_role: str | None, names: str, is_hidden: bool) -> Traits:
    roles = (_BY_ARIA_ROLE.get(aria_role) or _BY_TAG.get(tag, 0)) | is_hidden * _HIDDEN
    words: frozenset[str] = frozenset()
    for name in (f"{tag} {names}" if "-" in tag else names).split():
        named_roles, named_words = _named(name)
        roles |= named_roles
        words |= named_words
    return roles, words


@lru_cache(maxsize=16384)
def _named(name: str) -> Traits:
    if _NO_NAME.match(name):
        return 0, frozenset()
    name = name.partition("--")[0]  # what follows is a variant, as in "section--ads"
    words = frozenset(_WORD.findall(name) if name.islower() else map(str.lower, _WORD.findall(name)))
    roles = _NAMED_BODY if not words.isdisjoint(_BODY_WORDS) and _BODY.search(name) else 0
    for word in words & _ROLE_WORDS:
        roles |= _BY_WORD[word]
    return roles, words
