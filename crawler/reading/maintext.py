"""Choosing the blocks that are a page's main text."""

from collections.abc import Sequence
from itertools import accumulate

from crawler.reading.blocks import Block
from crawler.reading.layout import Region
from crawler.reading.roles import Role


def mark_main_text(blocks: Sequence[Block], regions: Sequence[Region]) -> None:
    """Clear `in_main_text` on every block that is page furniture."""
    prose = [0, *accumulate(len(block.text) - block.link_chars for block in blocks)]
    for start, end, role in regions:
        if role in (Role.FURNITURE, Role.COMMENTS) and prose[end] - prose[start] < 0.6 * prose[-1]:
            for block in blocks[start:end]:
                block.in_main_text = False
