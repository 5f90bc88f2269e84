"""Reading one element whole: a link's label, a code block, a number in an attribute."""

from selectolax.lexbor import LexborNode

from crawler.extract.html.blocks import Anchor, Block

MAX_LABEL_CHARS = 200


def label(text: str) -> str:
    """One line, no longer than a link's text may be."""
    return " ".join(text[: 4 * MAX_LABEL_CHARS].split())[:MAX_LABEL_CHARS]


def unseen_label(node: LexborNode) -> str:
    """What a screen reader would say for a link that shows no text."""
    attributes = node.attributes
    text = attributes.get("title") or attributes.get("aria-label") or attributes.get("alt")
    if not text and node.tag == "a":
        image = node.css_first("img[alt]")
        text = (image and image.attrs.get("alt")) or node.text()
    return label(text or attributes.get("name") or "")


def code_block(node: LexborNode) -> Block:
    """A `<pre>`, with its indentation and line breaks, and without line numbers or a copy button."""
    anchors = []
    for inner in node.css("a[href], br, div, button, script, style, .linenos"):
        if inner.tag == "a":
            anchors.append(Anchor(inner.attrs.get("href") or "", label(inner.text())))
        elif inner.tag == "br":
            inner.replace_with("\n")
        elif inner.tag != "div":
            inner.decompose(recursive=False)
        elif (after := inner.next) and after.tag == "div" and not _ends_line(inner):
            inner.insert_after("\n")  # some highlighters give each line a div
    return Block("code", node.text().replace("\xa0", " ").rstrip().lstrip("\n"), anchors)


def number(node: LexborNode, attribute: str) -> int:
    """A count such as `colspan`, which is 1 unless it is given and sound."""
    value = node.attrs.get(attribute)
    return int(value) if value and len(value) < 10 and value.strip().isdecimal() else 1


def _ends_line(node: LexborNode) -> bool:
    last = node.last_child
    return last is not None and (last.tag == "br" or (last.text_content or "").endswith("\n"))
