import re
import shlex
from dataclasses import fields

import pytest

from crawler import cli
from crawler.config.options import VERSION, Options
from policies.passages.scores import MIN_SCORE
from storage.records import CitedPassage, Status, UrlRecord
from tests.needs import ROOT

COMMANDS = cli.forage.commands
REFERENCE = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/**/*.md"))


def test_version(forage):
    assert forage("--version") == (0, f"forage {VERSION}\n", "")


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_use_real_options(forage, name):
    status, out, _ = forage(name, "--help")
    known = {flag for option in COMMANDS[name].params for flag in option.opts}
    examples = out.partition("Examples:")[2]
    assert status == 0 and f"forage {name}" in examples
    assert {word for word in shlex.split(examples) if word.startswith("-")} <= known


def test_help_groups_options_and_shows_the_defaults_of_the_api(forage):
    out = forage("crawl", "--help").out
    assert re.search(r"When to stop:\n +--max-pages N[^[]*\[default:\s+100\]", out)
    assert re.search(rf"--min-score X[^[]*\[default:\s+{MIN_SCORE}\]", out)


@pytest.mark.parametrize("name", ["crawl", "resume"])
def test_every_keyword_of_the_api_has_its_option(name):
    assert set(Options.__annotations__) - {option.name for option in COMMANDS[name].params} == {
        "allow_private"
    }


def test_the_shell_completes_options_and_choices(forage, monkeypatch):
    assert "_FORAGE_COMPLETE" in forage("completion", "zsh").out
    monkeypatch.setenv("_FORAGE_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "forage crawl q --models lo")
    monkeypatch.setenv("COMP_CWORD", "4")
    assert forage().out.split() == ["plain,local"]


def test_the_reference_names_every_command_option_and_field():
    names = [f"forage {name}" for name in COMMANDS]
    names += [max(option.opts, key=len) for command in COMMANDS.values() for option in command.params]
    names = [name for name in names if name.startswith(("forage", "--"))]
    names += [f"`{field.name}`" for record in (CitedPassage, UrlRecord, Status) for field in fields(record)]
    assert [name for name in names if name not in REFERENCE] == []
