"""The dates that a reader sees, and which of them belong to the page and not to a comment or a teaser."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.extract.dates.candidates import DateCandidate
from crawler.extract.dates.fields import role_of
from crawler.extract.dates.lines import line_around
from crawler.extract.dates.places import Place, Places, names_of
from crawler.extract.dates.wording import LINE_CHARS, Cue, cue
from policies.dates import parsing
from policies.dates.evidence import Role

# What follows or precedes a year that is part of a date, and not alone as in a copyright line.
_IN_A_DATE = r"""(?: (?= [-/.]\ ?\d\d?[-/.] | \ ?[年년] | \.\ \w+\ \d )
    | (?![\d–-]) (?: (?<=[\w.,/]\s....)(?<!ight\ ....) | (?<=\w[-/.]....)(?<!\d{4}-....)
        | (?<=nbsp;....) | (?<=\s\s....) | (?<=[nv"]>....) ) | (?<=\d[/.]....)(?!\d) )"""
# Each pattern opens with plain characters, which lets `re` skip through a page many times faster.
_HINTS = {
    "20": re.compile(rf"20[0-4]\d{_IN_A_DATE}", re.VERBOSE),
    "199": re.compile(rf"199\d{_IN_A_DATE}", re.VERBOSE),
}
_SHORT_DATE = re.compile(r"\.[01]\d\.\d\d(?![\w.])(?<=[\s>]\d\d......)")
_MAY_HOLD_DATE = re.compile(r"20[0-4]\d|199\d|\.\d\d?\.\d\d|/\d\d?/\d\d|年")
_NOT_SHOWN = frozenset(("script", "style", "title", "option", "textarea", "code", "pre", "noscript"))

_DATE_CLASS = re.compile(
    r"(?<!vali)(?<!candi)date|datum|\bdata\b|time(?!line|out)|publish|posted|byline|fecha"
)
_MODIFIED_CLASS = re.compile(r"updat|modif|lastmod|name-changed")
_PUBLISHED_CLASS = re.compile(r"publish|pubdate|posted|created|(?:entry|post|article)[-_]{0,2}date")
# Many blog themes mark their only date as hAtom's "updated", because search engines once asked for it.
_HATOM_CLASS = re.compile(r"date\b.* updated\b|(?:^| )updated .*date\b")
_PLATFORM_CLASSES = {
    "wordpress": re.compile(r"\b(?:entry-date|posted-on|wp-block-post-date)\b"),
    "drupal": re.compile(r"\b(?:submitted|node__(?:meta|submitted)|field--?name-(?:created|changed))\b"),
    "ghost": re.compile(r"\b(?:gh-article-(?:meta|date)|post-full-meta-date|byline-meta-date)\b"),
}
_IN_LIST = re.compile(r"/(?:li|t[dh]|d[dt])\b")
_FIRST_NODES, _LAST_NODES = 70, 10  # a page's own date is among its first or its last
_FRAGMENT_CHARS = 12
_SLACK_STEPS = 2
_STRAY_CHARS = 30

Placed = tuple[DateCandidate, Place]


def visible_dates(
    tree: LexborHTMLParser, marked: list[LexborNode], html: str, url: str
) -> list[DateCandidate]:
    """The best candidate of each source and role. `marked` are the elements whose markup says "date"."""
    texts = _dated_texts(tree, html)
    if not marked and not texts:
        return []
    places = Places(tree, url)
    placed = [each for node in _edges(marked) for each in _from_markup(node, places)]
    placed += [each for node in _edges(texts) for each in _from_text(node, places)]
    return _own(placed)


def _edges(nodes: list[LexborNode]) -> list[LexborNode]:
    return nodes[:_FIRST_NODES] + nodes[_FIRST_NODES:][-_LAST_NODES:]


def _dated_texts(tree: LexborHTMLParser, html: str) -> list[LexborNode]:
    """The text nodes that may hold a date. Most undated pages are told by a glance at their source."""
    hints = [hint for hint, pattern in _HINTS.items() if pattern.search(html)]
    if "年" in html:  # one character is found many times faster than two
        hints += [era for era in parsing.ERA_STARTS if era in html]
    if short := _SHORT_DATE.search(html):
        hints.append(short[0])
    if not hints or tree.body is None:
        return []
    holders = tree.body.css(", ".join(f':lexbor-contains("{hint}")' for hint in hints))
    return [
        node
        for holder in {holder.mem_id: holder for holder in holders}.values()
        if holder.tag not in _NOT_SHOWN
        for node in holder.iter(include_text=True)
        if (text := node.text_content) and _MAY_HOLD_DATE.search(text.lstrip(), 0, 2 * LINE_CHARS)
    ]


def _opening(node: LexborNode) -> str:
    """A short text whole. Of a paragraph, only enough to show a dateline and that prose follows."""
    text = " ".join((node.text_content or "").split(maxsplit=60)[:60])
    return text[: 2 * LINE_CHARS]


def _from_markup(node: LexborNode, places: Places) -> Iterator[Placed]:
    if (place := places.place(node)) is None:
        return
    attributes = node.attributes
    written = attributes.get("datetime") or attributes.get("content") or attributes.get("title") or ""
    mention = parsing.field(written) or parsing.field(node.text(separator=" ").strip())
    if mention is None:
        return
    if role := role_of(attributes.get("itemprop") or attributes.get("property") or ""):
        yield DateCandidate(mention, written, "microdata", role), place
    elif node.tag != "meta":
        platform = _platform(node)
        kind = cue(*line_around(node)) or _cue_from_class(node, places)
        if kind or platform:  # a theme may set its date in a long sentence about the post
            yield DateCandidate(mention, written, platform or "time", _role(node, kind)), place


def _from_text(node: LexborNode, places: Places) -> Iterator[Placed]:
    holder, text = node.parent, _opening(node)
    if holder is None or (place := places.place(holder)) is None:
        return
    found = parsing.mentions(text)
    if len(text) <= _FRAGMENT_CHARS and not any(map(_has_day, found)):
        # The day and the month may have elements of their own.
        node = holder.parent if holder.parent and holder.text().strip() == text else holder
        text = " ".join(node.text(separator=" ").split(maxsplit=12))
        found = parsing.mentions(text) if len(text) < 4 * _FRAGMENT_CHARS else []
    if not found:
        return
    before, after = line_around(node)
    for mention in found[:3]:
        lead, rest = f"{before} {text[: mention.start]}".lstrip(), f"{text[mention.end :]} {after}".rstrip()
        kind = cue(lead, rest)
        if kind is None and mention.end - mention.start == len(text):
            kind = _cue_from_class(holder, places)
        if kind == "published" or kind == "modified":
            yield DateCandidate(mention, "", "label", kind), place
        elif kind and _has_day(mention):
            by_headline = holder.tag != "td" and places.is_by_headline(node)
            if kind == "byline" or by_headline or _DATE_CLASS.search(_names_about(holder)):
                yield DateCandidate(mention, "", "byline", _role(holder, kind)), place
            elif len(lead) + len(rest) < _STRAY_CHARS and not _IN_LIST.search(place.path[-12:]):
                yield DateCandidate(mention, "", "text", _role(holder, kind)), place


def _has_day(mention: parsing.Mention) -> bool:
    return len(mention.readings[0]) == 10


def _cue_from_class(node: LexborNode, places: Places) -> Cue | None:
    """The cue "byline" for a `<span class="date">` by the headline, which has a line of its own on screen."""
    return "byline" if _DATE_CLASS.search(names_of(node)) and places.is_by_headline(node) else None


def _names_about(node: LexborNode) -> str:
    return f"{names_of(node)} {names_of(node.parent)}" if node.parent else names_of(node)


def _platform(node: LexborNode) -> str | None:
    names = _names_about(node.parent) + " " + names_of(node) if node.parent else ""
    return next((name for name, mark in _PLATFORM_CLASSES.items() if mark.search(names)), None)


def _role(node: LexborNode, kind: Cue | None) -> Role:
    if kind == "published" or kind == "modified":
        return kind
    for names in (names_of(node), _names_about(node)):
        if _MODIFIED_CLASS.search(names) and "publish" not in names:
            return "either" if _HATOM_CLASS.search(names) else "modified"
        if _PUBLISHED_CLASS.search(names):
            return "published"
    return "either"


def _own(placed: list[Placed]) -> list[DateCandidate]:
    """Keep the candidates that are nearest to the headline, and are not one of a list of like ones."""
    alike = defaultdict(list)
    for candidate, place in placed:
        alike[place, candidate.role, candidate.source].append(candidate)
    best: dict[tuple[str, Role], DateCandidate] = {}
    reach = math.inf
    for (place, role, source), candidates in sorted(alike.items(), key=lambda pair: pair[0][0].distance):
        if len({candidate.mention.readings for candidate in candidates}) > 2:
            continue
        if role == "modified" or place.distance <= reach:  # "last updated" may stand in the footer
            best.setdefault((source, role), candidates[0])
        if role != "modified" and source != "text":
            reach = min(reach, place.distance + _SLACK_STEPS)
    return list(best.values())
