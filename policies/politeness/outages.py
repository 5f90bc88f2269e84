"""Telling a page that was rewritten from a notice that stands in for it, without reading the words.

A maintenance, consent or error page may come with status 200 and in any language. What gives it away
is that pages which used to differ now say the same.
"""

import heapq
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote
from zlib import crc32

from policies.text.scripts import UNSPACED

NOTICE_CHARS = 2000  # a longer text is seldom a notice
LASTING_SECONDS = 3 * 86400.0  # a lone page that says the same for this long is taken at its word

_SAMPLED_WORDS = 64
_MIN_SHARED_WORDS = 0.6
_MAX_NOTICES = 32  # distinct texts that a rewrite is compared with
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_ADDRESS = re.compile(r"(?:https?:)?/[!-~]*")


class Rewrite(NamedTuple):
    """What is known of a read that found little of the page's old text."""

    words: Sequence[int]  # see `sample_words`
    old_hash: str
    convincing: bool  # it has a good passage, or the page's title and most of its lines
    looks_usual: bool  # it has the page's old title, or is too long for a notice
    redirects: bool = False


def sample_words(text: str, url: str) -> list[int]:
    """Sample a text's words by their lowest hashes, less what a notice varies: addresses and numbers."""
    words = set(_WORD.findall(_ADDRESS.sub(" ", text.lower()))) - set(_WORD.findall(unquote(url).lower()))
    hashes = (crc32(word.encode()) for word in words if not any(map(str.isdigit, word)))
    return heapq.nsmallest(_SAMPLED_WORDS, hashes)


def redirection(target: str, old_hash: str) -> Rewrite:
    """Describe a redirect as a rewrite that is like any other to the same place, whatever its query."""
    return Rewrite([crc32(target.partition("?")[0].encode())], old_hash, False, False, redirects=True)


def same_text(first: Sequence[int], second: Sequence[int]) -> bool:
    """Tell whether two samples of words are of nearly the same text."""
    either, both = sorted({*first, *second})[:_SAMPLED_WORDS], set(first) & set(second)
    return len(both.intersection(either)) >= _MIN_SHARED_WORDS * len(either)


def notices(rewrites: Mapping[int, Rewrite]) -> set[int]:
    """Return the keys of the rewrites that turned different pages into one text."""
    groups: list[list[int]] = []
    recent: list[list[int]] = []
    for key, rewrite in rewrites.items():
        group = next((each for each in recent if same_text(rewrites[each[0]].words, rewrite.words)), None)
        if group is None:
            groups.append(group := [])
        group.append(key)
        recent = [group, *(each for each in recent if each is not group)][:_MAX_NOTICES]
    return {key for group in groups if len({rewrites[key].old_hash for key in group}) > 1 for key in group}


def is_real(rewrite: Rewrite, *, is_shared: bool, host_works: bool, seconds_seen: float) -> bool:
    """Decide whether to believe a rewrite. `host_works` if the host's other pages read as usual."""
    if rewrite.redirects:  # where pages were merged or moved away, others still work
        return host_works or not is_shared
    is_plausible = rewrite.convincing or (host_works and rewrite.looks_usual)
    return not is_shared and (is_plausible or seconds_seen >= LASTING_SECONDS)
