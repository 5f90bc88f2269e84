"""The manual, as a Markdown renderer sees it."""

import re

from markdown_it import MarkdownIt

from tests.needs import ROOT

PAGES = [
    str(path.relative_to(ROOT))
    for pattern in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**/*.md", "bench/**/README.md")
    for path in sorted(ROOT.glob(pattern))
]


def tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text(encoding="utf-8"))


def blocks(page, languages):
    return [
        each.content for each in tokens(page) if each.type == "fence" and re.fullmatch(languages, each.info)
    ]


def commands(page, languages):
    """The lines that call `forage`. In a transcript they follow a prompt, and the rest is output."""
    scripts = [block.replace("\\\n", "") for block in blocks(page, languages)]
    return [line for script in scripts for line in re.findall(r"^(?:\$ )?(forage .*)", script, re.M)]
