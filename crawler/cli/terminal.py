"""Writing for people. Whatever a page or a caller wrote stays text: no markup, no escape sequences."""

import shlex
from typing import TYPE_CHECKING

import click

from crawler.exports.text import one_line, plain
from policies.urls import redact

if TYPE_CHECKING:
    from rich.console import Console

INTERRUPTED = 130


def console(*, stderr: bool = False) -> "Console":
    """Return a console that is styled on a terminal. It never breaks long lines, so URLs can be copied."""
    from rich.console import Console  # not needed for --help

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def complain(message: str, hint: str = "") -> None:
    """Print an error, and perhaps a hint, to stderr."""
    errors = console(stderr=True)
    errors.print("Error:", style="bold red", end=" ")
    errors.print(plain(redact(message)))
    if hint:
        errors.print(hint, style="dim")


def command_line(*words: str) -> str:
    """Return a command to copy, under the name by which the user calls the program."""
    return f"{click.get_current_context().find_root().info_name} {plain(shlex.join(words))}"


def print_fields(out: "Console", fields: list[tuple[str, str]]) -> None:
    """Print labels and their values, one pair a line."""
    width = max(len(label) for label, _ in fields) + 2
    for label, value in fields:
        out.print(label.ljust(width), style="bold", end="")
        out.print(one_line(value))
