"""The dates that a reader sees, and which of them belong to the page rather than to a comment or a teaser."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.reading.dates.fields import role_of
from crawler.reading.dates.layout import Layout, Place, line_around, names_of
from crawler.reading.dates.wording import Cue, cue
from policies import date_text
from policies.date_text import Mention
from policies.dates import Role

# A year that is part of a date, and not alone as in a copyright line. Each pattern opens with plain
# characters, which lets `re` skip through a page some twenty times faster than it could otherwise.
_IN_A_DATE = r"(?:(?=[-/.] ?\d\d?[-/.]| ?[年년]|\. \w+ \d)|(?!\d)(?:(?<=[\d.,] ....)|(?<=[^\W\d] ....)(?<!ight ....)|(?<=\w[-/.]....)(?<!\d{4}-....)|(?<=nbsp;....)|(?<=\s\s....)))"
_HINTS = {
    "20": re.compile(rf"20[0-4]\d{_IN_A_DATE}"),
    "199": re.compile(rf"199\d{_IN_A_DATE}"),
}
_SHORT_DATE = re.compile(r"\.[01]\d\.\d\d(?![\w.])(?<=[\s>]\d\d......)")
_MAY_HOLD_DATE = re.compile(r"(?:20[0-4]|199)\d|\d[./]\d\d?[./]\d\d|年")
_DATE_CLASS = re.compile(r"date|datum|time|publish|posted|byline|meta|created|submitted|fecha|author")
_MODIFIED_CLASS = re.compile(r"updat|modif|lastmod|name-changed")
_PUBLISHED_CLASS = re.compile(r"publish|pubdate|posted|created|(?:entry|post|article)[-_]{0,2}date")
_PLATFORM_CLASSES = {
    "wordpress": re.compile(r"\b(?:entry-date|posted-on|wp-block-post-date)\b"),
    "drupal": re.compile(
        r"\b(?:submitted|node__(?:meta|submitted)|field--?name-(?:created|changed|post-date))\b"
    ),
    "ghost": re.compile(r"\b(?:gh-article-(?:meta|date)|post-full-meta-date|byline-meta-date)\b"),
}
_NOT_SHOWN = frozenset(
    {"script", "style", "title", "option", "textarea", "code", "pre", "noscript", "-document"}
)
_EDGE_NODES = 40  # a page's own date is among its first or its last


class Sighting(NamedTuple):
    """A date on the page, with what its markup and wording say of it."""

    mention: Mention
    written: str
    source: str
    role: Role
    place: Place


def visible_dates(tree: LexborHTMLParser, marked: list[LexborNode], html: str, url: str) -> list[Sighting]:
    """The best sighting for each source and role. `marked` are the elements whose markup says "date"."""
    texts = _dated_texts(tree, html)
    if not marked and not texts:
        return []
    layout = Layout(tree, url)
    sightings = [sighting for node in _edges(marked) for sighting in _from_markup(node, layout)]
    sightings += [sighting for node in _edges(texts) for sighting in _from_text(node, layout)]
    return _own(sightings)


def _edges(nodes: list[LexborNode]) -> list[LexborNode]:
    return nodes if len(nodes) <= 2 * _EDGE_NODES else nodes[: 2 * _EDGE_NODES - 10] + nodes[-10:]


def _dated_texts(tree: LexborHTMLParser, html: str) -> list[LexborNode]:
    """The text nodes that may hold a date. Most undated pages are told by a glance at their source."""
    hints = [hint for hint, pattern in _HINTS.items() if pattern.search(html)]
    hints += _SHORT_DATE.findall(html)[:2]
    if not hints or tree.body is None:
        return []
    holders = tree.body.css(", ".join(f':lexbor-contains("{hint}")' for hint in hints))
    return [
        node
        for holder in dict.fromkeys(holders)
        if holder.tag not in _NOT_SHOWN
        for node in holder.iter(include_text=True)
        if (text := node.text_content) and _MAY_HOLD_DATE.search(text) and len(text.strip()) < 400
    ]


def _from_markup(node: LexborNode, layout: Layout) -> Iterator[Sighting]:
    attributes = node.attributes
    written = attributes.get("datetime") or attributes.get("content") or attributes.get("title") or ""
    mention = date_text.field(written) or date_text.field(node.text())
    if mention is None or (place := layout.place(node)) is None:
        return
    if role := role_of(attributes.get("itemprop") or attributes.get("property") or ""):
        yield Sighting(mention, written, "microdata", role, place)
    elif node.tag != "meta" and (kind := cue(*line_around(node))):
        yield _classed(node, mention, kind, place, "time")._replace(written=written)


def _from_text(node: LexborNode, layout: Layout) -> Iterator[Sighting]:
    text = " ".join((node.text_content or "").split())
    if (
        node.parent is None
        or not (place := layout.place(node.parent))
        or not (found := date_text.mentions(text))
    ):
        return
    before, after = line_around(node)
    for mention in found[:3]:
        kind = cue(f"{before} {text[: mention.start]}".lstrip(), f"{text[mention.end :]} {after}".rstrip())
        if kind and (len(mention.readings[0]) == 10 or kind in ("published", "modified")):
            source = "byline" if layout.is_by_headline(node) else "text"
            yield _classed(node.parent, mention, kind, place, source)


def _classed(node: LexborNode, mention: Mention, kind: Cue, place: Place, source: str) -> Sighting:
    own = names_of(node)
    names = f"{own} {names_of(node.parent)}" if node.parent else own
    role: Role = "either" if kind == "byline" else kind
    if role == "either":
        for scope in (own, names):
            if _PUBLISHED_CLASS.search(scope):
                role = "published"
            elif _MODIFIED_CLASS.search(scope):
                role = "modified"
            else:
                continue
            break
    if source == "time":
        source = next((name for name, mark in _PLATFORM_CLASSES.items() if mark.search(names)), source)
    elif kind in ("published", "modified"):
        source = "label"
    elif kind == "byline" or _DATE_CLASS.search(names):
        source = "byline"
    return Sighting(mention, "", source, role, place)


def _own(sightings: list[Sighting]) -> list[Sighting]:
    """Keep the sightings that are nearest to the headline, and are not one of a list of like ones."""
    alike = defaultdict(list)
    for sighting in sightings:
        alike[sighting.place.path, sighting.role, sighting.source].append(sighting)
    single = []
    for group in alike.values():
        nearest = min(sighting.place.distance for sighting in group)
        rivals = [sighting for sighting in group if sighting.place.distance == nearest]
        if len({sighting.mention.readings for sighting in rivals}) <= 2:
            single.append(rivals[0])
    best: dict[tuple[str, Role], Sighting] = {}
    for sighting in sorted(single, key=lambda sighting: sighting.place.distance):
        best.setdefault((sighting.source, sighting.role), sighting)
    return list(best.values())
