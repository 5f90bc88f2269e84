"""Telling an endless pattern of URLs, such as a calendar, from a large site.

A husk is a page that gave no new passage and whose prose, numbers aside, we have read before. A
pattern of URLs starves after a run of husks that lead nowhere else. Its URLs are then skipped,
unless a page that is no husk links to them.
"""

from hashlib import blake2b

STARVING_RUN = 16
NO_PROSE = 0  # the gist of a page of links or numbers
_PROSE_LINE_CHARS = 50
_DIGITS = b"0123456789"


def gist(text: str) -> int:
    """A hash of a page's prose that ignores numbers and short lines, such as headings and cells."""
    prose = "".join([line for line in text.split("\n") if len(line) >= _PROSE_LINE_CHARS and line[0] != "|"])
    if not prose:
        return NO_PROSE
    digest = blake2b(prose.encode().translate(None, _DIGITS), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def starved(husks_in_a_row: int) -> bool:
    return husks_in_a_row >= STARVING_RUN
