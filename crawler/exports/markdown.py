"""Passages as Markdown with numbered citations, whole or cut to fit a language model's context."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, count, zip_longest
from typing import TYPE_CHECKING, TextIO
from urllib.parse import quote

from crawler.exports.text import one_line, plain
from policies.answers.verdicts import Verdict, describe
from policies.errors import UsageError
from storage.records import CitedPassage

if TYPE_CHECKING:
    from crawler.api.stored import StoredCrawl

ByQuestion = Mapping[str, Iterable[CitedPassage]]

_LABEL_CHARS = 120
_SHOWN_HEADINGS = 3
_MIN_EXCERPT_CHARS = 80
_NOTHING = "No passage bears on this question.\n\n"
_MORE = "More passages were left out to fit the size.\n\n"
_MARKUP = re.compile(r"[\\`*\[\]<>~$#]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_ENTITY_START = re.compile(r"&(?=#?\w+;)")
_BACKTICKS = re.compile(r"`+")


def write_markdown(
    crawl: "StoredCrawl", out: TextIO, max_chars: int | None, top: int | None, min_score: float | None
) -> None:
    """Write each question with its verdict and passages, and then why the crawl stopped."""
    status = crawl.status()
    ending = f"Pages fetched: {status.pages:,}. {escape(status.stop_detail)}".strip() + "\n"
    passages = {question: crawl.passages(question, top, min_score) for question in status.questions}
    out.writelines(Citations(passages, ending, max_chars, verdicts=status.verdicts))


class Citations:
    """The pieces of a document of at most `max_chars`, whose citations are numbered from `first`."""

    def __init__(
        self,
        passages: ByQuestion,
        ending: str,
        max_chars: int | None,
        first: int = 1,
        verdicts: Iterable[Verdict] = (),
    ) -> None:
        self.passages, self._ending, self._first = passages, ending, first  # the passages that fit
        self._verdicts = {each.question: f"{escape(describe(each))}\n\n" for each in verdicts}
        self._cut: set[str] = set()
        if max_chars is not None:
            frame = len(ending) + sum(len(self._opening(question) + _MORE) for question in passages)
            if max_chars < frame:
                raise UsageError(
                    f"{max_chars:,} characters cannot hold even the questions; allow over {frame:,}"
                )
            self.passages, self._cut = _fit(passages, max_chars - frame, first)

    def __iter__(self) -> Iterator[str]:
        numbers = count(self._first)
        for question, found in self.passages.items():
            yield self._opening(question)
            closing = "" if question in self._verdicts else _NOTHING
            for passage in found:
                closing = ""
                yield _entry(next(numbers), passage)
            yield _MORE if question in self._cut else closing
        yield self._ending

    def _opening(self, question: str) -> str:
        return f"# {escape(question)}\n\n{self._verdicts.get(question, '')}"


def escape(text: str, max_chars: int | None = None) -> str:
    """One line in which nothing is markup."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text, max_chars))


def headings(passage: CitedPassage) -> list[str]:
    """Return the last headings above a passage, less those that its page's title says already."""
    return [
        each
        for each in (passage.heading_path or [passage.heading])[-_SHOWN_HEADINGS:]
        if each not in passage.title
    ]


def _fit(passages: ByQuestion, room: int, first: int) -> tuple[ByQuestion, set[str]]:
    """What fits, and the questions that lost some. Questions take turns, so that none crowds out another."""
    candidates = {question: list(_enough(found, room)) for question, found in passages.items()}
    turns = zip_longest(*([(question, one) for one in found] for question, found in candidates.items()))
    kept: dict[str, list[CitedPassage]] = {question: [] for question in passages}
    unheard = sum(map(bool, candidates.values()))
    cut: set[str] = set()
    number = first
    for question, passage in filter(None, chain.from_iterable(turns)):
        if question in cut:
            continue
        share = room // max(unheard, 1)
        unheard -= 1
        if (excess := len(_entry(number, passage)) - share) > 0:
            cut.add(question)
            chars = len(plain(passage.text)) - excess - 1
            if kept[question] or chars < _MIN_EXCERPT_CHARS:
                continue
            passage = replace(passage, text=plain(passage.text)[:chars] + "…")  # better than none
        kept[question].append(passage)
        room -= len(_entry(number, passage))
        number += 1
    return kept, cut


def _enough(passages: Iterable[CitedPassage], room: int) -> Iterator[CitedPassage]:
    """The first passages, up to and including one that cannot fit."""
    for passage in passages:
        yield passage
        room -= len(_entry(0, passage))
        if room < 0:
            return


def _entry(number: int, passage: CitedPassage) -> str:
    """Return one citation. A fence longer than any inside keeps the text verbatim and inert."""
    text = plain(passage.text)
    fence = "`" * max(3, 1 + max(map(len, _BACKTICKS.findall(text)), default=0))
    return f"[{number}] {_source(passage)}\n{fence}text\n{text}\n{fence}\n\n"


def _source(passage: CitedPassage) -> str:
    names = [passage.title or passage.url, *headings(passage)]
    label = " › ".join(escape(name, _LABEL_CHARS) for name in names)
    address = _ENTITY_START.sub(r"\\&", quote(passage.link, safe="%/:?#[]@!$&'()*+,;=|^{}", errors="replace"))
    facts = [f"[{label}](<{address}>)"]
    if passage.pdf_page:
        facts.append(f"page {passage.pdf_page}")
    if passage.columns:
        facts.append(f"columns {escape(passage.columns, 2 * _LABEL_CHARS)}")
    if passage.published:
        facts.append(f"published {passage.published} ({passage.published_confidence} confidence)")
    if passage.modified and passage.modified != passage.published:
        facts.append(f"modified {passage.modified} ({passage.modified_confidence} confidence)")
    if passage.gone:
        facts.append("since removed")
    return ", ".join([*facts, f"score {passage.score:.2f}"])
