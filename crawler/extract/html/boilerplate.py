"""Choosing the blocks that are a page's main text.

Every page loses its boilerplate. An article is then cut down to the one region that holds its prose.
A manual or an index is not: there, short lines and lists of links are the content.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate

from crawler.extract.html.blocks import Block
from crawler.extract.html.layout import Region
from crawler.extract.html.roles import Role

_LABEL_CHARS = 20  # what a block has beyond this, outside links, counts as prose
_MIN_ARTICLE_CHARS = 300
_MAX_FOOTER_CHARS = 800
_MIN_LEAD_CHARS = 80
_MAX_TEASER_BLOCKS = 8
_MAX_TEASER_CHARS = 400
_LINK_LIST_SHARE = 0.8
# Shares of the page's prose.
_WRAPPER_SHARE = 0.4  # a "sidebar" that holds more is misnamed
_THREAD_SHARE = 0.9  # comments that hold more are what the page is for
_BODY_SHARE = 0.5  # enough for a region that is named as the body
_CORE_SHARE = 0.75  # enough for any region
_INDEX_SHARE = 0.1  # of its characters: a page with less prose is an index


def mark_main_text(blocks: Sequence[Block], regions: Sequence[Region], *, is_manual: bool) -> None:
    """Clear `in_main_text` on every block that is not part of the page's own text."""
    _drop_named(blocks, regions, Role.COMMENTS, _THREAD_SHARE)
    _drop_named(blocks, regions, Role.BOILERPLATE, _WRAPPER_SHARE)
    _keep_declared_main(blocks, regions)
    kept = [block for block in blocks if block.in_main_text and block.text]
    if not kept:
        _mark(blocks, True)
    elif is_manual:
        _drop_banner(blocks)
        _drop_leading_menus(kept)
    else:
        _trim_article(blocks, regions)
        if sum(map(_prose, kept)) < _INDEX_SHARE * sum(len(block.text) for block in kept):
            _mark(kept, True)


def _trim_article(blocks: Sequence[Block], regions: Sequence[Region]) -> None:
    title = _title(blocks)
    opening = [] if title is None else _opening(blocks[title : title + 8])
    _drop_named(blocks, regions, Role.ASIDE, _WRAPPER_SHARE)
    _drop_teasers(blocks, regions)
    if core := _core(blocks, regions):
        _keep_only(blocks, core.start if title is None else min(title, core.start), core.end)
    _mark((block for block in blocks if block.kind != "row" and _is_links(block)), False)
    _mark(opening, True)
    _drop_emptied_headings(blocks)


def _prose(block: Block) -> int:
    chars = len(block.text) - block.link_chars - _LABEL_CHARS
    return chars if chars > 0 and block.in_main_text else 0


def _prose_before(blocks: Iterable[Block]) -> list[int]:
    """For each place between blocks, how much of the prose still kept comes before it."""
    return list(accumulate([_prose(block) if block.in_main_text else 0 for block in blocks], initial=0))


def _held(running_total: Sequence[int], region: Region) -> int:
    return running_total[region.end] - running_total[region.start]


def _is_links(block: Block) -> bool:
    return block.link_chars > _LINK_LIST_SHARE * len(block.text)


def _mark(blocks: Iterable[Block], in_main_text: bool) -> None:
    for block in blocks:
        block.in_main_text = in_main_text


def _keep_only(blocks: Sequence[Block], start: int, end: int) -> None:
    _mark(blocks[:start], False)
    _mark(blocks[end:], False)


def _drop_named(blocks: Sequence[Block], regions: Sequence[Region], role: Role, share: float) -> None:
    """Drop the regions of a role, except any that wraps the page's text under a misleading name."""
    named = [region for region in regions if region.role is role]
    if not named:
        return
    prose = _prose_before(blocks)
    bodies = [region for region in regions if region.role in (Role.MAIN, Role.CONTENT)]
    body = max(bodies, key=lambda region: _held(prose, region), default=None)
    if body and _held(prose, body) <= share / 2 * prose[-1]:
        body = None
    # On a page of links, a few lines of footer may be most of the prose.
    least = min(share / 2 * sum([len(block.text) for block in blocks]), _MAX_FOOTER_CHARS)
    most = max(share * prose[-1], least, _MIN_ARTICLE_CHARS)
    wrappers = [
        region
        for region in named
        if _held(prose, region) > most or (body and region.start <= body.start and body.end <= region.end)
    ]
    if role is Role.COMMENTS and not body and _held_by_all(prose, named) > most:
        return  # a thread, whose posts are each named a comment
    for start, end, _ in set(named).difference(wrappers):
        _mark(blocks[start:end], False)


def _held_by_all(running_total: Sequence[int], regions: Sequence[Region]) -> int:
    """What some regions hold between them, counting nested ones once."""
    total, limit = 0, len(running_total)
    for region in reversed(regions):
        if region.end <= limit:
            total, limit = total + _held(running_total, region), region.start
    return total


def _keep_declared_main(blocks: Sequence[Block], regions: Sequence[Region]) -> None:
    declared = [region for region in regions if region.role is Role.MAIN]
    if declared:
        prose = _prose_before(blocks)
        for region in declared:
            if _held(prose, region) >= _BODY_SHARE * prose[-1]:
                _keep_only(blocks, region.start, region.end)
                return


def _drop_banner(blocks: Sequence[Block]) -> None:
    """A few words above a page's first menu are the site's name or motto."""
    menu = next((place for place, block in enumerate(blocks) if block.text and not block.in_main_text), 0)
    above, below = blocks[:menu], blocks[menu : menu + 500]
    is_motto = all(block.kind == "paragraph" for block in above)
    if is_motto and sum(len(block.text) for block in above) < _MIN_LEAD_CHARS < sum(map(_prose, below)):
        _mark(above, False)


def _drop_leading_menus(kept: Sequence[Block]) -> None:
    """Links that come before a manual's first heading, with no prose among them, lead round the site."""
    first = next((place for place, block in enumerate(kept) if block.kind == "heading"), 0)
    above = kept[:first]
    if above and sum(map(_prose, above)) < _MIN_LEAD_CHARS < sum(map(_prose, kept[first : first + 500])):
        _mark(filter(_is_links, above), False)


def _title(blocks: Sequence[Block]) -> int | None:
    """The place of the longest top-level heading in the first half of the prose."""
    prose = _prose_before(blocks)
    places = (
        place
        for place, block in enumerate(blocks)
        if block.prefix == "# " and block.in_main_text and 2 * prose[place] <= prose[-1]
    )
    return max(places, key=lambda place: len(blocks[place].text), default=None)


def _opening(blocks: Sequence[Block]) -> list[Block]:
    """A title and the lead below it, which sites often name as if they were a teaser."""
    return [blocks[0], *[block for block in blocks[1:] if _prose(block) > _MIN_LEAD_CHARS][:1]]


def _drop_teasers(blocks: Sequence[Block], regions: Sequence[Region]) -> None:
    """A short region whose heading links to another page is about that page."""
    prose = _prose_before(blocks)
    headings = list(accumulate(map(_heads_teaser, blocks), initial=0))
    most = min(_MAX_TEASER_CHARS, _WRAPPER_SHARE * prose[-1])
    for region in regions:
        is_short = region.end - region.start <= _MAX_TEASER_BLOCKS
        if is_short and _held(headings, region) and _held(prose, region) < most:
            _mark(blocks[region.start : region.end], False)


def _heads_teaser(block: Block) -> bool:
    is_subheading = block.kind == "heading" and block.prefix != "# "
    return is_subheading and _is_links(block) and any("#" not in anchor.href for anchor in block.anchors)


def _core(blocks: Sequence[Block], regions: Sequence[Region]) -> Region | None:
    """The smallest region that holds most of the prose, and is more than one section of it."""
    prose = _prose_before(blocks)
    for region in regions:
        least = (_BODY_SHARE if region.role is Role.CONTENT else _CORE_SHARE) * prose[-1]
        is_large = _held(prose, region) >= max(least, _MIN_ARTICLE_CHARS) and region.end > region.start + 1
        if is_large and not _has_next_section(blocks, region):
            return region
    return None


def _has_next_section(blocks: Sequence[Block], region: Region) -> bool:
    first, after = blocks[region.start], blocks[region.end : region.end + 2]
    return first.kind == "heading" and any(map(_prose, after)) and after[0].prefix == first.prefix


def _drop_emptied_headings(blocks: Sequence[Block]) -> None:
    """Drop a heading such as "Related articles" once all that stood under it is gone."""
    next_level: int | None = 0  # of the next kept block; None if it is no heading
    lost_text = False
    for block in reversed(blocks):
        if not block.text:
            continue
        if not block.in_main_text:
            lost_text = True
            continue
        level = len(block.prefix) if block.kind == "heading" and len(block.text) < _MIN_LEAD_CHARS else None
        if lost_text and level and next_level is not None and level >= next_level and block.prefix != "# ":
            block.in_main_text = False
        else:
            next_level, lost_text = level, False
