"""Sphinx's searchindex.js, which lists the pages that have each word. It is parsed, never run."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import quote

import Stemmer

from crawler.discovery.base import own_url
from crawler.discovery.payloads import label, without_markup
from crawler.discovery.site_search.base import (
    FULL_TEXT_PRIORITY,
    IndexReply,
    IndexRequest,
    IndexResult,
    Source,
)
from crawler.discovery.site_search.index_ranking import Entry, rank
from crawler.page import HeadLink, Page
from policies.errors import Fault, PageError
from policies.text.languages import LANGUAGES
from policies.text.query import Query, query_for
from policies.text.scripts import UNSPACED

_DIRHTML = "sphinx-dirhtml"  # a build that has `name/` where others have `name.html`

KINDS, SOURCE = ["sphinx", _DIRHTML], Source.FULL_TEXT
MAX_PAGES = 100_000

_SCRIPTS = ("/_static/documentation_options.js", "/_static/doctools.js")
_OPENING = re.compile(r"Search\.setIndex\(\s*\{")
_OPENING_WITHIN_CHARS = 1000
_UNSPACED = re.compile(f"[{UNSPACED}]")
_BEGINNING_CHARS = 4
_COUNTED_AT_ONCE = 10_000
_MAX_DEPTH = 8
_KEY = re.compile(r'\s*(?:,\s*)?(?:"([^"\\]*(?:\\.[^"\\]*)*)"|([\w$]+))\s*:\s*(\{)?|\s*\}')


def detect(page: Page, questions: Sequence[str]) -> Iterator[IndexRequest]:
    root, kind = _build(page.head_links)
    if root.count("/") > 1:
        yield IndexRequest(root + "/searchindex.js", kind, FULL_TEXT_PRIORITY)


def read(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    text = reply.body.decode(errors="replace")
    if not (opening := _OPENING.search(text, 0, _OPENING_WITHIN_CHARS)):
        raise PageError(Fault.UNFIT, "not a Sphinx search index")
    matches = {question: _Matches(query_for(question)) for question in questions}
    index = _Index(list(matches.values()))
    try:
        for path, key, value in members(text, opening.end()):
            index.take(path, key, value)
        pages = index.pages(reply.url, dirhtml=reply.kind == _DIRHTML)
    except (ValueError, TypeError, LookupError, RecursionError):  # some value has the wrong shape
        raise PageError(Fault.UNFIT, "a damaged Sphinx search index") from None
    return IndexResult([hit for it, found in matches.items() for hit in rank(it, [*map(found.entry, pages)])])


def _build(head_links: Sequence[HeadLink]) -> tuple[str, str]:
    """Return the root and kind of a Sphinx build. Links come first, since Jina Reader reports no scripts."""
    for rel, url, *_ in head_links:
        if rel in ("index", "search"):
            root, _, name = url.removesuffix("/").removesuffix(".html").rpartition("/")
            if name == "genindex" or (
                name == "search" and any(f"{root}/_static/" in it.url for it in head_links)
            ):
                return root, _DIRHTML if url.endswith("/") else "sphinx"
    scripts = (url.partition("?")[0] for rel, url, *_ in head_links if rel == "script")
    return next((url for url in scripts if url.endswith(_SCRIPTS)), "").rpartition("/_static/")[0], "sphinx"


class _Page(NamedTuple):
    number: int
    name: str
    url: str
    title: str
    size: int


class _Matches:
    """What the index has said so far about one question, by page number."""

    def __init__(self, query: Query) -> None:
        self._query = query
        self._spellings = _spellings(query)
        self._unspaced = any(map(_UNSPACED.search, query.terms))
        self._keywords = {word.lower() for word in query.keywords}
        beginnings = {re.escape(spelling[:_BEGINNING_CHARS]) for spelling in self._spellings}
        self._may_match = re.compile("|".join(beginnings)).search  # much quicker than a mask of new words
        self._masks: dict[int, int] = defaultdict(int)
        self._headings: dict[int, dict[str, int]] = defaultdict(dict)
        self._names: dict[int, dict[str, int]] = defaultdict(dict)

    def take_word(self, word: str, pages: list[int]) -> None:
        is_run = self._unspaced and not word.isascii()  # Sphinx cuts such text into other pieces than we do
        if mask := self._query.mask(word) if is_run else self._spellings.get(word):
            for page in pages:
                self._masks[page] |= mask

    def take_phrase(self, phrase: str, places: list[list[Any]], *, is_heading: bool) -> None:
        if self._may_match(phrase.lower()) and (mask := self._query.mask(phrase)):
            for page, *_ in places:
                (self._headings if is_heading else self._names)[page][phrase] = mask

    def take_object(self, prefix: str, name: str, page: int) -> None:
        if name.lower() in self._keywords:
            self._names[page][f"{prefix}.{name}" if prefix else name] = self._query.mask(name)

    def entry(self, page: _Page) -> Entry:
        masks = self._masks[page.number], self._query.mask(page.name)
        return Entry(
            page.url, page.title, page.size, *masks, self._headings[page.number], self._names[page.number]
        )


class _Index:
    """Keeps of a passing index only its pages and their sizes: all its postings would fill the memory."""

    def __init__(self, matches: list[_Matches]) -> None:
        self._matches = matches
        self._lists: dict[str, Any] = {}
        self._sizes: Counter[int] = Counter()
        self._uncounted: list[int] = []

    def take(self, path: tuple[str, ...], key: str, value: Any) -> None:
        match path:
            case ("terms" | "titleterms",):
                self._take_word(key, value if isinstance(value, list) else [value])
            case ("alltitles" | "indexentries" as section,):
                for found in self._matches:
                    found.take_phrase(key, value, is_heading=section == "alltitles")
            case ("objects",):
                for page, _, _, _, name in value:
                    self._take_object(key, str(name), page)
            case ("objects", prefix):  # before Sphinx 4.3
                self._take_object(prefix, key, value[0])
            case () if key in ("docnames", "filenames", "titles"):
                self._lists[key] = value

    def pages(self, index_url: str, dirhtml: bool) -> list[_Page]:
        self._count()
        names = self._lists.get("docnames") or self._lists["filenames"]  # the latter before Sphinx 1.5
        if len(names) > MAX_PAGES:
            raise PageError(Fault.UNFIT, f"a Sphinx search index of more than {MAX_PAGES:,} pages")
        return [
            _Page(number, name, url, label(without_markup(title)), self._sizes[number])
            for number, (name, title) in enumerate(zip(names, self._lists["titles"], strict=True))
            if isinstance(name, str) and (url := own_url(_address(name, dirhtml), index_url))
        ]

    def _take_word(self, word: str, pages: list[int]) -> None:
        self._uncounted += pages
        if len(self._uncounted) > _COUNTED_AT_ONCE:
            self._count()
        for found in self._matches:
            found.take_word(word, pages)

    def _take_object(self, prefix: str, name: str, page: int) -> None:
        for found in self._matches:
            found.take_object(prefix, name, page)

    def _count(self) -> None:
        self._sizes.update(self._uncounted)
        self._uncounted.clear()


def _spellings(query: Query) -> dict[str, int]:
    """Return each way that the index may spell words of the question, with their mask.

    An index does not name its stemmer: Porter's or Snowball's for English, else that of its language.
    Neighbouring words are also tried as one, so "read only" finds `readonly` and `read_only`.
    """
    masks = {word.lower(): query.mask(word) for word in query.keywords}
    for one, other in pairwise(list(masks)):
        for joint in ("", "_"):
            masks.setdefault(one + joint + other, masks[one] | masks[other])
    spellings = defaultdict(int, {term: 1 << i for i, term in enumerate(query.terms)})
    for algorithm in {"porter", "english", LANGUAGES[query.language].stemmer or "english"}:
        stemmer = Stemmer.Stemmer(algorithm)
        for word, mask in masks.items():
            spellings[word] |= mask
            spellings[stemmer.stemWord(word)] |= mask
    return spellings


def _address(name: str, dirhtml: bool) -> str:
    path = "./" + quote(name, safe="/+@,=:()")
    return path.removesuffix("/index") + "/" if dirhtml else path + ".html"


def members(text: str, start: int) -> Iterator[tuple[tuple[str, ...], str, Any]]:
    """Yield the enclosing keys, key and value of each member of a JavaScript literal, objects aside.

    `start` is just past the opening brace. The syntax is JSON, except that keys may go unquoted.
    Raises `ValueError` on anything else.
    """
    decode = json.JSONDecoder().raw_decode
    path: tuple[str, ...] = ()
    at = start
    while token := _KEY.match(text, at):
        at = token.end()
        quoted, bare, opens = token.groups()
        key = bare or quoted
        if key is None:
            if not path:
                return
            path = path[:-1]
            continue
        if "\\" in key:
            key = json.loads(f'"{key}"')
        if opens:
            path += (key,)
            if len(path) > _MAX_DEPTH:
                break
        else:
            value, at = decode(text, at)
            yield path, key, value
    raise ValueError(f"no member at character {at}")
