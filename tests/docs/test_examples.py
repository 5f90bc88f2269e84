"""The manual's examples, run as written, but against the demo site and with no model or delay."""

import json
import re
import shlex
from pathlib import Path

import click
import pytest

import crawler
from crawler import cli, demo
from crawler.config.options import DEFAULTS
from tests.docs.pages import PAGES, blocks, commands

_SITE = re.compile(r"https?://[^/\s\"']+/")
_DATABASE = re.compile(r"postgresql://\S+")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(DEFAULTS, "models", "none")
    monkeypatch.setitem(DEFAULTS, "delay", 0)
    with demo.served() as url:
        yield url


def run(line):
    cli.forage.main(shlex.split(line, comments=True)[1:], "forage", standalone_mode=False)


def run_python(page, change=str):
    scripts = blocks(page, "python")
    assert scripts
    for script in scripts:
        exec(change(script), {})


def first_passage(db):
    with crawler.open_crawl(db) as stored:
        return next(stored.passages()).text


def test_the_tutorial(home, capsys):
    serving, *lines = commands("docs/tutorial.md", "sh")
    assert serving == "forage demo --serve"
    for line in lines:
        assert home in _SITE.sub(home, line) or not line.startswith("forage crawl")  # or it would search
        run(_SITE.sub(home, line))
        assert "No passage" not in capsys.readouterr().out, line
    assert "calcium" in Path("report.html").read_text(encoding="utf-8")


def test_harvesting(home):
    for line in commands("docs/how-to/harvest.md", "sh"):
        run(_SITE.sub(home, line))
    assert len({json.loads(line)["url"] for line in Path("corpus.jsonl").read_bytes().splitlines()}) > 1
    run_python("docs/how-to/harvest.md")


def test_the_readme_in_python(home, capsys):
    def about_tomatoes(script):
        script, calls = re.subn(r'crawl\(".*?", \[.*?\]', f"crawl({demo.QUESTION!r}, [{home!r}]", script)
        assert calls == script.count("crawl(")
        return script

    run_python("README.md", about_tomatoes)
    assert "calcium" in capsys.readouterr().out


def test_exports(home):
    crawler.crawl(demo.QUESTION, [home], db="crawl.db")
    for line in commands("docs/how-to/export.md", "sh"):
        run(line)
    run_python("docs/how-to/export.md")
    for name in ("report.html", "passages.csv", "passages.jsonl", "context.md"):
        assert "calcium" in Path(name).read_text(encoding="utf-8")


def test_many_questions(home):
    (questions,) = blocks("docs/how-to/many-questions.md", "text")
    Path("questions.txt").write_text(questions, encoding="utf-8")
    for line in commands("docs/how-to/many-questions.md", "sh"):
        run(_SITE.sub(home, line))
    report = Path("brief.html").read_text(encoding="utf-8")
    assert all(question in report for question in questions.splitlines())


def test_long_crawls(home):
    crawler.crawl(demo.QUESTION, [home], db="crawl.db", max_pages=1)
    for line in commands("docs/how-to/long-crawls.md", "sh"):
        run(line)
    assert "calcium" in first_passage("crawl.db")


def test_to_postgresql_and_home_again(home, postgres_db):
    crawler.crawl(demo.QUESTION, [home], db="pumps.db", max_pages=1)
    for line in commands("docs/how-to/cluster.md", "sh"):
        if _DATABASE.search(line):
            run(_DATABASE.sub(shlex.quote(postgres_db), line))
    assert "calcium" in first_passage("pumps-all.db")


@pytest.mark.parametrize("page", ["extraction", "passages", "dates"])
def test_examples_that_fetch_nothing(page):
    run_python(f"docs/explanation/{page}.md")


def test_every_command_in_the_manual_has_only_real_options():
    (client,) = blocks("docs/how-to/agents.md", "json")
    calls = [shlex.split(line, comments=True)[1:] for page in PAGES for line in commands(page, "sh|console")]
    for name, *arguments in [*calls, json.loads(client)["mcpServers"]["forage"]["args"]]:
        command = cli.forage.commands[name]
        command.make_parser(click.Context(command)).parse_args(arguments)
    assert len(calls) > 20
