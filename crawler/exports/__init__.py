"""A stored crawl, written out for people, programs and language models."""

from collections.abc import Iterable
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TextIO, get_args

from crawler.exports.markdown import write_markdown
from crawler.exports.rows import write_csv, write_jsonl
from crawler.exports.target import replacing
from policies.errors import UsageError

if TYPE_CHECKING:
    from crawler.api.stored import StoredCrawl
    from storage.records import CitedPassage

Format = Literal["jsonl", "csv", "md", "html"]


def export(
    crawl: "StoredCrawl",
    format: Format,
    target: str | Path | TextIO,
    *,
    top: int | None = None,
    min_score: float | None = None,
    max_chars: int | None = None,
    history: bool = False,
) -> None:
    """Write a crawl's passages, best first, to a stream or to a file, which changes only once complete.

    `top` keeps the best few of each question. `min_score` exports every saved passage that reaches it,
    in place of the results, so 0 gives all. `max_chars` cuts Markdown to a size. `history` exports
    the passages that refreshes have replaced, in place of the current ones.
    """
    from crawler.config.checks import checked_number  # not needed for --help

    top = top if top is None else checked_number("--top", top, int, 1)
    min_score = min_score if min_score is None else checked_number("--min-score", min_score, float, 0, 1)
    if format not in get_args(Format):
        raise UsageError(f"{format!r} is not an export format; choose from {', '.join(get_args(Format))}")
    if max_chars is not None and format != "md":
        raise UsageError(f"only the md format can be cut to a size, not {format}")
    if history and (format not in ("jsonl", "csv") or top or min_score is not None):
        raise UsageError("--history is written whole, as jsonl or csv")
    rows = crawl.history() if history else _rows(crawl, top, min_score)
    opened = (
        replacing(Path(target), crawl.status().db) if isinstance(target, str | Path) else nullcontext(target)
    )
    with opened as out:
        match format:
            case "jsonl":
                write_jsonl(rows, out)
            case "csv":
                write_csv(rows, out, history=history)
            case "md":
                write_markdown(crawl, out, max_chars, top, min_score)
            case "html":
                from crawler.exports.report import write_report

                write_report(crawl, out, top, min_score)


def _rows(crawl: "StoredCrawl", top: int | None, min_score: float | None) -> Iterable["CitedPassage"]:
    """The passages of all questions, best first or, with `top`, question by question."""
    if top is None:
        return crawl.passages(min_score=min_score)
    return chain.from_iterable(crawl.passages(each, top, min_score) for each in crawl.status().questions)
