"""What is known of each chunk of a page, as named numbers that `weights` turns into log-odds."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from policies.answers.names import names_in
from policies.passages.outline import Outline
from policies.text.languages import is_foreign
from policies.text.query import Query, query_for

Array = NDArray[np.floating[Any]]
Features = dict[str, Array | float]  # a plain number holds for every chunk

_SMALL_PAGE_CHUNKS = 6
_BRIEF_BYTES = 150
_FULL_MATCH = 0.5  # between tokens in context. A closer one says no more, and would hide those that lack
_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalpha())
_FULL_STOP = re.compile(r"[.:!।](?:\s|$)|[。！：]")

# Outside these languages, any two texts of one language look alike to the default embedder.
_EMBEDDERS_LANGUAGES = frozenset({"de", "en", "es", "fr", "it", "ja", "ko", "nl", "pt"})


class Matches(NamedTuple):
    """How well some texts match each term of a question. A term is a word or a model's token."""

    strengths: Array  # from 0 to 1, with a row for each text and a column for each term
    rarities: Array  # how much each term says, going by the language alone


def word_matches(query: Query, texts: Sequence[str]) -> Matches:
    """Return which of the question's stems each text holds."""
    masks = np.zeros(len(texts), np.int64)
    if hits := query.hits("\n".join(texts)):
        offsets, bits = np.array(hits).T
        ends = np.cumsum([len(text) + 1 for text in texts])
        np.bitwise_or.at(masks, np.searchsorted(ends, offsets, "right"), bits)
    strengths = (masks[:, None] >> np.arange(len(query.terms)) & 1).astype(np.float32)
    # With no corpus at hand, a long word stands for a rare one.
    return Matches(strengths, np.array([min(len(term), 9) ** 0.7 for term in query.terms]))


def texts_to_match(outline: Outline) -> list[str]:
    """Return the texts whose `Matches` a `Coverage` needs: the chunks, their distinct labels, the title."""
    return [*outline.bodies, *dict.fromkeys(outline.labels), outline.title]


class Coverage:
    """How much of a question each chunk of a page covers, alone and with the text around it."""

    def __init__(self, question: str, outline: Outline, matches: Matches) -> None:
        self._question, self._outline = question, outline
        numbers: dict[str, int] = {}
        self._label = np.array([numbers.setdefault(label, len(numbers)) for label in outline.labels])
        self._own = matches.strengths[: len(outline.chunks)]
        self._labels, self._title = matches.strengths[len(outline.chunks) : -1], matches.strengths[-1]
        self._information = float(matches.rarities.sum())
        self._by_language = _shares(matches.rarities)
        # A term that is all over the page does not tell one chunk from another.
        on_page = np.log1p((len(self._own) + 3) / (0.5 + (self._own**2).sum(axis=0)))
        self._by_page = _shares(on_page * np.sqrt(matches.rarities))

    def features(self) -> Features:
        """Return the features that cost little, for every chunk."""
        own, by_page, by_language = self._own, self._by_page, self._by_language
        labelled = np.maximum(own, np.maximum(self._labels, self._title)[self._label])
        led_up_to = np.maximum(labelled, self._shifted(1))  # an answer tends to follow the words that find it
        nearby = np.maximum(led_up_to, self._shifted(-1))
        length = max(len(own), _SMALL_PAGE_CHUNKS)
        return {
            "chunk": _weighed(own, by_page),
            "chunk_and_headings": _weighed(labelled, by_page),
            "chunk_and_previous": _weighed(led_up_to, by_page),
            "neighbourhood": _weighed(nearby, by_language),
            "title": float(self._title @ by_language),
            "page": float(own.sum(axis=0) @ by_language) / length,
            "page_length": math.log(length),  # the best of many is partly luck
            "question_length": math.log1p(self._information),  # and so is a match for a few words
        }

    def late_features(self, cosines: Array, strengths: Array, in_context: Array) -> Features:
        """Return the features of the chunks that the embedder has read token by token (late interaction).

        `strengths` are as in `Matches`, for each chunk with its context; `in_context`, for the context alone.
        """
        return self.cosine_features(cosines) | {
            "tokens": _weighed(np.minimum(strengths, _FULL_MATCH), self._by_page),
            "tokens_in_context": _weighed(np.minimum(in_context, _FULL_MATCH), self._by_page),
        }

    def cosine_features(self, cosines: Array) -> Features:
        """Return the features of the chunks that have these cosines with the question."""
        language = query_for(self._question).language
        is_little_known = language not in _EMBEDDERS_LANGUAGES and not self._is_foreign
        return {"cosine": cosines, "little_known_language": float(is_little_known)}

    def language_features(self) -> Features:
        """Return whether the page is in another language than the question, which weakens every match."""
        return {"foreign": float(self._is_foreign)}

    def flaws(self, indices: Sequence[int]) -> Features:
        """Return the features that can only count against these chunks, and that cost more to find."""
        outline = self._outline
        bodies = [outline.bodies[index] for index in indices]
        encoded = [body.encode(errors="replace") for body in bodies]
        shortness = np.array([max(0.0, 1 - len(it) / _BRIEF_BYTES) for it in encoded])
        names, page = names_in(self._question), f"{outline.title} {outline.text}"
        return {
            "names_absent": sum(not name.is_in(page) for name in names) / max(len(names), 1),
            "link_list": np.array([outline.link_share(index) for index in indices]),
            "symbols": np.array([1 - len(it.translate(None, _NOT_LETTERS)) / len(it) for it in encoded]),
            "no_sentence": np.array([not _FULL_STOP.search(body) for body in bodies], float),
            "questions": np.array([_share_of_questions(body) for body in bodies]),
            # A line such as "Last modified on 3 May" matches only through the title and headings above it.
            "brief": shortness * np.maximum(0, 1 - 2 * _weighed(self._own[list(indices)], self._by_language)),
        }

    @cached_property
    def _is_foreign(self) -> bool:
        return is_foreign(self._outline.text, query_for(self._question).language)

    def _shifted(self, step: int) -> Array:
        """Return, for each chunk, the matches of the one `step` places earlier under the same headings."""
        later, earlier = (slice(1, None), slice(-1))[::step]
        shifted = np.zeros_like(self._own)
        shifted[later] = self._own[earlier] * (self._label[later] == self._label[earlier])[:, None]
        return shifted


def _share_of_questions(text: str) -> float:
    """Return the share of a text's sentences that ask. A post that asks the same is no answer."""
    asking = text.count("?") + text.count("？")
    return asking and asking / (asking + len(_FULL_STOP.findall(text)))


def _shares(weights: Array) -> Array:
    return (weights / (weights.sum() or 1)).astype(np.float32)


def _weighed(strengths: Array, weights: Array) -> Array:
    found: Array = np.einsum("ij,j->i", strengths, weights)  # `@` would wake BLAS's threads, which spin
    return found
