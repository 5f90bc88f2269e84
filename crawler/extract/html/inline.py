"""Saying in plain text what a line says by its typography: struck words, raised digits, separate fields."""

import re

from selectolax.lexbor import LexborNode

from crawler.extract.html.formulas import grouped

_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff\ue000-\uf8ff\U000e0000-\U000e007f]")
_SENTENCE_GAP = re.compile(r"(?<=[.!?。！？])\s+")
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|nde?|[oaºª]|TM|SM|[^\w+−-]+", re.I)
_WHOLE_PRICE = re.compile(r"[$€£¥]\s?\d[\d,]*$")
_FRACTION_BARS = ("/", "⁄", "∕")
_MAX_SCRIPT_CHARS = 20  # longer raised text is small print

_CURRENCIES = "$€£¥₹"
_WITHIN_WORDS = frozenset(("sub", "sup", "mark", "wbr", "ruby", "rt", "-comment"))
_OBJECTS = frozenset(("img", "svg", "input", "button", "select"))
_EMPHASIS = frozenset(("b", "i", "u", "em", "strong", "font", "big"))
_FIELD_TAGS = frozenset(("a", "label", "time", "data", "output"))
_FIELD_NAME = re.compile(
    r"label|value|name|key\b|unit|qty|quantity|amount|price|title|term|badge|tag|chip|field|\bblock|\bm[lrsex]-\d"
)
_LAST_WORD = re.compile(r"[^\W\d_]{3}:?$")


def visible(text: str) -> str:
    """The text without characters that show nothing: soft hyphens, icon glyphs and Unicode tags."""
    return text if text.isascii() else _INVISIBLE.sub("", text)


def struck(text: str) -> str:
    """The text between `~~` marks, sentence by sentence, so that no passage can leave them behind."""
    words = text.replace("~~", "").strip()
    if not words:
        return text
    marked = " ".join(f"~~{sentence}~~" for sentence in _SENTENCE_GAP.split(words))
    return f" {marked} "


def closed_up(text: str) -> str:
    """A line without the space that `struck` left before a punctuation mark."""
    return re.sub(r"(?<=~~) (?=[,.;:!?)])|(?<=\() (?=~~)", "", text)


def raised(before: str, text: str, after: str) -> str:
    """A superscript, given the text on either side: `^6`, a numerator, a price's cents or an ordinal."""
    script = text.strip()
    if not script or len(script) > _MAX_SCRIPT_CHARS or script[0] in "[(" or _ORDINAL.fullmatch(script):
        return text
    if after.lstrip().startswith(_FRACTION_BARS):
        return f" {script}" if before[-1:].isdigit() else script
    if len(script) == 2 and script.isdigit() and _WHOLE_PRICE.search(before[-20:]):
        return f".{script}"
    if not before or before[-1].isspace():
        return f"[{script}] " if script.isdigit() and not after[:1].isalpha() else text
    return f"^{grouped(script)}" if before[-1].isalnum() or before[-1] in ")]" else f"[{script}]"


def lowered(before: str, text: str) -> str:
    """A subscript. It is marked only after a digit, where it would change the number: H2O, but 101_2."""
    return f"_{grouped(text.strip())}" if before[-1:].isdigit() and text.strip() else text


def are_separate_fields(left: str, right: str, right_text_node: LexborNode) -> bool:
    """Whether two texts that touch in the markup are set apart on the screen, as a label and its value are.

    Only a style sheet knows for sure. A word that is merely styled in parts must stay one word.
    """
    last, first = left[-1], right[0]
    if not (last.isalnum() or last in ":%.€") or not (first.isalnum() or first in _CURRENCIES):
        return False
    before, after = _neighbours(right_text_node)
    if before is None or before.tag in _WITHIN_WORDS or after.tag in _WITHIN_WORDS:
        return False
    if before.tag in _OBJECTS:
        return True
    are_elements = before.is_element_node and after.is_element_node
    if last == ".":
        return are_elements and first.isupper() and " " in left.strip()
    if last == ":":
        return before.is_element_node and bool(_LAST_WORD.search(left[-4:]))
    if (first.isdigit() or first in _CURRENCIES) and last.islower() and _LAST_WORD.search(left[-3:]):
        return True
    if are_elements and len(left.strip()) + len(right.strip()) > 2 and _is_field(before) and _is_field(after):
        return True
    opens_word = first.isupper() and right[1:2].islower() and not last.isupper()
    if not are_elements:
        return opens_word and (last.isdigit() or (" " in left.strip() and " " in right.strip()))
    if last.isalpha() and first.isalpha():
        return opens_word and not (_is_styling(before) and _is_styling(after))
    return " " in left.strip() or " " in right.strip() or _kind(before) != _kind(after)


def _neighbours(node: LexborNode) -> tuple[LexborNode | None, LexborNode]:
    """The two siblings between which the text of `node` begins."""
    while node.prev is None and node.parent is not None:
        node = node.parent
    return node.prev, node


def _is_field(node: LexborNode) -> bool:
    return node.tag in _FIELD_TAGS or bool(_FIELD_NAME.search(node.attrs.get("class") or ""))


def _is_styling(node: LexborNode) -> bool:
    return node.tag in _EMPHASIS or "style" in node.attributes


def _kind(node: LexborNode) -> tuple[str | None, str | None]:
    return node.tag, node.attrs.get("class")
