"""Passages as people read them on a terminal."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from crawler import CitedPassage, Verdict
from crawler.exports.excerpts import excerpt
from crawler.exports.markdown import headings
from crawler.exports.text import one_line, plain
from policies.answers.verdicts import describe
from policies.dates.evidence import FILE_TIME_SOURCES

_INDENT = 3
_READING_CELLS = 100
_RUNNER_UP_LINES = 3


def print_verdict(out: Console, verdict: Verdict, more: str = "") -> None:
    """Print whether a question is answered, and what is missing."""
    style = "green" if verdict.verdict == "answered" else "yellow"
    out.print(one_line(f"{describe(verdict)} {more}"), style=style, end="\n\n")


def print_passages(out: Console, passages: Iterable[CitedPassage], best_lines: int | None = None) -> None:
    """Print passages, numbered, each under its title, source, score and date.

    With `best_lines`, the first is cut to its most telling lines, and the others to a glimpse.
    """
    cells = max(1, (min(out.width, _READING_CELLS) if out.is_terminal else _READING_CELLS) - _INDENT)
    for number, passage in enumerate(passages, 1):
        names = filter(None, [passage.title, *headings(passage)])
        out.print(f"{number}. {one_line(' > '.join(names), 200) or 'Untitled'}", style="bold")
        out.print(Text.assemble(" " * _INDENT, (one_line(passage.url), "cyan")))
        out.print(" " * _INDENT + one_line(_facts(passage)), style="dim")
        text = plain(_without_heading(passage))
        if best_lines:
            max_lines = best_lines if number == 1 else _RUNNER_UP_LINES
            focus = max(0, passage.focus - (len(passage.text) - len(text)))
            text = excerpt(text, passage.question, max_lines, cells, focus)
        text = f"{one_line(passage.columns)}\n{text}" if passage.columns else text
        lines = [line.plain for line in Text(text).wrap(out, cells)] if out.is_terminal else text.split("\n")
        out.print("\n".join((" " * _INDENT + line).rstrip() for line in lines), end="\n\n")


def _without_heading(passage: CitedPassage) -> str:
    """The text, less an opening heading that is shown above it already."""
    first_line, _, rest = passage.text.partition("\n")
    repeats = first_line.startswith("#") and passage.heading.endswith(first_line.lstrip("# "))
    return rest.lstrip("\n") if repeats and rest else passage.text


def _facts(passage: CitedPassage) -> str:
    facts = [f"score {passage.score:.2f}"]
    if passage.pdf_page:
        facts.append(f"page {passage.pdf_page}")
    if passage.published:
        facts.append(f"published {passage.published[:10]}")
    if passage.modified and passage.modified != passage.published:
        verb = "file dated" if passage.modified_source in FILE_TIME_SOURCES else "updated"
        facts.append(f"{verb} {passage.modified[:10]}")
    if not passage.published and not passage.modified:
        facts.append("undated")
    if passage.gone:
        facts.append("since removed")
    return ", ".join(facts)
