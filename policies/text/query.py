"""A question's terms, and where they occur in links and pages."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import lru_cache
from os.path import commonprefix
from typing import TypeVar
from urllib.parse import unquote

import Stemmer

from policies.text.languages import LANGUAGES, Question, language_of
from policies.text.scripts import MARKS, UNSPACED

__all__ = ["Cache", "Query", "language_of", "query_for", "term_numbers"]

MAX_TERMS = 62  # so that a mask fits a database integer

_WORD = re.compile(
    rf"""\d+(?:\.\d+)+                                      # a version or a decimal
    | (?:[^\W{UNSPACED}]|[{MARKS}])+ (?:\+\+|\#(?!\w))?   # a word, "C++" or "C#"
    | (?<![\w-]) -[A-Za-z] (?![A-Za-z\d])                  # a command's option
    """,
    re.VERBOSE,
)
_HYPHENATED = re.compile(r"\b[^\W\d]+(?:-[^\W\d]+)+")
_RUN = re.compile(f"[{UNSPACED}]+")
_HIRAGANA = "[\u3040-\u309f]+"
_JOINT = re.compile(r"_+|(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{2})(?=[A-Z\d])")
_ACCENT = re.compile("[\u0300-\u036f]")
_CACHED_LINES = 4096
_MAX_CACHED_TOKENS = 40_000
_MAX_CACHED_TOKEN_CHARS = 40
_MIN_COMPOUND_PART_CHARS = 5

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Query:
    """A question as distinct terms: stems, identifiers whole and in parts, and pairs of CJK characters."""

    def __init__(self, question: str, stated_language: str = "") -> None:
        question = unicodedata.normalize("NFKC", question)
        self.language = stated_language or language_of(question)
        language = LANGUAGES[self.language]
        self._stemmer = Stemmer.Stemmer(language.stemmer or "english", 0)
        self._compounds = language.compounds
        self._masks = Cache(self._mask_of_token)
        self.mask_of_line = lru_cache(_CACHED_LINES)(self.mask)  # for short texts that keep coming back

        every_word = _WORD.findall(question)
        words = [word for word in every_word if not _is_stop_word(word, language.stop_words)]
        for compound in _HYPHENATED.findall(question):  # "how-to" is a word, though its parts are not
            if all(_is_stop_word(part, language.stop_words) for part in compound.split("-")):
                words.append(compound.replace("-", ""))
        runs = _content_runs(question, language.stop_words)
        if not words and not runs:  # "The Who"
            words, runs = every_word, _RUN.findall(question)
        in_order = sorted(words + runs, key=question.find)
        self.keywords = tuple(dict.fromkeys(word.lstrip("-") for word in in_order))  # "-x" would exclude x

        forms = [form for word in words for form in _forms(word) if form == word or _telling(form)]
        width = 4 if self.language == "th" else 2  # two Thai letters say far less than two CJK characters
        pairs = [run[i : i + width] for run in runs for i in range(max(1, len(run) - width + 1))]
        self.terms = tuple(dict.fromkeys([*map(self._stem, forms), *pairs]))[:MAX_TERMS]
        self._bits = {term: 1 << i for i, term in enumerate(self.terms)}
        self._pairs = {pair: self._bits[pair] for pair in pairs if pair in self._bits}
        self._spellings = {
            spelling: self._bits.get(self._stem(form), 0) for form in forms for spelling in _spellings(form)
        }
        self.beginnings = _beginnings([self._beginning(form) for form in forms])

    def mask(self, text: str) -> int:
        """Return a number with bit `i` set if `terms[i]` occurs in `text`: prose, code or a URL."""
        found = 0
        masks = self._masks
        for token in text.split():
            found |= masks[token]
        return found

    def hits(self, text: str) -> list[tuple[int, int]]:
        """Return the position and mask of each word that holds a term, in order.

        Searching for how terms begin is many times faster than splitting a page into words.
        """
        found: dict[int, int] = {}
        lowered = _lower(text)
        for beginning in self.beginnings:
            for at in _occurrences(beginning, lowered):
                inside_a_word = at and lowered[at - 1].isalpha() and not text[at].isupper()
                if inside_a_word and not self._compounds:
                    continue
                word = _WORD.match(text, at, at + _MAX_CACHED_TOKEN_CHARS)
                if word and (mask := self._masks[word[0]]):
                    found[at] = mask
        for pair, bit in self._pairs.items():
            for at in _occurrences(pair, text):
                found[at] = found.get(at, 0) | bit
        return sorted(found.items())

    def _stem(self, word: str) -> str:
        stem: str = self._stemmer.stemWord(_lower(word).replace("_", ""))
        return stem if stem.isascii() else _ACCENT.sub("", unicodedata.normalize("NFD", stem))

    def _beginning(self, form: str) -> str:
        """What every inflection of a word starts with: "quer" for "query" and "queries"."""
        word = _lower(form)
        stem = self._stemmer.stemWord(word)
        shared = commonprefix([word, stem])  # noqa: RUF071 (these are not paths)
        if len(shared) < 3:
            return word[:4]
        return shared[:-1] if len(shared) > 3 and shared[-1] in "eiy" else shared

    def _mask_of_token(self, token: str) -> int:
        if "%" in token:
            token = unquote(token)
        words = _WORD.findall(token)
        if words == [token]:
            return self._mask_of_word(token)
        found = sum(bit for pair, bit in self._pairs.items() if pair in token)
        for word in words:
            found |= self._masks[word]
        return found

    def _mask_of_word(self, word: str) -> int:
        lowered = _lower(word)
        found = self._bits.get(self._stem(word), 0)
        for part in _forms(word)[1:]:
            found |= self._bits.get(self._stem(part), 0)
        for spelling, bit in self._spellings.items():
            if lowered.startswith(spelling) and (
                rest := self._bits.get(self._stem(lowered[len(spelling) :]))
            ):
                found |= bit | rest  # two terms run together, as in "altertable"
        if self._compounds:
            stem = self._stem(word)
            for term, bit in self._bits.items():
                if len(term) >= _MIN_COMPOUND_PART_CHARS and term in stem:
                    found |= bit
        return found


def query_for(question: str) -> Query:
    """Return the one shared `Query` for a question, whose memo of words lasts from page to page."""
    return _shared_query(question, question.language if isinstance(question, Question) else "")


@lru_cache(maxsize=64)
def _shared_query(question: str, stated_language: str) -> Query:
    return Query(question, stated_language)


def term_numbers(mask: int) -> list[int]:
    """Return the positions in `Query.terms` of the terms that a mask holds."""
    found = []
    while mask:
        found.append((mask & -mask).bit_length() - 1)
        mask &= mask - 1
    return found


class Cache(dict[_Key, _Value]):
    """A bounded memo whose hits cost one dictionary look-up and no call."""

    def __init__(self, compute: Callable[[_Key], _Value]) -> None:
        self._compute = compute

    def __missing__(self, key: _Key) -> _Value:
        value = self._compute(key)
        if not isinstance(key, str) or len(key) <= _MAX_CACHED_TOKEN_CHARS:
            if len(self) >= _MAX_CACHED_TOKENS:
                self.clear()
            self[key] = value
        return value


def _lower(text: str) -> str:
    """Lower case of the same length: the Turkish İ alone would become two characters."""
    return text.replace("İ", "i").lower()


def _is_stop_word(word: str, stop_words: frozenset[str]) -> bool:
    is_acronym_or_keyword = len(word) > 1 and word.isupper()  # "WHO", or SQL's "HAVING"
    return _lower(word) in stop_words and not is_acronym_or_keyword


def _forms(word: str) -> list[str]:
    """A word, and then its parts if it is an identifier such as `max_age`, `toString` or `utf8`."""
    parts = _JOINT.split(word)
    return [word, *filter(None, parts)] if len(parts) > 1 else [word]


def _spellings(form: str) -> set[str]:
    """How a word may be written at the start of a name that joins two."""
    word = _lower(form)
    return {word, word.removesuffix("s")} - {""}


def _telling(part: str) -> bool:
    return len(part) > 1 and part.lower() not in LANGUAGES["en"].stop_words


def _content_runs(question: str, stop_words: frozenset[str]) -> list[str]:
    """The stretches of unspaced script that lie between its stop words."""
    gaps = "|".join([_HIRAGANA, *sorted(filter(_RUN.fullmatch, stop_words), key=len, reverse=True)])
    return _RUN.findall(re.sub(gaps, " ", question))


def _beginnings(candidates: list[str]) -> list[str]:
    """Those that no other one already finds."""
    distinct = set(candidates)
    return [one for one in distinct if not any(one != other and one.startswith(other) for other in distinct)]


def _occurrences(needle: str, text: str) -> Iterator[int]:
    at = text.find(needle)
    while at >= 0:
        yield at
        at = text.find(needle, at + len(needle))
