"""The `refresh` command, and how it shows what changed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

import crawler
from crawler.cli.help import Command, examples
from crawler.cli.options import crawl_options, given, quiet_option
from crawler.cli.progress import watching
from crawler.cli.terminal import INTERRUPTED, console, print_fields
from crawler.exports.text import one_line, plain, to_json
from policies.text.diffs import Run, word_diffs
from policies.text.strings import counted

if TYPE_CHECKING:
    from rich.console import Console

    from crawler import Change

CHANGED = 3  # the exit status; 1 and 2 are errors

_INDENT = " " * 9
_MARKS = {"kept": ("{}", ""), "removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}  # as Git's


@click.command(
    cls=Command,
    epilog=examples("forage refresh git.db", "forage refresh git.db --json --exit-code >> changes.jsonl"),
)
@click.argument("db", type=click.Path())
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each page that changed.")
@click.option("--exit-code", is_flag=True, help=f"Exit with status {CHANGED} if anything changed.")
@click.option("--max-pages", type=int, metavar="N", help="Requests for this refresh alone.")
@click.option("--max-minutes", type=float, metavar="N", help="Running time for this refresh alone.")
@quiet_option
@crawl_options
def refresh(db: str, as_json: bool, exit_code: bool, quiet: bool, **options: Any) -> None:
    """Read pages again, and show how their passages changed.

    By default it checks every page that is due, and follows up to 100 new links.
    """
    try:
        with watching(quiet) as on_event:
            result = crawler.refresh(db, on_event=on_event, **given(options))
    except KeyboardInterrupt:
        console(stderr=True).print("Interrupted. What was read again is saved; refresh again to go on.")
        raise click.exceptions.Exit(INTERRUPTED) from None
    changes = [each for each in result.changes if each.kind != "failed"]
    failures = [each for each in result.changes if each.kind == "failed"]
    out = console(stderr=as_json)
    for each in changes:
        if as_json:
            print(
                to_json({"url": each.url, "change": each.kind, "added": each.added, "removed": each.removed})
            )
        else:
            _print_change(out, each)
    for each in failures:
        _print_change(out, each)
    if not (as_json and quiet):
        counts = [counted(len(changes), "change"), f"{counted(result.unchanged, 'page')} unchanged"]
        counts += [f"{len(failures):,} not read"] if failures else []
        summary = f"{', '.join(counts)}, in {result.db}"
        print_fields(out, [("Refreshed", summary), ("Stopped", result.status.stop_detail)])
    if exit_code and changes:
        raise click.exceptions.Exit(CHANGED)


def _print_change(out: "Console", change: "Change") -> None:
    out.print(f"{change.kind:7}  {one_line(change.url)}  {one_line(change.detail)}", style="bold")
    for runs in word_diffs(change.removed, change.added):
        _print_diff(out, runs)


def _print_diff(out: "Console", runs: Sequence[Run]) -> None:
    from rich.text import Text

    diff = Text.assemble(*((_MARKS[kind][0].format(plain(text)), _MARKS[kind][1]) for kind, text in runs))
    for line in diff.wrap(out, max(out.width - len(_INDENT), 1)) if out.is_terminal else diff.split():
        if line.plain.strip():
            out.print(Text(_INDENT) + line)
    out.print()
