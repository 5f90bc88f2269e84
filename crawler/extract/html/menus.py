"""Reading a menu whole. Menus are half of a page's elements, and only their links are wanted."""

import re

from selectolax.lexbor import LexborNode

from crawler.extract.html import inline
from crawler.extract.html.blocks import Anchor, Attributes, Block
from crawler.extract.html.elements import MAX_LABEL_CHARS, accessible_name, anchor_of, label

_MENU_NAME = re.compile("menu|nav", re.I)
_LEAST_LINKS = 4
_OTHER_SHARE, _OTHER_SHARE_IF_DECLARED = 0.1, 1.0  # of its links' text, that a menu may hold besides
_MORE_THAN_A_MENU = "h1, main, a p, [data-href], [onclick*=location], a[href^=java]"


def is_named_a_menu(attributes: Attributes) -> bool:
    """Whether an element's class or id calls it a menu."""
    return bool(_MENU_NAME.search(attributes.get("class") or attributes.get("id") or ""))


def menu_block(menu: LexborNode, *, is_declared: bool) -> Block | None:
    """One block with all the links of a menu, as a list, or None if the element holds more than a menu.

    A declared menu is never main text, so it may lose more words than one that is only named so.
    """
    links = menu.css("a[href]")
    if len(links) < _LEAST_LINKS or menu.css_first(_MORE_THAN_A_MENU):
        return None
    texts = [" ".join(link.text().split()) for link in links]
    other_share = _OTHER_SHARE_IF_DECLARED if is_declared else _OTHER_SHARE
    if len(menu.text(strip=True)) > (1 + other_share) * sum(map(len, texts)):
        return None
    parents: dict[int, str] = {menu.mem_id: ""}
    anchors: list[Anchor] = []
    for link, text in zip(links, texts, strict=True):
        attributes = link.attributes
        name = inline.visible(text)[:MAX_LABEL_CHARS] or accessible_name(link)
        about = _parent_item(link, parents) or (label(title) if (title := attributes.get("title")) else "")
        anchors.append(anchor_of(attributes["href"] or "", name, about, attributes))
    text = inline.visible("\n- ".join(filter(None, texts)))
    return Block("item", text, anchors, len(text), "- ")


def _parent_item(link: LexborNode, known: dict[int, str]) -> str:
    """The title of the item that a link's list is nested in. `known` has those of the lists met so far."""
    item = link.parent
    submenu = item and item.parent
    if item is None or submenu is None or item.tag != "li":
        return ""
    if submenu.mem_id not in known:
        holder = submenu.parent
        holder = holder.parent if holder and holder.tag == "div" else holder
        title = next(holder.iter(True, True), None) if holder and holder.tag == "li" else None
        known[submenu.mem_id] = label(title.text()) if title and title.tag not in ("ul", "ol", "div") else ""
    return known[submenu.mem_id]
