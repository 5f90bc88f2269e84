"""Where on a page an element stands: how far from the headline, and inside what."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.dates.urls import same_page

_ELSEWHERE_TAGS = frozenset(("nav", "pre", "code", "blockquote", "figcaption", "select", "del", "ins"))
_ELSEWHERE = re.compile(
    r"(?<!no-)(?<!has-)(?<!date-)comment(?!ar[yi]|s-(?:open|closed|date))|kommentar|repl(?:y|ies)\b|related|recommend"
    r"|similar|popular|trending|recent|latest|more-|read-?(?:more|next)|tweet|twitter-|cookie|calendar"
    r"|ticker|breadcrumb|current-?(?:date|time)|today|clock|footnote|citation|references|(?:^| )event"
)
# Sites also give these names to the box that holds the byline.
_OFTEN_ELSEWHERE = re.compile(r"menu|carousel|(?:^| |left-|right-|wp-|image-)(?:sidebar(?![-_]wrap)|caption)")
# WordPress turns a post's tags and categories into classes, so these may hold any word.
_SUBJECT_CLASS = re.compile(r"(?:^| )(?:tag|category)-\S+")
_ABOUT_ARTICLE = re.compile("meta|byline|author|article|post|entry|info")
_PERSON = re.compile(r"\b(?:authors?|autor(?:en)?|members?|users?|profile|people)/")
_OTHER_ITEM = re.compile(r"/(?:Comment|UserComments|Answer|Event|ImageObject|VideoObject|ListItem)$")
_WITHOUT_LINES = frozenset(("script", "style", "svg", "noscript", "figure", "nav"))
_WALK_NODES = 150


class Place(NamedTuple):
    """Where an element stands."""

    distance: int  # the steps from the headline up to the first element that holds both
    path: str  # the tags from there down, the same for all the items of a list


class Places:
    """A page as seen from its headline."""

    def __init__(self, tree: LexborHTMLParser, url: str) -> None:
        self._tree = tree
        self._url = url
        self._places: dict[int, Place | None] = {}
        self._headline = _headline(tree, url)
        node, distance = self._headline or tree.body, 0
        while node is not None:
            self._places[node.mem_id] = Place(distance, "")
            node, distance = node.parent, distance + 1

    def place(self, node: LexborNode) -> Place | None:
        """Where a node stands, or None in a comment, a teaser or the like that lacks the headline."""
        below = []
        step: LexborNode | None = node
        while step is not None and step.mem_id not in self._places:
            below.append(step)
            step = step.parent
        place = self._places[step.mem_id] if step else None
        for step in reversed(below):
            if place is not None:
                path = f"{place.path[-200:]}/{step.tag}"
                place = None if self._is_elsewhere(step) else Place(place.distance, path)
            self._places[step.mem_id] = place
        return place

    def _is_elsewhere(self, node: LexborNode) -> bool:
        tag, names = node.tag, names_of(node)
        if tag in _ELSEWHERE_TAGS or _is_named_elsewhere(names):
            return True
        if _OFTEN_ELSEWHERE.search(names) or (tag == "aside" and not _ABOUT_ARTICLE.search(names)):
            return node.mem_id not in self._under_headline
        if "teaser" in names and self._is_teaser(node):
            return node.mem_id not in self._under_headline
        if tag == "a":
            return self._leads_away(node) and len(node.text().strip()) > 45
        if tag in ("article", "li") and (link := node.css_first("h1 a, h2 a, h3 a, h4 a, h5 a")):
            return self._leads_away(link) and not _PERSON.search(link.attributes.get("href") or "")
        if tag == "li" and (link := node.css_first("a")) and not self.is_by_headline(node):
            return self._leads_away(link) and not re.search(r"\d", link.text())
        return bool(_OTHER_ITEM.search(node.attributes.get("itemtype") or ""))

    def _is_teaser(self, node: LexborNode) -> bool:
        """Whether a "teaser" leads to another page. Themes reuse the name for an article's own parts."""
        link = node.css_first("a[href]")
        return link is not None and self._leads_away(link)

    def _leads_away(self, link: LexborNode) -> bool:
        address = link.attributes.get("href")
        return bool(address and not same_page(address, self._url))

    def is_by_headline(self, node: LexborNode) -> bool:
        """Whether a node is within a few lines of the headline."""
        return node.mem_id in self._by_headline

    @cached_property
    def _by_headline(self) -> set[int]:
        """The nodes in the few lines before and after the headline, where a byline stands."""
        if self._headline is None:
            return set()
        above = _walk(self._headline, "prev", "last_child", 60)
        below = _walk(self._headline, "next", "first_child", 400)
        return {node.mem_id for node in (*above, *below)}

    @cached_property
    def _under_headline(self) -> set[int]:
        """The nodes that follow the headline before any sentence, list or other heading does."""
        below = _walk(self._headline, "next", "first_child", 80) if self._headline else ()
        return {node.mem_id for node in takewhile(lambda node: not _ends_header(node), below)}


@lru_cache(maxsize=4096)
def _is_named_elsewhere(names: str) -> bool:
    return bool(_ELSEWHERE.search(names))


def _ends_header(node: LexborNode) -> bool:
    return node.tag in ("h2", "h3", "h4", "ul") or (node.text_content or "").rstrip().endswith((".", "。"))


def _walk(node: LexborNode, side: str, inward: str, chars: int) -> Iterator[LexborNode]:
    """The nodes on one side of `node`, in reading order or its reverse, until `chars` of text are passed."""
    step: LexborNode | None = None
    for _ in range(_WALK_NODES):
        while step is None:
            step = getattr(node, side)
            if step is None:
                if node.parent is None:
                    return
                node = node.parent
        node = step
        yield node
        chars -= len((node.text_content or "").strip())
        if chars < 0:
            return
        step = None if node.tag in _WITHOUT_LINES else getattr(node, inward)


def _headline(tree: LexborHTMLParser, url: str) -> LexborNode | None:
    """The heading that shares most words with the page's title, or else the first `h1`."""
    title = tree.head.css_first("title") if tree.head else None
    words = set(re.findall(r"\w+", title.text().lower())) if title else set()

    def likeness(heading: LexborNode) -> float:
        own = re.findall(r"\w+", heading.text()[:300].lower())
        shared = sum(len(word) for word in own if word in words)
        if 2 * shared < sum(map(len, own)):
            shared = 0
        if heading.tag == "h1":
            return shared * 1.5 + 1
        link = heading.css_first("a[href]") if shared else None
        return 0 if link and not same_page(link.attributes["href"] or "", url) else shared

    best = max(tree.css("h1, h2, h3")[:30], key=likeness, default=None)
    return best if best and likeness(best) else None


def names_of(node: LexborNode) -> str:
    """An element's class and id, in lower case."""
    attributes = node.attributes
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}"[:300].lower()
    return _SUBJECT_CLASS.sub("", names) if "tag-" in names or "category-" in names else names
