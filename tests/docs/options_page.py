"""Writes docs/reference/options.md from the table of options: `python -m tests.docs.options_page`."""

from itertools import groupby

from crawler.cli.options import options_of
from crawler.config.options import OPTIONS
from tests.needs import ROOT

PAGE = ROOT / "docs/reference/options.md"
OPENING = """\
# Options

<!-- Made from crawler/config/options.py by `python -m tests.docs.options_page`. Edit those, not this. -->

`forage crawl` and `forage resume` take all of these options. The last column names the other commands that
take one. Options marked ⁺ can be repeated.

A crawl stores its options. On a resume, one that you leave out keeps its stored value, and one that you
give replaces it, for queued URLs too. Further questions and weights add to those that are stored. A crawl
keeps the models that it began with.

In Python, each option is a keyword: `--max-pages 50` is `max_pages=50`, and `--no-site-index` is
`site_index=False`. A repeatable option takes a list, and a `FILE` option takes the file's entries.
`--header` is `headers={host: {name: value}}`, `--weight` is `weights={name: weight}`, and `--seeds` is the
argument `seeds`. `None` lifts a stored limit.
"""
CLOSING = """
## Values

A `GLOB` is matched against the host and against the whole URL, as in `'*.example.org'` and `'*/docs/*'`.
Quote it, so that the shell leaves it alone.

A `DATE` is written as `2024`, `2024-03`, `2024-03-04`, `"4 March 2024"` or `"30 days ago"`. A date that can
be read in two ways, such as `03/04/2024`, is refused.

Seeds count as public unless one is on a private address or holds a token, or a header or password is given.
"""


def row(option):
    value = option.placeholder or "\\|".join(option.choices)
    name = f"`{f'{option.flag} {value}'.strip()}`" if option.flag else f"`{option.name}=` (Python only)"
    if option.kind is bool and option.stored:
        name += f", `--no-{option.flag[2:]}`"
    default = f"`{option.default}`" if isinstance(option.default, str) else option.shown_default
    meaning = option.help + ("" if option.stored else " It holds for one run, and is not stored.")
    commands = ", ".join(f"`{command}`" for command in option.commands.split())
    return f"| {name}{' ⁺' * option.is_repeatable} | {default} | {meaning} | {commands} |\n"


def render():
    options = [options_of("crawl")[0], *OPTIONS.values()]
    head = "| Option | Default | Meaning | Also for |\n|---|---|---|---|\n"
    groups = groupby(options, lambda option: option.group)
    return (
        OPENING
        + "".join(f"\n## {title}\n\n{head}{''.join(map(row, rows))}" for title, rows in groups)
        + CLOSING
    )


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
