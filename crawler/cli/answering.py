"""The command that has a language model write answers."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

import crawler
from crawler.cli.help import Command, examples
from crawler.cli.options import crawl_options, given, quiet_option
from crawler.cli.progress import watching
from crawler.cli.terminal import console
from crawler.exports.text import one_line, to_json
from policies.text.strings import counted

if TYPE_CHECKING:
    from rich.console import Console


@click.command(
    cls=Command,
    epilog=examples("forage answer git.db --llm-url http://localhost:11434/v1 --llm-model qwen3"),
)
@click.argument("db", type=click.Path())
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each question.")
@quiet_option
@crawl_options
def answer(db: str, as_json: bool, quiet: bool, **options: Any) -> None:
    """Have a language model write a short, cited answer.

    It sees only the saved passages. Sentences that they do not support are left out.
    """
    with watching(quiet) as on_event:
        answers = crawler.answer(db, on_event=on_event, **given(options))
    for written in answers:
        if as_json:
            print(to_json(asdict(written)))
        else:
            _print_answer(console(), written)


def _print_answer(out: "Console", written: "crawler.Answer") -> None:
    out.print(one_line(written.question), style="bold underline", end="\n\n")
    out.print(one_line(written.text), end="\n\n")
    for number, source in enumerate(written.sources, 1):
        out.print(f"[{number}] {one_line(source.title, 200) or 'Untitled'}")
        out.print(f"    {one_line(source.link)}", style="cyan")
    notes = [f"Written by {one_line(written.model)}, a language model."] if written.sentences else []
    if written.left_out:
        notes.append(f"Left out: {counted(written.left_out, 'sentence')} that the passages do not support.")
    if notes:
        out.print(" ".join(notes), style="dim", end="\n\n")


COMMANDS = (answer,)
