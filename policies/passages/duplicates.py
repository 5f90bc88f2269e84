"""Whether two passages say the same thing, and keys by which to find such pairs in a database."""

import re
from functools import lru_cache
from zlib import crc32

from policies.text.scripts import UNSPACED

BANDS = 4

_SHINGLE_WORDS = 3
_MIN_SHARED = 0.8  # of all the shingles in either passage
_MIN_RESTATED = 0.6  # of the shingles of the passage that restates
_WORD = re.compile(rf"[{UNSPACED}]|[-−]?\d+(?:[.,:]\d+)*|(?:[^\W{UNSPACED}]|['\u0900-\u0963])+|[<>!=]=|[<>]")
_WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
# Numbers, comparisons and negations: one such word can reverse a passage.
_FACT = re.compile(
    r""".*\d.* | [<>!=]=? | true|false|on|off | (?:en|dis)abled? | (?:un|non|dis|in|im)\w{4,}
    | zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|hundred|thousand|[mb]illion
    | (?:twen|thir|for|fif|six|seven|eigh|nine)ty | [一二三四五六七八九十百千万]
    | .*n't | no|not|never|none|nor|neither|without|cannot|unless|except
    | nicht|kein\w*|nie|ohne | ne|pas|jamais|sans|aucune?|non | nunca|sin|não|sem|senza|niet|geen|inte|không
    | не|нет|ни|без | δεν | değil | لا|لم|لن|ليس | नहीं | [不没沒无無非未ぬずなん않안못없ไ]""",
    re.VERBOSE,
)


def bands(text: str) -> tuple[int, ...]:
    """Return four 63-bit keys. Near-duplicates very likely share one, in the same place, in any process.

    Each is a MinHash of two values. One hash function serves all eight, by dividing the shingles among them.
    """
    spaced = text if text.isascii() else " ".join(_words(text))
    words = spaced.encode().lower().translate(_WORD_BYTES).split()
    shingles = map(b" ".join, zip(*(words[i:] for i in range(_SHINGLE_WORDS)), strict=False))
    least = {value % (2 * BANDS): value for value in sorted(map(crc32, shingles), reverse=True)}
    whole = crc32(b" ".join(words))  # stands in where a short text has no shingle
    return tuple(least.get(band, whole) >> 1 << 32 | least.get(band + BANDS, whole) for band in range(BANDS))


def alike(a: str, b: str) -> bool:
    """Whether they differ only slightly, and in no number or negation."""
    first, second = _words(a), _words(b)
    if first == second:
        return True
    if _facts(first) != _facts(second):
        return False
    one, other = _shingles(first), _shingles(second)
    return bool(one) and len(one & other) >= _MIN_SHARED * len(one | other)


def restates(text: str, other: str) -> bool:
    """Whether most of a text is in the other, and it adds no number or negation."""
    (shingles, facts), (known_shingles, known_facts) = _content(text), _content(other)
    is_mostly_known = len(shingles & known_shingles) >= _MIN_RESTATED * len(shingles) > 0
    return text == other or (is_mostly_known and facts <= known_facts)


@lru_cache(maxsize=256)
def _content(text: str) -> tuple[set[tuple[str, ...]], set[str]]:
    words = _words(text)
    return _shingles(words), set(_facts(words))


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold().replace("’", "'"))


def _facts(words: list[str]) -> list[str]:
    return list(filter(_FACT.fullmatch, words))


def _shingles(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(*(words[i:] for i in range(_SHINGLE_WORDS)), strict=False))
