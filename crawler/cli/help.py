"""Help pages with options in groups, and examples that can be copied."""

from collections import defaultdict
from typing import Any

import click

from crawler.config.options import DEFAULTS


class Option(click.Option):
    """An option under a heading. One that sets up a crawl shows the default that the API will use."""

    def __init__(self, *args: Any, group: str = "Options", **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.group = group

    def get_help_extra(self, ctx: click.Context) -> click.types.OptionHelpExtra:
        from policies.passages.fusion import MIN_SCORE  # too slow to load on every start

        extra = super().get_help_extra(ctx)
        default = (DEFAULTS | {"min_score": MIN_SCORE}).get(self.name or "")
        if isinstance(default, int | float | str) and not self.is_flag and not self.show_default:
            extra["default"] = str(default)
        return extra


class Command(click.Command):
    """A command whose help lists each group of options apart."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                groups[parameter.group if isinstance(parameter, Option) else "Options"].append(record)
        for group, records in groups.items():
            with formatter.section(group):
                formatter.write_dl(records, col_max=24)


def examples(*commands: str) -> str:
    """An epilog that Click will not re-wrap."""
    return "\b\nExamples:\n" + "\n".join(f"  {command}" for command in commands)
