"""Reading one element whole: a link's label, a code block, a picture that stands for text."""

import re

from selectolax.lexbor import LexborNode

from crawler.extract.html.blocks import Anchor, Attributes, Block
from policies.text.strings import clipped_line

MAX_LABEL_CHARS = 200
_MAX_SYMBOL_CHARS = 40
_PICTURE_OF_TEXT = re.compile(r"(?:^|[\s_-])(?:math|tex|latex|equation|formula)(?:$|[\s_-])")
_OPENS_PANEL = frozenset(("aria-expanded", "aria-controls", "data-toggle", "data-bs-toggle"))
_PANEL_TITLE = re.compile("accordion|collaps|faq|question", re.I)
# How Rails, Turbo, Yii, Phoenix, htmx, Unpoly and hand-written scripts make a link submit or confirm.
_METHODS = frozenset(("data-method", "data-turbo-method", "data-ajax-method", "up-method"))
_SIGNS = frozenset(
    (
        *("data-confirm", "data-turbo-confirm", "data-ajax-confirm", "up-confirm", "hx-confirm", "data-csrf"),
        *(f"{prefix}hx-{verb}" for prefix in ("", "data-") for verb in ("post", "put", "patch", "delete")),
    )
)
_DECLARING = _METHODS | _SIGNS | {"onclick", "rel", "hreflang", "lang"}


def label(text: str) -> str:
    """The text as one line, no longer than a link's text may be."""
    return clipped_line(text, MAX_LABEL_CHARS)


def accessible_name(node: LexborNode) -> str:
    """What a screen reader would say for an element that shows no text."""
    attributes = node.attributes
    text = attributes.get("title") or attributes.get("aria-label") or attributes.get("alt")
    if not text and node.first_child is not None:
        inner = node.css_first("img[alt], [aria-label], [title]")
        names = inner.attributes if inner else {}
        text = names.get("alt") or names.get("aria-label") or names.get("title") or node.text()
    return label(text or attributes.get("name") or "")


def anchor_of(href: str, text: str, description: str, attributes: Attributes) -> Anchor:
    """An anchor with what its attributes declare: its relations, its language, and whether it acts."""
    if _DECLARING.isdisjoint(attributes):
        return Anchor(href, text, description)
    language = attributes.get("hreflang") or attributes.get("lang")
    return Anchor(href, text, description, attributes.get("rel"), language, _acts(attributes))


def _acts(attributes: Attributes) -> bool:
    script = attributes.get("onclick") or ""
    if "confirm(" in script or "submit(" in script or not _SIGNS.isdisjoint(attributes):
        return True
    return any((attributes[name] or "").lower() != "get" for name in _METHODS.intersection(attributes))


def symbol_in(cell: LexborNode) -> str:
    """The meaning of a table cell that shows only an icon, such as a tick named "Included"."""
    name = accessible_name(cell) if next(cell.iter(), None) else ""
    return name if len(name) <= _MAX_SYMBOL_CHARS else ""


def pictured_text(attributes: Attributes) -> str:
    """The source of a formula that is set as an image. Other images give an empty string."""
    if attributes.get("aria-hidden") == "true" or not _PICTURE_OF_TEXT.search(attributes.get("class") or ""):
        return ""
    return attributes.get("alt") or ""


def titles_panel(button: LexborNode, attributes: Attributes) -> bool:
    """Whether a button's text is the title of a panel that it opens, and not a command."""
    text = button.text().strip()
    if text.endswith(("?", "？")) or _PANEL_TITLE.search(attributes.get("class") or ""):
        return True
    if button.css_first("h2, h3, h4, h5, h6"):
        return True
    return not _OPENS_PANEL.isdisjoint(attributes) and "aria-haspopup" not in attributes and " " in text


def code_block(node: LexborNode) -> Block:
    """A `<pre>`, with its indentation and line breaks, and without line numbers or a copy button."""
    anchors = []
    for inner in node.css("a[href], br, div, button, script, style, .linenos, [hidden]"):
        if inner.tag == "a":
            anchors.append(
                anchor_of(inner.attrs.get("href") or "", label(inner.text()), "", inner.attributes)
            )
        elif inner.tag == "br":
            inner.replace_with("\n")
        elif inner.tag == "div":
            if (after := inner.next) and after.tag == "div" and not _ends_line(inner):
                inner.insert_after("\n")  # some highlighters give each line a div
        elif inner.mem_id != node.mem_id:
            inner.decompose(recursive=False)
    return Block("code", node.text().replace("\xa0", " ").rstrip().lstrip("\n"), anchors)


def number(attributes: Attributes, name: str) -> int:
    """A count such as `colspan`, which is 1 unless it is given and sound."""
    value = attributes.get(name)
    return int(value) if value and len(value) < 10 and value.strip().isdecimal() else 1


def _ends_line(node: LexborNode) -> bool:
    last = node.last_child
    return last is not None and (last.tag == "br" or (last.text_content or "").endswith("\n"))
