"""The names in a question. No paraphrase replaces a name, so text that lacks one is about something else."""

import re
from dataclasses import dataclass
from functools import lru_cache

from policies.text.query import query_for
from policies.text.scripts import UNSPACED

_LETTER = rf"[^\W_{UNSPACED}]"
_WORD = re.compile(rf"(?<![\w-])--{_LETTER}[\w-]*|\d+(?:\.\d+)+|_*{_LETTER}+(?:_+{_LETTER}+)*(?:\+\+|\#)?")
_VERSION = re.compile(r"\d+(?:\.\d+)+")
_IDENTIFIER = re.compile(r"--.*|.*_.*|.+[A-Z].*|[^\W\d]+\d.*|.*[+#]")  # --depth, max_age, MongoDB, WAL, utf8
_JOINT = re.compile(r"[-_]+|(?<=[a-z])(?=[A-Z])")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SENTENCE_START = re.compile(r"(?:^|[.?!:。？！]\s)[\s¿¡\"“'(]*$")
_NOUNS_ARE_CAPITALISED = frozenset({"de", "lb"})
_SHORT_CHARS = 4  # a name this short must stand as a word: "QUIC" is not in "quick"


@dataclass(frozen=True, slots=True)
class Name:
    """A proper name, identifier or version, of one word or several in a row."""

    text: str
    is_translatable: bool  # other languages may spell it differently, as they do "Apollo" or "Germany"
    _words: tuple[re.Pattern[str], ...]

    def is_in(self, text: str) -> bool:
        """Whether each of its words is in the text, in any case and with any ending."""
        lowered = text.lower()
        return all(word.search(lowered) for word in self._words)


@lru_cache(maxsize=256)
def names_in(question: str) -> tuple[Name, ...]:
    """Return the names of a question, in order, going by capitals, digits and script."""
    words = list(_WORD.finditer(question))
    long_words = [word[0] for word in words[1:] if len(word[0]) > 3 and word[0].isalpha()]
    is_title_case = len(long_words) > 2 and all(word[0].isupper() for word in long_words)
    capitals_tell = not is_title_case and query_for(question).language not in _NOUNS_ARE_CAPITALISED
    is_in_another_script = len(_UNSPACED.findall(question)) > len(words)

    runs: list[list[re.Match[str]]] = []
    for word in words:
        follows = bool(runs) and question[runs[-1][-1].end() : word.start()] in (" ", ".", "-")
        if _VERSION.fullmatch(word[0]):
            is_name = follows
        elif len(word[0]) < 2 or word[0].isdigit() or question.isupper():
            is_name = False
        else:
            is_capitalised = word[0][0].isupper() and not _SENTENCE_START.search(question, 0, word.start())
            is_name = is_in_another_script or _is_identifier(word[0]) or (capitals_tell and is_capitalised)
        if is_name:
            runs.append([*runs.pop(), word] if follows else [word])
    names = (
        Name(
            question[run[0].start() : run[-1].end()],
            not is_in_another_script and not all(_is_identifier(word[0]) for word in run),
            tuple(_pattern(word[0]) for word in run),
        )
        for run in runs
    )
    return tuple({name.text: name for name in names}.values())


def names_around(question: str, passage: str, page: str) -> list[str]:
    """Return the question's names that a passage leaves unsaid, but that the rest of its page supplies."""
    return [name.text for name in names_in(question) if not name.is_in(passage) and name.is_in(page)]


def _is_identifier(word: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(word))


def _pattern(word: str) -> re.Pattern[str]:
    """Return a pattern for a word in lower case. It starts with a literal, which is quick to search for."""
    if _VERSION.fullmatch(word):
        return re.compile(rf"{re.escape(word)}(?<![\d.]{re.escape(word)})(?!\d)")
    stem = word[:-1] if len(word) > _SHORT_CHARS + 1 and word[-1].islower() else word
    if len(stem) <= _SHORT_CHARS + 1 and re.fullmatch(r"[A-Z]{2,}s", stem):  # "URLs"
        stem = stem[:-1]
    pieces = [re.escape(piece.lower()) for piece in _JOINT.split(stem) if piece]
    if len(word) <= _SHORT_CHARS and len(pieces) == 1:
        return re.compile(rf"{pieces[0]}(?<![a-z]{pieces[0]})s?(?![a-z])")
    return re.compile(r"[\W_]{0,2}".join(pieces))
