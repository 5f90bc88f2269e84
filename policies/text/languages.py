"""Which language a text is in, and what each language needs for its words to be matched."""

import re
from collections import Counter, defaultdict
from functools import cache
from itertools import chain
from typing import Any, NamedTuple, Self

from policies.text.scripts import HAN, HANGUL, KANA, THAI
from policies.text.stop_words import STOP_WORDS


class Language(NamedTuple):
    """How the words of one language are matched."""

    stemmer: str | None  # the code by which Snowball knows it
    stop_words: frozenset[str]
    compounds: bool  # it writes several nouns as one word


class Question(str):
    """A question whose language its asker may have stated. It goes wherever a plain question does."""

    language: str

    def __new__(cls, text: str, language: str | None = None) -> Self:
        question = super().__new__(cls, text)
        question.language = code_of(language or "")
        return question


_STEMMED = "en ar ca cs da de el es et eu fa fi fr ga hi hu hy id it lt ne nl no pl pt ro ru sr sv ta tr"
_UNSTEMMED = "af az be bg bn cy gu he hr is ja ka kk km kn ko lv mk ml mr pa sk sl sq sw te th tl uk ur vi zh"
_COMPOUNDING = "af da de et fi hu is nl no sv"
_ALIASES = {"nb": "no", "nn": "no", "bs": "hr", "ms": "id", "iw": "he", "fil": "tl"}

LANGUAGES = {
    code: Language(
        code if code in _STEMMED.split() else None,
        frozenset(STOP_WORDS.get(code, "").split()),
        code in _COMPOUNDING.split(),
    )
    for code in f"{_STEMMED} {_UNSTEMMED}".split()
}

_OWN_SCRIPTS = {
    "el": re.compile("[\u0370-\u03ff]"),
    "he": re.compile("[\u05d0-\u05ea]"),
    "th": re.compile(f"[{THAI}]"),
    "ko": re.compile(f"[{HANGUL}]"),
    "zh": re.compile(f"[{KANA}{HAN}]"),
}
_KANA = re.compile(f"[{KANA}]")
_LATIN = "A-Za-z\u00c0-\u024f\u1e00-\u1eff"
_LATIN_WORD = re.compile(f"[{_LATIN}]+")
_OTHER_LETTER = re.compile(rf"[^\W\d_{_LATIN}]")
_WORD = re.compile(r"[^\W\d_]+(?:[\u0900-\u0963]+[^\W\d_]*)*")
_SAMPLE_CHARS = 400
_MAX_KEYWORDS = 5  # more words than this, and none of them a stop word, are no English
_ODDS_OF_A_STOP_WORD, _MAX_VOTES = 4, 6
_ODDS_OF_DECLARED = 20
_ODDS_OF_ENGLISH = 5  # for a text in plain ASCII, which is often English keywords


def code_of(tag: str) -> str:
    """Return the key in `LANGUAGES` for a tag such as "pt-BR", or an empty string if there is none."""
    code = re.split("[-_]", tag.strip().lower())[0]
    code = _ALIASES.get(code, code)
    return code if code in LANGUAGES else ""


def language_of(text: str, declared: str = "") -> str:
    """Return the code of a text's language. `declared` is what its page says, which themes often get wrong.

    The script or the stop words settle most texts, and bare keywords in ASCII count as English.
    Only the rest load the statistical model, which takes half a second and 100 MB.
    """
    by_script, sample = _by_script(_sample(text))
    if by_script:
        return by_script
    words = _WORD.findall(sample)
    votes, declared = _votes(words), code_of(declared)
    most = max(votes.values(), default=0)
    if declared and most and votes.get(declared) == most:
        return declared
    is_ascii = all(map(str.isascii, words))
    rival = max((count for code, count in votes.items() if code != "en"), default=0)
    is_keywords = is_ascii and not most and not declared and len(words) <= _MAX_KEYWORDS
    if is_keywords or votes["en"] > rival + (not is_ascii) or (is_ascii and votes["en"] == most > 0):
        return "en"
    return _likeliest(sample, votes, declared, is_ascii=is_ascii)


def is_foreign(text: str, code: str) -> bool:
    """Tell whether a text is plainly in another language than this one. It never loads the model."""
    by_script, sample = _by_script(_sample(text))
    if by_script or code in _OWN_SCRIPTS or code == "ja":
        return by_script != code
    votes = _votes(_WORD.findall(sample))
    return max(votes.values(), default=0) > 2 * votes[code] + 1


def _by_script(sample: str) -> tuple[str, str]:
    """Return the language that a sample's script settles, if any, and the sample less any Latin names."""
    # Technical writing in any script is full of Latin names.
    if not sample.isascii() and 2 * len(_OTHER_LETTER.findall(sample)) > len(_LATIN_WORD.findall(sample)):
        sample = _LATIN_WORD.sub("", sample)
        letters, code = max((len(script.findall(sample)), code) for code, script in _OWN_SCRIPTS.items())
        if 2 * letters > len(_OTHER_LETTER.findall(sample)):
            return "ja" if code == "zh" and _KANA.search(sample) else code, sample
    return "", sample


def _votes(words: list[str]) -> Counter[str]:
    """How many of the words are stop words in each language. Names, such as "Las Vegas", are not."""
    opening = [word.lower() for word in words[:1] if not word.isupper()]
    return Counter(chain.from_iterable(filter(None, map(_languages_by_stop_word().get, opening + words[1:]))))


@cache
def _languages_by_stop_word() -> dict[str, list[str]]:
    found = defaultdict(list)
    for code, language in LANGUAGES.items():
        for word in language.stop_words:
            found[word].append(code)
    return dict(found)


def _likeliest(sample: str, votes: Counter[str], declared: str, *, is_ascii: bool) -> str:
    """The language that the model, the stop words and the declaration together support best."""
    chances: Counter[str] = Counter()
    for tag, chance in _model().rank(sample.encode(errors="replace")):
        if code := code_of(tag):
            chances[code] += chance * _ODDS_OF_A_STOP_WORD ** min(votes[code], _MAX_VOTES)
    chances[declared or "en"] *= _ODDS_OF_DECLARED if declared else _ODDS_OF_ENGLISH if is_ascii else 1
    return chances.most_common(1)[0][0]


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _sample(text: str) -> str:
    """A few slices from across a long text, since any one of them may be code or a table."""
    if len(text) <= 4 * _SAMPLE_CHARS:
        return text
    return " ".join(text[start : start + _SAMPLE_CHARS] for start in range(0, len(text), len(text) // 4 + 1))
