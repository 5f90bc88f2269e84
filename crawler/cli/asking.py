"""The `ask` command."""

import sys
from typing import Literal

import click

import crawler
from crawler.cli.help import examples
from crawler.cli.options import quiet_option
from crawler.cli.passages import print_passages, print_verdict
from crawler.cli.progress import watching
from crawler.cli.terminal import command_line, console, print_fields
from crawler.exports.rows import write_jsonl

_BEST_LINES, _GLIMPSE_LINES = 14, 3
_NEAREST = 3  # passages that are shown when none answers


@click.command(
    epilog=examples(
        'forage ask git.db "What is the reflog?"', 'forage ask git.db "Was ist ein Tag?" --top 20 --json'
    )
)
@click.argument("db", type=click.Path())
@click.argument("question")
@click.option("--top", type=int, default=5, show_default=True, metavar="N", help="At most N passages.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each passage.")
@click.option(
    "--models",
    type=click.Choice(["auto", "local", "none"]),
    default="auto",
    show_default=True,
    help="auto searches by meaning too if the local model is there, and local downloads it.",
)
@quiet_option
def ask(
    db: str, question: str, top: int, as_json: bool, models: Literal["auto", "local", "none"], quiet: bool
) -> None:
    """Search the saved passages for a new question.

    It fetches nothing, and adds no question to the crawl.
    """
    with watching(quiet) as on_event:
        answer = crawler.ask(db, question, top=top, models=models, on_event=on_event)
    verdict, out = answer.verdict, console(stderr=as_json)
    is_missing = verdict.verdict == "not_found"
    if not (as_json and quiet):
        print_verdict(out, verdict, "These passages come nearest." if is_missing and answer.passages else "")
    if as_json:
        write_jsonl(answer.passages, sys.stdout)
        return
    shown, lines = (_NEAREST, _GLIMPSE_LINES) if is_missing else (top, _BEST_LINES)
    print_passages(out, answer.passages[:shown], lines)
    if verdict.verdict != "answered":
        print_fields(out, [("Crawl for it", command_line("resume", db, "--also", verdict.question))])
