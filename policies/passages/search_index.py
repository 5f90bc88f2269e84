"""What is indexed of a saved passage, and what a question looks for in the index."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from policies.passages.scores import log_odds, probability
from policies.text.query import query_for
from policies.text.scripts import MARKS, UNSPACED, split_sentences

CANDIDATES = 24  # that are scored for each part of a question
MIN_SHOWN = 0.1  # the score below which a passage is not even the nearest thing to an answer

_FUSION_OFFSET = 10
COSINE_WEIGHT = 10.0  # in log-odds; chosen with `python -m bench.ask fit`
_CONTEXT_CHARS = 80
_WINDOW_CHARS = 600  # one vector says little of the details of a longer text
_MAX_WORD_CHARS = 40
_MAX_WORDS = 16_000  # PostgreSQL limits the size of an entry
_WORD = re.compile(rf"([{UNSPACED}]+)|(?:[^\W_{UNSPACED}]|[{MARKS}])+")
_CAMEL_PART = re.compile(r"(?<=[a-z])[A-Z][a-z]+")
_ACCENT = re.compile("[\u0300-\u036f]")


def words(text: str) -> list[str]:
    """Split a text into folded words, the parts of camelCase names, and pairs of unspaced characters."""
    text = " ".join([text, *_CAMEL_PART.findall(text)])
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    found: list[str] = []
    for word in _WORD.finditer(text.lower()):
        found += [*map("".join, pairwise(word[1])), word[1][-1]] if word[1] else [word[0][:_MAX_WORD_CHARS]]
    return found[:_MAX_WORDS]


def prefixes(question: str) -> list[str]:
    """List how the words that a question looks for begin, whatever their inflection."""
    query = query_for(question)
    pairs = [term for term in query.terms if re.match(f"[{UNSPACED}]", term)]
    found = [
        word for each in [*query.beginnings, *pairs] for word in words(each) if len(word) > 1 or word == each
    ]
    return sorted(set(found))


def windows(title: str, heading: str, text: str) -> list[str]:
    """Cut a passage into the texts to embed: about equal, whole sentences, and each under its title."""
    count = math.ceil(len(text) / _WINDOW_CHARS) or 1
    pieces, done = [""] * count, 0
    for sentence in split_sentences(text):
        pieces[(done + len(sentence) // 2) * count // len(text)] += sentence
        done += len(sentence)
    context = " - ".join(name[:_CONTEXT_CHARS] for name in dict.fromkeys([title, heading]) if name)
    return [f"{context}: {piece.strip()}" for piece in pieces if piece] or [context]


def votes(*rankings: Sequence[int]) -> dict[int, float]:
    """Join rankings by reciprocal rank fusion: a first place is worth 1, and a later one less."""
    found: dict[int, float] = defaultdict(float)
    for ranking in rankings:
        for place, key in enumerate(ranking):
            found[key] += _FUSION_OFFSET / (_FUSION_OFFSET + place)
    return found


def blended(scores: Sequence[float], bonuses: Sequence[float | None]) -> list[float]:
    """Reorder scores by the index's own evidence, in log-odds. The best is as high as it was before.

    The picker scores a passage by its best few sentences, and the index has seen the whole of it.
    """
    least = min((each for each in bonuses if each is not None), default=0.0)
    odds = [
        log_odds(score) + (least if bonus is None else bonus)
        for score, bonus in zip(scores, bonuses, strict=True)
    ]
    shift = log_odds(max(scores)) - max(odds)
    return [probability(each + shift) for each in odds]
