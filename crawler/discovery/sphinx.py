"""Sphinx's searchindex.js, which lists the pages that have each word. It is parsed, never run."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import Stemmer

from crawler.discovery.addresses import own_url
from crawler.discovery.leads import Findings
from crawler.discovery.literals import members
from crawler.discovery.matching import Match, rank
from crawler.discovery.payloads import label, without_markup
from policies.errors import Fault, PageError
from policies.languages import LANGUAGES
from policies.lexical import query_for

_OPENING = re.compile(r"Search\.setIndex\(\s*\{")


def read_sphinx(url: str, body: bytes, questions: Sequence[str], *, dirhtml: bool = False) -> Findings:
    matches = sphinx_matches(url, body, questions, dirhtml)
    return Findings([lead for question in questions for lead in rank(question, matches[question])])


def sphinx_matches(url: str, body: bytes, questions: Sequence[str], dirhtml: bool) -> dict[str, list[Match]]:
    text = body.decode(errors="replace")
    if not (opening := _OPENING.search(text, 0, 200)):
        raise PageError(Fault.UNFIT, "not a Sphinx search index")
    index = _Index(questions)
    try:
        for path, key, value in members(text, opening.end()):
            index.take(path, key, value)
        return index.matches(url, dirhtml)
    except (ValueError, TypeError, LookupError, RecursionError):
        raise PageError(Fault.UNFIT, "a damaged Sphinx search index") from None


class _Tally:
    """What the index has said so far about one question."""

    def __init__(self, question: str) -> None:
        self.query = query_for(question)
        self.masks: dict[int, int] = defaultdict(int)
        self.headings: dict[int, dict[str, int]] = defaultdict(dict)
        self.spellings = {term: 1 << i for i, term in enumerate(self.query.terms)}
        for algorithm in {"porter", LANGUAGES[self.query.language].stemmer or "english"}:
            stem = Stemmer.Stemmer(algorithm).stemWord
            for word in self.query.keywords:
                for spelling in (word, word.lower(), stem(word.lower())):
                    self.spellings[spelling] = self.spellings.get(spelling, 0) | self.query.mask(word)


class _Index:
    """Keeps of a passing index only the size of each page and what bears on the questions."""

    def __init__(self, questions: Sequence[str]) -> None:
        self._tallies = {question: _Tally(question) for question in questions}
        self._lists: dict[str, Any] = {}
        self._sizes: Counter[int] = Counter()

    def take(self, path: tuple[str, ...], key: str, value: Any) -> None:
        match path:
            case ("terms" | "titleterms",):
                pages = value if isinstance(value, list) else [value]
                self._sizes.update(pages)
                for tally in self._tallies.values():
                    if mask := tally.spellings.get(key):
                        for page in pages:
                            tally.masks[page] |= mask
            case ("alltitles",):
                for tally in self._tallies.values():
                    if mask := tally.query.mask(key):
                        for page, *_ in value:
                            tally.headings[page][key] = mask
            case ():
                self._lists[key] = value

    def matches(self, url: str, dirhtml: bool) -> dict[str, list[Match]]:
        names = self._lists.get("docnames") or self._lists["filenames"]
        pages = [
            (number, found, label(without_markup(title)))
            for number, (name, title) in enumerate(zip(names, self._lists["titles"], strict=True))
            if (found := own_url(_address(name, dirhtml), url))
        ]
        return {
            question: [
                Match(found, title, self._sizes[n], tally.masks[n], tally.headings[n])
                for n, found, title in pages
            ]
            for question, tally in self._tallies.items()
        }


def _address(name: str, dirhtml: bool) -> str:
    path = "./" + quote(name, safe="/+@,=:()")
    return (path.removesuffix("/index") + "/") if dirhtml else path + ".html"
