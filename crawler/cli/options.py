"""Command-line options, made from the table of options, and their translation into the API's keywords."""

from collections.abc import Callable
from typing import Any, BinaryIO, TypeVar

import click
from click.core import ParameterSource

from crawler.cli.help import GroupedOption
from crawler.config.options import OPTIONS, Option

_F = TypeVar("_F", bound=Callable[..., Any])
# Python takes the seeds as an argument, so this is no keyword.
_SEEDS = Option(
    "More seeds: a list or a spreadsheet's CSV. `-` reads stdin.",
    "FILE",
    name="listed_seeds",
    flag="--seeds",
    group=OPTIONS["search"].group,
    is_list=True,
)

quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress: only results and errors.")


def options_of(command: str) -> list[Option]:
    """Return the rows of the table that a command takes."""
    rows = [_SEEDS, *(option for option in OPTIONS.values() if option.flag)]
    return [row for row in rows if command in ("crawl", "resume", *row.commands.split())]


def crawl_options(function: _F) -> _F:
    """Give a command the options that the table has for the function's name."""
    for option in reversed(options_of(function.__name__)):
        function = _as_click_option(option)(function)
    return function


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Return only what the user typed, so that everything else keeps its stored value."""
    source = click.get_current_context().get_parameter_source
    return {name: value for name, value in options.items() if source(name) is ParameterSource.COMMANDLINE}


def _as_click_option(option: Option) -> Callable[[_F], _F]:
    flag, text = option.flag or "", option.help.replace("`", "") + " Repeatable." * option.is_repeatable
    more: dict[str, Any] = {"multiple": option.is_repeatable, "metavar": option.placeholder or None}
    if option.kind is bool:
        flag += f"/--no-{flag[2:]}" * option.stored  # a stored choice can be taken back
        more["is_flag"] = True
    elif option.choices:
        more["type"] = click.Choice(option.choices)
    elif option.kind in (int, float):
        more["type"] = option.kind
    elif option.placeholder == "FILE":
        more["type"] = click.File("rb", lazy=True)
    if read := _READERS.get(option.name):
        more["callback"] = lambda _context, _option, values: values and read(values)
    shown = option.shown_default.replace("`", "") if option.default is not False else ""
    text += f"  [default: {shown}]" if shown else ""
    return click.option(flag, option.name, cls=GroupedOption, group=option.group, help=text, **more)


def _patterns(files: tuple[BinaryIO, ...]) -> list[str]:
    from crawler.config.list_files import read_patterns

    return [entry for file in files for entry in read_patterns(file)]


def _seeds(files: tuple[BinaryIO, ...]) -> list[str]:
    from crawler.config.list_files import read_seeds

    return [entry for file in files for entry in read_seeds(file)]


def _questions(files: tuple[BinaryIO, ...]) -> list[str]:
    from crawler.config.question_files import read_questions

    return [question for file in files for question in read_questions(file)]


def _headers(lines: tuple[str, ...]) -> object:
    from crawler.config.secrets import parse_headers

    return parse_headers(lines)


def _weights(pairs: tuple[str, ...]) -> dict[str, float]:
    try:
        return {name.strip(): float(weight) for name, weight in (pair.split("=") for pair in pairs)}
    except ValueError:
        raise click.BadParameter("write NAME=X, as in freshness=0.5") from None


# For the options that are written otherwise here than in Python. They import late, to keep `--help` fast.
_READERS: dict[str, Callable[[Any], object]] = {
    "listed_seeds": _seeds,
    "questions": _questions,
    "blocklist": _patterns,
    "gated": _patterns,
    "headers": _headers,
    "weights": _weights,
}
