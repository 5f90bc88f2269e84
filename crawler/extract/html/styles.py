"""How an element looks, as far as its attributes, well-known classes and the page's own CSS tell."""

import re
from enum import IntEnum
from functools import lru_cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.html.blocks import Attributes


class Look(IntEnum):
    """A higher look overrides a lower one."""

    PLAIN = 0
    FAINT = 1  # white, transparent or tiny, which it may be on a dark ground or until it is animated
    RAISED = 2
    STRUCK = 3
    DECORATIVE = 4  # shown, but hidden from screen readers
    FOR_SCREEN_READERS = 5
    HIDDEN = 6  # perhaps only until a reader opens it
    NOT_TEXT = 7  # an icon's name, a sort key, or a second rendering of a formula


_PLAIN = Look.PLAIN  # reading a member of an enum is slow
_CLASSES = {
    Look.NOT_TEXT: r"material-(?:icons|symbols)\S*|mw-editsection|mw-jump-link|sortkey|sort-key"
    r"|katex-html|mathjax(?:_preview|_display|_chtml|_svg)?",
    Look.HIDDEN: r"(?:is-|u-|js-)?hidden|hide|d-none|invisible",
    Look.FOR_SCREEN_READERS: r"\S*(?:sr-?only|visually-?hidden|screen-?reader|off-?screen|show-for-sr)\S*"
    r"|hidden-visually|assistive-text|element-invisible",
    Look.STRUCK: r"line-through|\S*(?:strike-?(?:through|out)|crossed-?out)\S*|strike|struck"
    r"|(?:\S*[_-])?(?:(?:old|was)[_-]*price|price[_-]*(?:old|was))",
}
_CLASS = re.compile("|".join(f"(?P<{look.name}>{names})" for look, names in _CLASSES.items()))
# A part of each of those names, which is many times quicker to look for.
_CLASS_HINT = re.compile(
    "hid|s(?:r|creen|tr[iu]|ort|sistive|sed)|m(?:w-|at[eh])|katex|d-none|nvis|-thr|old|was"
)
# Utility classes that undo "hidden" on a wide screen, or when the element is opened.
_SHOWN_AGAIN = re.compile(
    r"(?::|\bd-(?:sm|md|lg|xl)-)(?:block|flex|grid|inline|table|contents|visible|not-sr)"
)
_DECLARATIONS = {
    Look.HIDDEN: r"display:none|visibility:hidden",
    Look.FOR_SCREEN_READERS: r"(?:left|top|text-indent|margin-left):-\d{4}|(?:left|text-indent):-999"
    r"|clip:rect\([01]|clip-path:inset\((?:50|100)%",
    Look.STRUCK: r"text-decoration(?:-line)?:[^;]*line-through",
    Look.RAISED: r"vertical-align:super",
    Look.FAINT: r"(?:opacity|(?:max-)?height|width):0(?:px)?(?:[;!]|$)|font-size:[0-2](?:px|pt|[;!]|$)"
    r"|color:(?:#f{3}\b|#f{6}|white|transparent|rgba?\(255,255,255)",
}
_STYLES = [(look, re.compile(f"(?:^|;)(?:{pattern})")) for look, pattern in _DECLARATIONS.items()]
_STYLE_HINT = re.compile(r"none|hidden|-999|-\d{4}|clip|through|opacity|size: ?[0-2]\D")
_MAX_SHEET_CHARS = 10_000  # a longer sheet is a framework's, whose rules depend on one another
_MAX_ATTRIBUTE_CHARS = 400
_CONDITIONAL = re.compile(r"/\*.*?(?:\*/|\Z)|@[^{};@]*+\{(?:[^{}]*+\{[^{}]*+\})*+[^{}]*+\}", re.S)
_SIMPLE_SELECTOR = re.compile(r"\s*[a-z]*\.?((?<=\.)[\w-]+|#[\w-]+)\s*")
_NAME_IN_SELECTOR = re.compile(r"(?<=\.)[\w-]+|#[\w-]+")
_SHOWING = re.compile(r"display:\s*+(?!none)|visibility:\s*visible")


class Styles:
    """The looks of one page's elements."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        sheets = [node.text() for node in tree.tags("style") if _applies_on_screen(node)]
        css = "".join(sheet for sheet in sheets if len(sheet) <= _MAX_SHEET_CHARS)
        self._rules = _rules(css[: 3 * _MAX_SHEET_CHARS])
        self.plain_classes: set[str | None] = {None}  # values of `class` that are known to set no look
        self.telling = {"style", "hidden", "aria-hidden"}  # the other attributes that may set one
        if any(name.startswith("#") for name in self._rules):
            self.telling.add("id")

    def look(self, attributes: Attributes) -> Look:
        """The look of an element with these attributes."""
        classes = attributes.get("class")
        look = _PLAIN if classes is None or classes in self.plain_classes else self.of_classes(classes)
        if self.telling.isdisjoint(attributes):
            return look
        if style := attributes.get("style"):
            look = max(look, _of_style(style[:_MAX_ATTRIBUTE_CHARS]))
        if "id" in attributes:
            look = max(look, self._rules.get(f"#{attributes['id']}", look))
        if "hidden" in attributes:
            return max(look, Look.HIDDEN)
        return max(look, Look.DECORATIVE) if attributes.get("aria-hidden") == "true" else look

    def of_classes(self, classes: str) -> Look:
        """The look that a value of `class` sets."""
        look = _of_known_classes(classes[:_MAX_ATTRIBUTE_CHARS])
        if self._rules:
            for name in self._rules.keys() & classes.split():
                look = max(look, self._rules[name])
        if look and not (look >= Look.FOR_SCREEN_READERS and _SHOWN_AGAIN.search(classes)):
            return look
        self.plain_classes.add(classes)
        return _PLAIN


def _applies_on_screen(sheet: LexborNode) -> bool:
    return sheet.attrs.get("media") in (None, "all", "screen") and (sheet.parent or sheet).tag != "noscript"


@lru_cache(maxsize=8192)
def _of_known_classes(classes: str) -> Look:
    classes = classes.lower()
    if not _CLASS_HINT.search(classes):
        return _PLAIN
    found = filter(None, map(_CLASS.fullmatch, classes.split()))
    return max((Look[str(match.lastgroup)] for match in found), default=_PLAIN)


@lru_cache(maxsize=1024)
def _of_style(declarations: str) -> Look:
    compact = "".join(declarations.lower().split())
    return next((look for look, pattern in _STYLES if pattern.search(compact)), Look.PLAIN)


@lru_cache(maxsize=16)
def _rules(css: str) -> dict[str, Look]:
    """The look of each class name or `#id` that a rule of its own sets, and that no other rule may undo."""
    looks: dict[str, Look] = {}
    for rule in _CONDITIONAL.sub("", css).split("}"):
        selectors, _, declarations = rule.partition("{")
        if "(" not in selectors and _STYLE_HINT.search(declarations):
            simple = list(filter(None, map(_SIMPLE_SELECTOR.fullmatch, selectors.split(","))))
            if simple and (look := _of_style(declarations[:_MAX_ATTRIBUTE_CHARS])):
                looks |= {selector[1]: look for selector in simple}
    if Look.HIDDEN in looks.values():
        for rule in filter(_SHOWING.search, css.split("}")):
            for name in _NAME_IN_SELECTOR.findall(rule.rpartition("{")[0]):
                looks.pop(name, None)
    return looks
