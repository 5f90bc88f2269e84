"""A stored crawl, written out for people, programs and language models."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TextIO, get_args

from crawler.exports.markdown import write_markdown
from crawler.exports.rows import write_csv, write_jsonl
from crawler.exports.target import replacing
from policies.errors import UsageError

if TYPE_CHECKING:
    from crawler.api.stored import StoredCrawl

Format = Literal["jsonl", "csv", "md", "html"]


def export(
    crawl: "StoredCrawl", format: Format, target: str | Path | TextIO, *, max_chars: int | None = None
) -> None:
    """Write a crawl's passages, best first, to a stream or to a file, which changes only once complete."""
    if format not in get_args(Format):
        raise UsageError(f"{format!r} is not an export format; choose from {', '.join(get_args(Format))}")
    if max_chars is not None and format != "md":
        raise UsageError(f"only the md format can be cut to a size, not {format}")
    opened = (
        replacing(Path(target), crawl.status().db) if isinstance(target, str | Path) else nullcontext(target)
    )
    with opened as out:
        match format:
            case "jsonl":
                write_jsonl(crawl.passages(), out)
            case "csv":
                write_csv(crawl.passages(), out)
            case "md":
                write_markdown(crawl, out, max_chars)
            case "html":
                from crawler.exports.report import write_report

                write_report(crawl, out)
