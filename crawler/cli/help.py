"""Help pages with options in groups, and examples that can be copied."""

from collections import defaultdict
from typing import Any

import click


class GroupedOption(click.Option):
    """An option that is listed under a heading."""

    def __init__(self, *args: Any, group: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.group = group


class Command(click.Command):
    """A command whose help lists each group of options apart."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                groups[parameter.group if isinstance(parameter, GroupedOption) else "Options"].append(record)
        for group, records in groups.items():
            with formatter.section(group):
                formatter.write_dl(records, col_max=24)


def examples(*commands: str) -> str:
    """Return an epilog that Click will not re-wrap."""
    return "\b\nExamples:\n" + "\n".join(f"  {command}" for command in commands)
