"""The entries of a listing or a thread: posts, replies and teasers, each with the date that it shows."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from crawler.extract.dates import parse_date, url_evidence
from crawler.extract.dates.wording import LINE_CHARS, cue
from crawler.extract.html.blocks import Block
from crawler.extract.html.roles import Role
from crawler.extract.html.structure import Indices, Mask, Structure, passing, running_total
from policies.dates import parsing
from policies.dates.evidence import Dated, Evidence, weigh

Span = tuple[int, int]  # of blocks

_MAY_HOLD_DATE = re.compile(r"(?:20[0-4]|199)\d(?![\d,]\d)")
_LEAST_DATE_CHARS = 8
_EDGE_BLOCKS = 6  # an entry's own date is among its first or last
_TITLE_BLOCKS = 3
_MAX_DATES = 500
_POST = Role.ARTICLE | Role.NAMED_COMMENT


class BlockEntry(NamedTuple):
    """The blocks `start` to `end`, which are one entry, or the part of it outside its replies."""

    start: int
    end: int
    published: Dated | None


def entries_in(structure: Structure, kept: Mask, language: str) -> list[BlockEntry]:
    """The entries among the kept blocks, in order and without overlap."""
    blocks = structure.blocks
    is_title = passing(structure.is_heading & (structure.link_chars > 0), blocks, _leads_away)
    is_line = (structure.chars >= _LEAST_DATE_CHARS) & (structure.chars <= 2 * LINE_CHARS)
    is_line &= _around(kept) & ~structure.of_kind("row") & ~structure.of_kind("code")
    may_be_dated = structure.has_time | passing(is_line, structure.texts, _MAY_HOLD_DATE.search)
    if (is_title | may_be_dated).sum() < 2 and structure.having(_POST).sum() < 2:
        return []
    spans = _repeated_regions(structure, kept, is_title, may_be_dated)
    spans = spans or list(_titled_runs(structure, np.flatnonzero(is_title & kept).tolist()))
    owners = [-1] * len(blocks)
    for index, (start, end) in sorted(enumerate(spans), key=lambda it: it[1][0] - it[1][1]):
        owners[start:end] = [index] * (end - start)  # the inner come last, and stay

    @cache
    def date_of(index: int) -> Dated | None:
        own = [place for place in range(*spans[index]) if owners[place] == index]
        edges = dict.fromkeys(own[: 2 * _EDGE_BLOCKS] + own[-_EDGE_BLOCKS:])
        stamps = [place for place in edges if may_be_dated[place]]
        titles = [blocks[place] for place in edges if is_title[place]]
        return _date(structure, stamps, titles, language) if index < _MAX_DATES else None

    entries, start = [], 0
    for index, run in groupby(owners):
        end = start + len(list(run))
        if index >= 0:
            entries.append(BlockEntry(start, end, date_of(index)))
        start = end
    return entries


def _leads_away(block: Block) -> bool:
    return block.is_links and any(not anchor.href.startswith("#") for anchor in block.anchors)


def _around(kept: Mask) -> Mask:
    """The blocks that are kept, or near enough to one to be the dateline of its entry."""
    places = np.arange(len(kept))
    starts, ends = np.maximum(places - 2 * _EDGE_BLOCKS, 0), np.minimum(places + _EDGE_BLOCKS, len(kept))
    return _any(kept, starts, ends)


def _repeated_regions(structure: Structure, kept: Mask, is_title: Mask, may_be_dated: Mask) -> list[Span]:
    """The regions that look like an entry, and have another of their kind beside or inside them."""
    starts, ends = structure.starts, structure.ends
    is_stamp = may_be_dated & ~structure.is_prose
    is_post = structure.having(_POST)
    is_titled = _any(is_title, starts, np.minimum(starts + _TITLE_BLOCKS, ends))
    is_dated = _any(is_stamp, starts, np.minimum(starts + _EDGE_BLOCKS, ends))
    is_dated |= _any(is_stamp, np.maximum(ends - _TITLE_BLOCKS, starts), ends)
    is_signed = (structure.link_chars > 0) | structure.has_time  # unlike the items of a timeline
    is_dated &= _any(is_signed, starts, ends)
    chosen = _any(kept & ~is_stamp, starts, ends) & (is_post | (is_titled | is_dated) & (ends - starts > 1))
    # Dated lines are an archive's entries if they are most of its text. Elsewhere they may list events.
    lines = kept & may_be_dated & structure.of_kind("item") & (structure.link_chars > 0)
    is_archive = 2 * structure.chars[lines].sum() > structure.chars[kept].sum()
    spans = {(place, place + 1) for place in np.flatnonzero(lines & is_archive).tolist()}
    kinds = defaultdict(set)
    for index in np.flatnonzero(chosen & ~_any(structure.is_top_heading & ~is_title, starts, ends)).tolist():
        start, end, tag, attributes = structure.regions[index]
        name = (attributes.get("class") or "").strip().partition(" ")[0].rstrip("0123456789")
        kinds[tag, name, None if is_post[index] else structure.parents[index]].add((start, end))
    spans.update(*(alike for alike in kinds.values() if len(alike) > 1))
    return _whole(sorted(spans, key=lambda span: (span[0], -span[1])), is_stamp | is_title)


def _whole(spans: list[Span], is_mark: Mask) -> list[Span]:
    """The spans, outer first, less those that are only the head or the body of an entry around them."""
    marks = np.append(0, is_mark.cumsum()).tolist()
    entries: list[Span] = []
    around: list[Span] = []
    for start, end in spans:
        while around and around[-1][1] <= start:
            around.pop()
        if around:
            own, outer = marks[end] - marks[start], marks[around[-1][1]] - marks[around[-1][0]]
            if outer and (own in (0, outer) or marks[start] == marks[around[-1][0]]):
                continue
        entries.append((start, end))
        around.append((start, end))
    return entries


def _titled_runs(structure: Structure, titles: list[int]) -> Iterator[Span]:
    """The entries of a listing without a region for each: from one linked heading to the next of its rank."""
    blocks = structure.blocks
    for title in titles if len(titles) > 1 else ():
        limit = int(structure.ends[structure.parents[structure.owners[title]]])
        headings = (place for place in range(title + 1, limit) if blocks[place].kind == "heading")
        rank = len(blocks[title].prefix)
        yield title, next((place for place in headings if len(blocks[place].prefix) <= rank), limit)


def _any(chosen: Mask, starts: Indices, ends: Indices) -> Mask:
    """For each span of blocks, whether it holds a chosen one."""
    running = running_total(chosen)
    found: Mask = running[ends] > running[starts]
    return found


def _date(structure: Structure, stamps: list[int], titles: list[Block], language: str) -> Dated | None:
    """An entry's date: its first `<time>`, or else its first line that is a date, or else its address's."""
    found = _evidence(structure, stamps, titles, language)
    today = datetime.now(UTC).date()
    return next(filter(None, (weigh([evidence], today)[0] for evidence in found)), None)


def _evidence(
    structure: Structure, stamps: list[int], titles: list[Block], language: str
) -> Iterator[Evidence]:
    """The dates that an entry offers, the surest first."""
    blocks = structure.blocks
    for place in stamps:
        if blocks[place].datetime and (value := parse_date(blocks[place].datetime, language=language)):
            yield Evidence(value, "time", "published")
    for place in stamps:
        label = blocks[place - 1].text if place and blocks[place - 1].kind == "term" else ""
        line = f"{label} {blocks[place].text}".replace("\n", " ")
        for mention in parsing.mentions(line):
            is_beside_link = 2 * blocks[place].link_chars > len(line) - (mention.end - mention.start)
            role = "either" if is_beside_link else cue(line[: mention.start], line[mention.end :])
            if role and role != "modified" and len(mention.readings[0]) == len("2021-04-17"):
                yield Evidence(mention.value(parsing.is_day_first(language)), "byline", "published")
    for title in titles:
        yield from url_evidence(title.anchors[0].href)
