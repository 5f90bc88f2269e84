"""The commands that need no database."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
from click.shell_completion import get_completion_class

import crawler
from crawler import UsageError
from crawler.cli.help import Command, examples
from crawler.cli.options import crawl_options, given, quiet_option
from crawler.cli.passages import print_passages
from crawler.cli.progress import watching
from crawler.cli.terminal import console
from crawler.events import Notice
from crawler.exports.rows import write_jsonl

COMPLETE_VARIABLE = "_FORAGE_COMPLETE"


@click.command(
    cls=Command,
    epilog=examples(
        'forage pick "What is the notice period?" contract.pdf',
        'forage pick "How do I undo a commit?" https://git-scm.com/docs/git-reset --json',
    ),
)
@click.argument("question")
@click.argument("source", type=click.Path(readable=False), metavar="FILE_OR_URL")
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, with the fields of an export.")
@quiet_option
@crawl_options
def pick(question: str, source: str, as_json: bool, quiet: bool, **options: Any) -> None:
    """Pick passages from one page, PDF or text file."""
    with watching(quiet) as on_event:
        passages = crawler.pick_from(question, source, on_event=on_event, **given(options))
        if not passages:
            on_event(Notice("No passage bears on the question. --min-score 0 shows the best there is."))
    if as_json:
        write_jsonl(passages, sys.stdout)
    else:
        print_passages(console(), passages)


@click.command(
    cls=Command,
    epilog=examples("forage mcp --folder ~/crawls", "forage mcp --models none --blocklist ban.txt"),
)
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="forage-crawls",
    show_default=True,
    help="Where crawls are kept.",
)
@click.option("--allow-private", is_flag=True, help="Let the agent fetch from loopback and LAN addresses.")
@click.option(
    "--allow-outside", is_flag=True, help="Let the agent use files and databases outside the folder."
)
@click.option(
    "--call-seconds",
    type=click.FloatRange(1, 86_400),
    default=50,
    show_default=True,
    metavar="N",
    help="Reply with what there is after this long. Many clients give up at 60.",
)
@crawl_options
def mcp(folder: Path, allow_private: bool, allow_outside: bool, call_seconds: float, **options: Any) -> None:
    """Serve Forage to an AI agent, over stdio.

    The options hold for every call, and no agent can change them.
    """
    if find_spec("mcp") is None:
        raise UsageError("the MCP server needs an extra: pip install 'forage-crawler[mcp]'")
    from crawler.mcp.server import serve

    serve(folder, allow_private, allow_outside, call_seconds, **given(options))


@click.command(
    epilog=examples(
        'eval "$(forage completion bash)"      # in ~/.bashrc',
        "forage completion fish > ~/.config/fish/completions/forage.fish",
    )
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script for a shell's tab completion."""
    script = get_completion_class(shell)
    assert script is not None  # Click has one for each of these shells
    print(script(context.find_root().command, {}, "forage", COMPLETE_VARIABLE).source())


COMMANDS = (pick, mcp, completion)
