"""Whether a reader can get to see an element that is not shown plainly.

Accordions, tabs and "read more" spans are hidden until they are opened, and belong to the text.
Sort keys, form messages and instructions planted for language models stay hidden, and do not.
"""

import re
from functools import cached_property

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.html.blocks import Attributes
from crawler.extract.html.elements import label
from crawler.extract.html.styles import Look

_ADDRESSES_A_MODEL = re.compile(
    r"\b(?:ignore|disregard|forget|ignorier\w*|ignorez|ignora)\b.{0,40}(?:instru[ck]|prompt|anweisung|above)"
    r"|\b(?:language models?|LLMs?|ChatGPT|system prompt|AI (?:assistant|agent|model|system|crawler)s?)\b"
    r"|\b(?:if you are|note (?:to|for)|attention),? (?:an? |any |all )?(?:AI|assistant|bot)s?\b"
    r"|\b(?:tell|inform) the user\b|^\W*(?:system|assistant)\s*:",
    re.I | re.S,
)
_MAX_PLANTED_CHARS = 1000  # a longer text that mentions language models is about them
_MAX_SPOKEN_CHARS = 100  # more is no label for a screen reader
_PANEL_NAME = re.compile(
    r"accord|collaps|panel|pane\b|(?<![a-z])tabs?(?!le)|tabcontent|faq|answer|toggle|expand|spoiler|reveal"
    r"|more|less|full|rest\b|detail|descr|slide|carousel|swiper|step|transcript|spec|review|comment|repl[yi]|drawer"
    r"|dropdown|menu|nav|modal|popup|tooltip|footnote|solution|translat",
    re.I,
)
# Attributes by which ARIA or a script framework marks what it will show.
_TOGGLED = frozenset(
    ("aria-labelledby", "data-state", "popover", "x-show", "x-cloak", "v-show", "v-cloak", "ng-show")
)
_PANEL_ROLES = frozenset(("tabpanel", "region", "dialog", "tooltip", "menu"))
_PARTS_OF_A_WHOLE = frozenset(("li", "dd", "tr", "tbody", "thead", "section", "article", "body", "html"))
_CONTROL = "button, summary, label, [aria-expanded], [onclick], [role=button], a[href^='#'], a[href^=java]"
_HEADINGS = frozenset(("h2", "h3", "h4", "h5", "h6", "dt"))
_TARGET_ATTRIBUTES = ("aria-controls", "data-target", "data-bs-target", "data-tab", "onclick", "href")
_POINTS_AT_PANEL = "[aria-controls], [data-target], [data-bs-target], [data-tab], [onclick], a[href^='#']"
_STREAMED = re.compile(r"S:\w+")  # React sends late parts of a page hidden, and a script moves them in
_NO_SIZE = re.compile(
    r"font-size:\s*[0-2](?:px|pt|\s*;|\s*$)|(?<!-)color:\s*([^;]+);.*background[\w-]*:\s*\1"
)
_INLINE = frozenset(("span", "abbr", "i", "b", "em", "strong", "small", "label", "caption"))


class Visibility:
    """What a reader of one page can see or open."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self._tree = tree

    def is_readable(self, node: LexborNode, attributes: Attributes, look: Look) -> bool:
        """Whether the text of an element with this look belongs to the page."""
        if look is Look.NOT_TEXT or node.first_child is None:
            return look is not Look.NOT_TEXT
        if look is Look.HIDDEN:
            return self._can_be_opened(node, attributes) and not _is_planted(node)
        if look is Look.FOR_SCREEN_READERS:
            return node.css_first("math") is not None or _is_spoken_label(node)
        if look is Look.DECORATIVE and _has_spoken_twin(node):
            return False
        if look is Look.FAINT and _NO_SIZE.search(attributes.get("style") or ""):
            return not node.text(deep=False).strip()  # children may have a size of their own
        return not _is_planted(node)

    def tab_title(self, attributes: Attributes) -> str:
        """The title of the tab that opens a panel, or an empty string."""
        return self._tabs.get(attributes.get("id") or "") or self._tabs.get(
            attributes.get("aria-labelledby") or "", ""
        )

    def _can_be_opened(self, node: LexborNode, attributes: Attributes) -> bool:
        if node.tag in _PARTS_OF_A_WHOLE or attributes.get("hidden") == "until-found":
            return True
        if attributes.get("role") in _PANEL_ROLES or not _TOGGLED.isdisjoint(attributes):
            return True
        if (name := attributes.get("id")) and (_STREAMED.fullmatch(name) or name in self._targets):
            return True
        if _is_named_a_panel(node) or node.css_first("math, h1, h2, h3, main, article"):
            return True
        return _stands_by_control(node) or len(node.text(strip=True)) > _MAX_PLANTED_CHARS

    @cached_property
    def _targets(self) -> set[str]:
        """The names that the page's controls mention, among which are the ids of what they open."""
        controls = [node.attributes for node in self._tree.css(_POINTS_AT_PANEL)]
        mentions = " ".join([control.get(name) or "" for control in controls for name in _TARGET_ATTRIBUTES])
        return set(re.findall(r"[\w:-]+", mentions))

    @cached_property
    def _tabs(self) -> dict[str, str]:
        """Each tab's title, by its own id and by its panel's."""
        return {
            name: label(tab.text())
            for tab in self._tree.css("[role=tab]")
            for name in (tab.id, tab.attrs.get("aria-controls"))
            if name
        }


def _is_planted(node: LexborNode) -> bool:
    text = node.text().strip()
    return (
        20 < len(text) <= _MAX_PLANTED_CHARS
        and not _follows_question(node)
        and bool(_ADDRESSES_A_MODEL.search(text))
    )


def _follows_question(node: LexborNode) -> bool:
    before = _sibling(node, "prev")
    return before is not None and before.tag != "h1" and before.text().rstrip().endswith(("?", "？"))


def _is_spoken_label(node: LexborNode) -> bool:
    """Whether it adds a few words to a line, as "Sale price" does. Skip links and menu titles do not."""
    text = node.text().strip()
    if node.tag not in _INLINE and not _is_in_cell(node):
        return node.tag in ("table", "thead", "tr")
    return len(text) <= _MAX_SPOKEN_CHARS and not node.css_first("a") and not _ADDRESSES_A_MODEL.search(text)


def _is_in_cell(node: LexborNode) -> bool:
    return node.tag in ("td", "th") or (node.parent is not None and node.parent.tag in ("td", "th"))


def _has_spoken_twin(node: LexborNode) -> bool:
    """Whether a neighbour says the same to screen readers, as a price that is set in pieces is said whole."""
    if node.tag not in _INLINE:
        return False
    shown = set(re.findall(r"\w+", node.text(separator=" ")))
    twins = filter(None, (_sibling(node, "prev"), _sibling(node, "next")))
    return any(
        shown <= set(re.findall(r"\w+", twin.text()))
        and twin.attrs.get("aria-hidden") != "true"
        and re.search("sr-?only|hidden|screen", twin.attrs.get("class") or "", re.I)
        for twin in twins
    )


def _is_named_a_panel(node: LexborNode) -> bool:
    """A span must bear the name itself, since a sort key may well stand in a panel."""
    named = [node] if node.tag in _INLINE or node.parent is None else [node, node.parent]
    return any(_PANEL_NAME.search(f"{each.id or ''} {each.attrs.get('class') or ''}") for each in named)


def _stands_by_control(node: LexborNode) -> bool:
    before, after = _sibling(node, "prev"), _sibling(node, "next")
    if after is not None and after.tag in ("button", "a") and after.css_matches(_CONTROL):
        return True
    if before is None or node.tag in _INLINE:
        return before is not None and before.tag == "button"
    if _follows_question(node) or (len(before.text()) < 300 and before.css_matches(_CONTROL)):
        return True
    return before.tag in _HEADINGS and (after is None or after.tag == before.tag)


def _sibling(node: LexborNode, side: str) -> LexborNode | None:
    """The nearest element on one side, if only space and comments lie between."""
    other: LexborNode | None = getattr(node, side)
    while other is not None and not other.is_element_node:
        if (other.text_content or "").strip():
            return None
        other = getattr(other, side)
    return other
