"""The HTML report: one file that loads nothing and runs no script but its own."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterable
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple, TextIO
from urllib.parse import unquote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from crawler.exports.excerpts import excerpt
from crawler.exports.report.figures import link_tree, plot
from crawler.exports.report.matches import highlighter
from crawler.exports.text import one_line, plain
from policies.answers.verdicts import Verdict, describe
from policies.text.diffs import word_diffs
from policies.text.markdown import blocks
from policies.text.strings import counted
from storage.records import CitedPassage

if TYPE_CHECKING:
    from crawler.api.stored import StoredCrawl

MAX_PASSAGES = 10_000  # of one question: this bounds our memory and the browser's
BRIEF_PASSAGES = 3  # of each of several questions, unless more are asked for
_QUOTE_CHARS = 280
_HEADING = re.compile(r"^#{1,6} .*|^```.*", re.M)
_TRACED_SOURCES = 10
_LISTED_CHANGES = 200
_LISTED_REASONS = 15


class Section(NamedTuple):
    """One question and what was found for it."""

    verdict: Verdict
    best: CitedPassage | None  # unless nothing was found
    sources: list[list[CitedPassage]]  # the passages of each page, the page with the best one first
    is_cut: bool
    highlight: Callable[[str], Markup]


def write_report(crawl: "StoredCrawl", out: TextIO, top: int | None, min_score: float | None) -> None:
    """Write the report. It names no file or database, since it is made to be passed on."""
    status = crawl.status()
    is_brief = len(status.questions) > 1 and min_score is None
    most = min(top or (BRIEF_PASSAGES if is_brief else MAX_PASSAGES), MAX_PASSAGES)
    sections = [_section(crawl, verdict, most, min_score) for verdict in status.verdicts]
    numbers = _numbers(sections)
    per_question = max(_TRACED_SOURCES // len(sections), 1)
    traced = [source[0].url for section in sections for source in section.sources[:per_question]]
    page = (
        _environment()
        .get_template("report.html")
        .generate(
            status=status,
            sections=sections,
            numbers=numbers,
            answers=crawl.answers(),
            changes=[change for change in crawl.changes() if change.kind != "failed"],
            listed_changes=_LISTED_CHANGES,
            plot=plot(crawl.visits(), status.pages),
            tree=link_tree(crawl.explain(url).trail for url in dict.fromkeys(traced)),
            spending=crawl.spending(),
            reasons=crawl.reasons(),
            listed_reasons=_LISTED_REASONS,
            most=most,
            style=_asset("report.css"),
            script=_asset("report.js"),
        )
    )
    out.writelines(page)


def _section(crawl: "StoredCrawl", verdict: Verdict, most: int, min_score: float | None) -> Section:
    passages = list(crawl.passages(verdict.question, most + 1, min_score))
    sources: dict[str, list[CitedPassage]] = {}
    for passage in passages[:most]:
        sources.setdefault(passage.url, []).append(passage)
    best = next((passage for passage in passages if passage.id == verdict.passage), None)
    return Section(verdict, best, list(sources.values()), len(passages) > most, highlighter(verdict.question))


def _numbers(sections: Iterable[Section]) -> dict[str, int]:
    """Each page's citation number, which is the same under every question."""
    urls = dict.fromkeys(source[0].url for section in sections for source in section.sources)
    return {url: number for number, url in enumerate(urls, 1)}


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.filters.update(
        address=lambda url: one_line(unquote(url.partition("://")[2])),
        blocks=lambda text: blocks(plain(text)),
        cited_in=lambda number, answer: answer.sources[number - 1],
        counted=counted,
        described=describe,
        digest=_digest,
        duration=lambda minutes: f"{minutes * 60:.1f} s" if minutes < 1 else f"{minutes:,.1f} min",
        line=one_line,
        quoted=_quoted,
        number="{:,}".format,
    )
    environment.globals["word_diffs"] = word_diffs
    return environment


def _quoted(passage: CitedPassage) -> str:
    """The sentences of a passage that best answer its question, on one line and without their headings."""
    text = _HEADING.sub(lambda found: " " * len(found[0]), passage.text)  # `focus` stays true
    joined = text.replace("\n", " ") if text.strip() else passage.heading
    return one_line(excerpt(joined, passage.question, 1, _QUOTE_CHARS, passage.focus))


def _asset(name: str) -> Markup:
    return Markup(files(__name__).joinpath(name).read_text(encoding="utf-8"))


def _digest(source: str) -> str:
    """How a content security policy names the one inline style or script that it allows."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
