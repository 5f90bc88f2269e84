"""A page's main text, with what is known about its parts: which are doubtful, and which are entries."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from crawler.extract.html import boilerplate
from crawler.extract.html.blocks import Block, written
from crawler.extract.html.entries import BlockEntry, entries_in
from crawler.extract.html.landmarks import Landmarks
from crawler.extract.html.layout import Layout
from crawler.extract.html.structure import Indices, Structure
from crawler.page import Doubt, Entry

_MAX_TEASER_BLOCKS = 8
_MAX_LABEL_CHARS = 40  # a teaser's excerpt is longer than its date or its byline


class MainText(NamedTuple):
    """The text as light Markdown, and spans of it."""

    text: str
    doubtful: Sequence[Doubt] = ()
    entries: Sequence[Entry] = ()


def main_text(layout: Layout, title: str, language: str, *, is_manual: bool) -> MainText:
    """Choose and write the main text. Each block learns whether it is in it, and where on the page it is."""
    blocks = layout.blocks
    if not blocks:
        return MainText("")
    structure = Structure(blocks, layout.regions)
    landmarks = Landmarks(structure)
    priors = boilerplate.priors(structure, landmarks, title, is_manual=is_manual)
    priors *= [block.in_main_text for block in blocks]
    kept = priors > 0
    for block, is_kept, region in zip(blocks, kept.tolist(), landmarks.regions(kept), strict=True):
        block.in_main_text, block.region = is_kept, region
    entries = [] if is_manual else entries_in(structure, kept, language)
    for entry in entries:
        _describe_teaser(blocks[entry.start : entry.end])

    places = np.flatnonzero(kept & (structure.chars > 0))
    parts = list(written([blocks[place] for place in places.tolist()]))
    ends = np.cumsum([len(gap) + len(text) for gap, text in parts], dtype=int)
    spans = list(zip((ends - [len(text) for _, text in parts]).tolist(), ends.tolist(), strict=True))
    return MainText(
        "".join([gap + text for gap, text in parts]),
        _doubts(spans, priors[places].tolist()),
        _entries(spans, places, entries),
    )


def _doubts(spans: list[tuple[int, int]], priors: list[float]) -> list[Doubt]:
    runs = ((prior, list(run)) for prior, run in groupby(range(len(spans)), priors.__getitem__) if prior < 1)
    return [Doubt(spans[run[0]][0], spans[run[-1]][1], prior) for prior, run in runs]


def _entries(spans: list[tuple[int, int]], places: Indices, entries: list[BlockEntry]) -> list[Entry]:
    """The entries that keep some text, as spans of it. `places` are those of the blocks in the text."""
    bounds = places.searchsorted([entry[:2] for entry in entries]).tolist() if entries else []
    return [
        Entry(spans[first][0], spans[last - 1][1], entry.published)
        for entry, (first, last) in zip(entries, bounds, strict=True)
        if first < last
    ]


def _describe_teaser(teaser: Sequence[Block]) -> None:
    """Let a teaser's title and excerpt describe its links that have no words around them, as "Read more"."""
    title = next((block for block in teaser if block.kind == "heading"), None)
    if title is None or len(teaser) > _MAX_TEASER_BLOCKS:
        return
    excerpt = next((block for block in teaser if len(block.text) - block.link_chars > _MAX_LABEL_CHARS), None)
    whole = Block("paragraph", f"{title.text} {excerpt.text}" if excerpt else title.text)
    targets = {anchor.href for anchor in title.anchors}
    for block in teaser:
        if block is title:
            block.description = excerpt or block.description
        elif block.anchors and (not targets or any(anchor.href in targets for anchor in block.anchors)):
            block.description = whole
