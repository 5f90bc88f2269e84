"""Telling a crawler trap, such as a calendar, from a large site.

A duplicate is a page that gave no new passage and whose prose, numbers aside, was read before. A shape
of URLs is given up after a run of duplicates that lead nowhere else. Its URLs are then skipped, unless
a page that is no duplicate links to them.
"""

import re
from hashlib import blake2b

from policies.urls import paths

NO_PROSE = 0  # the gist of a page of links or numbers
_PROSE_LINE_CHARS = 50
_BRIEF_PROSE_CHARS = 2000
_GENERATED_RUN = 16
_NUMBERED_RUN = 1000  # numbered items mostly do end, and as copies they only get budget that is left over
_DATE_WORD = re.compile(rf"{paths.MONTH}|\b\w{{3,6}}day\b", re.I)
_DIGITS = b"0123456789"


def gist(text: str) -> int:
    """Return a hash of a page's prose that ignores numbers, dates and short lines, such as headings."""
    prose = "".join([line for line in text.split("\n") if len(line) >= _PROSE_LINE_CHARS and line[0] != "|"])
    if not prose:
        return NO_PROSE
    if len(prose) <= _BRIEF_PROSE_CHARS:
        prose = _DATE_WORD.sub("", prose)
    digest = blake2b(prose.encode().translate(None, _DIGITS), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def is_endless(path: str, duplicates_in_a_row: int) -> bool:
    """Return whether a run of duplicates is long enough to give up the shape of this path."""
    return duplicates_in_a_row >= (_GENERATED_RUN if paths.looks_generated(path) else _NUMBERED_RUN)
