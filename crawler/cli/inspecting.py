"""The commands that read a stored crawl. All but `copy` work while it runs."""

import sys
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any, Literal, get_args

import click

import crawler
from crawler import State, UsageError, exports
from crawler.cli.help import examples
from crawler.cli.reports import print_explanation, print_status, url_table
from crawler.cli.terminal import console
from crawler.exports.text import one_line, to_json
from crawler.exports.urls import write_urls
from policies.answers.verdicts import describe
from policies.text.strings import counted

_DB = click.argument("db", type=click.Path())
_FORMATS: dict[str, exports.Format] = {f".{name}": name for name in get_args(exports.Format)}
_FORMATS |= {".htm": "html", ".markdown": "md"}
# People would expect these to open in their programs. Each has the nearest that we write.
_NOT_WRITTEN = dict.fromkeys((".xlsx", ".xls", ".ods"), ".csv") | dict.fromkeys((".pdf", ".docx"), ".html")


@click.command(epilog=examples("forage status git.db", "forage status git.db --json"))
@_DB
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def status(db: str, as_json: bool) -> None:
    """Show progress, spending, and why a crawl stopped."""
    with crawler.open_crawl(db) as crawl:
        if as_json:
            print(to_json(asdict(crawl.status()) | {"spending": crawl.spending()}))
        else:
            print_status(console(), crawl)


@click.command(
    epilog=examples(
        "forage export git.db -o report.html",
        "forage export git.db --format md --max-chars 8000",
        "forage export git.db --top 3 > passages.jsonl",
    )
)
@_DB
@click.option(
    "--format",
    type=click.Choice(get_args(exports.Format)),
    help="By default, what the output file's name ends in, or else jsonl.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    default="-",
    help="Write to this file, which is replaced only once the export is complete.",
)
@click.option("--top", type=int, metavar="N", help="Only the best N passages of each question.")
@click.option(
    "--min-score", type=float, metavar="X", help="Every saved passage that scores at least X; 0 gives all."
)
@click.option("--max-chars", type=int, metavar="N", help="Cut md to this size, for a model's context.")
@click.option("--history", is_flag=True, help="Write the earlier passages that refreshes have replaced.")
def export(db: str, format: exports.Format | None, output: str, **selection: Any) -> None:
    """Write out the passages, best first.

    By default it leaves out restatements, and weak passages beside which better ones were found.
    """
    suffix = Path(output).suffix.lower()
    if not format and suffix in _NOT_WRITTEN:
        raise UsageError(f"Forage writes no {suffix} files; end the name in {_NOT_WRITTEN[suffix]} instead")
    format = format or _FORMATS.get(suffix, "jsonl")
    with crawler.open_crawl(db) as crawl:
        exports.export(crawl, format, sys.stdout if output == "-" else Path(output), **selection)
        now = crawl.status()
    if not now.passages:
        console(stderr=True).print("The crawl has no passages; `forage status` tells how far it got.")
    elif format in ("jsonl", "csv"):  # where a question without passages has no row to say so
        for verdict in now.verdicts:
            if verdict.verdict == "not_found" and not now.options.get("harvest"):
                console(stderr=True).print(one_line(f"{verdict.question} {describe(verdict)}"))


@click.command(
    epilog=examples("forage urls git.db --state failed", "forage urls git.db --format url-list --limit 10")
)
@_DB
@click.option("--state", type=click.Choice(get_args(State)), help="Only URLs in this state.")
@click.option(
    "--format",
    type=click.Choice(["table", "jsonl", "url-list"]),
    default="table",
    show_default=True,
    help="url-list is a weighted shortlist of queued URLs, for a model's prompt.",
)
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="At most N URLs.")
def urls(
    db: str, state: State | None, format: Literal["table", "jsonl", "url-list"], limit: int | None
) -> None:
    """List known URLs, with their states and scores.

    They come in the order that they were found. --format url-list gives the best queued ones first.
    """
    with crawler.open_crawl(db) as crawl:
        if format == "table":
            sys.stdout.writelines(url_table(islice(crawl.urls(state), limit)))
        else:
            write_urls(crawl, sys.stdout, format, state, limit)


@click.command(epilog=examples("forage explain git.db https://git-scm.com/docs/git-reset"))
@_DB
@click.argument("url")
def explain(db: str, url: str) -> None:
    """Show a URL's score in parts, or why it was skipped."""
    with crawler.open_crawl(db) as crawl:
        print_explanation(console(), crawl.explain(url))


@click.command(epilog=examples("forage copy git.db postgresql://db.example.org/git"))
@click.argument("source", type=click.Path(), metavar="SOURCE_DB")
@click.argument("target", type=click.Path(), metavar="TARGET_DB")
def copy(source: str, target: str) -> None:
    """Copy a crawl between a file and PostgreSQL.

    The target must hold no crawl, and the source is left as it is.
    """
    copied = crawler.copy(source, target)
    contents = f"{counted(sum(copied.urls.values()), 'URL')} and {counted(copied.passages, 'passage')}"
    print(f"Copied {contents} to {one_line(copied.db)}")


COMMANDS = (status, export, urls, explain, copy)
