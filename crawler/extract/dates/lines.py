"""The words on the same line as a node, whichever elements hold them."""

from selectolax.lexbor import LexborNode

from crawler.extract.dates.wording import LINE_CHARS

_INLINE_TAGS = """-text -comment a abbr acronym b bdi big cite code dfn em font i img kbd label mark q s samp
    small span strong sub sup svg time tt u var wbr"""
_INLINE = frozenset(_INLINE_TAGS.split())
_LINE_NODES = 30


def line_around(node: LexborNode) -> tuple[str, str]:
    """The text before and after a node on its line. A label in the block before it counts as well."""
    before, after = _beside(node, "prev"), _beside(node, "next")
    return " ".join(" ".join(reversed(before)).split()), " ".join(" ".join(after).split())


def _beside(node: LexborNode, side: str) -> list[str]:
    texts: list[str] = []
    chars, left_line = 0, False
    for _ in range(_LINE_NODES):
        seeks_label = side == "prev" and not chars
        neighbour: LexborNode | None = getattr(node, side)
        if neighbour is None:
            if node.parent is None or (node.parent.tag not in _INLINE and (left_line or not seeks_label)):
                break
            node = node.parent
            left_line = left_line or node.tag not in _INLINE
            continue
        node = neighbour
        text = "" if node.tag in ("-comment", "svg") else node.text().strip()[: 2 * LINE_CHARS]
        if node.tag in _INLINE and not left_line:
            texts.append(text)
            chars += len(text)
        elif text or not left_line:
            return [text] if seeks_label and _is_label(node, text) else texts
        if chars > LINE_CHARS:
            break
    return texts


def _is_label(block: LexborNode, text: str) -> bool:
    return len(text) < 30 and (block.tag in ("dt", "th", "td") or text.endswith((":", "：")))
