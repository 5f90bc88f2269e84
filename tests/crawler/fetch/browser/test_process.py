"""Getting a browser, and leaving none behind."""

import os
import re
import signal
import subprocess

import psutil
import pytest

import crawler
from crawler.fetch.browser import install
from tests.crawler.engine.sites import COMMAND, FLAGS, QUESTION, Notices, crawl, hub, reply, sources, until
from tests.crawler.fetch.browser.apps import app, showing


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_no_browser_and_no_profile_outlives_forage(file, site, tmp_path_factory, ending):
    temporary = tmp_path_factory.mktemp("t")
    site.pages = {"/": app("await fetch('/began'); while (true);"), "/began": reply()}
    command = [*COMMAND, "crawl", QUESTION, site.url, "--db", file, *FLAGS]
    with subprocess.Popen(
        command,
        env=os.environ | dict.fromkeys(("TMPDIR", "XDG_CONFIG_HOME"), str(temporary)),
        stdout=subprocess.DEVNULL,
    ) as forage:
        until(lambda: "/began" in site.fetched)
        children = psutil.Process(forage.pid).children(recursive=True)
        forage.send_signal(ending)
    assert len(children) > 2
    until(lambda: all(map(is_gone, children)))
    assert list(temporary.iterdir()) == []


def test_a_browser_that_dies_is_started_again(file, site):
    async def kill_the_browser(request):
        site.pages["/api"] = reply()
        (driver,) = (each for each in psutil.Process().children() if "run-driver" in each.cmdline())
        driver.children()[0].kill()
        return await reply(wait=1)(request)

    site.pages = {"/": app("await fetch('/api');" + showing("home")), "/api": kill_the_browser}
    assert sources(crawl(file, site)) == ["/"]


def test_without_a_browser_the_ending_counts_the_pages_and_a_resume_renders_them(file, site, monkeypatch):
    site.pages = hub(3) | {f"/p{number}": app(showing(f"p{number}")) for number in range(2)}
    with monkeypatch.context() as lacking:
        lacking.setattr(install, "has_playwright", lambda: False)
        status = crawl(file, site, on_event=(notices := Notices())).status
    assert (status.obstacle.kind, status.obstacle.urls) == ("javascript", 2)
    assert re.search(f"-m pip install playwright && .* resume {re.escape(str(file))}", status.stop_detail)
    assert sum("JavaScript" in text for text in notices) == 1
    assert sources(crawler.resume(file)) == ["/p0", "/p1", "/p2"]


def test_a_browser_that_was_asked_for_and_cannot_be_had_is_an_error(file, site, monkeypatch):
    with pytest.raises(crawler.UsageError, match="not a program"):
        crawl(file, site, browser="no-such-browser")
    with pytest.raises(crawler.RunError, match="did not start"):
        crawl(file, site, browser="false", render="always")
    monkeypatch.setattr(install, "has_playwright", lambda: False)
    with pytest.raises(crawler.RunError, match="pip install playwright"):
        crawl(file, site, render="always")
    assert site.log == [] and not file.exists()


@pytest.mark.parametrize(("user", "is_sandboxed"), [(1000, True), (0, False)], ids=["a user", "root"])
def test_the_sandbox_is_on_unless_forage_runs_as_root(file, site, tmp_path, monkeypatch, user, is_sandboxed):
    program = tmp_path / "browser"
    program.write_text('#!/bin/sh\necho "$@" > "$0.arguments"\n')
    program.chmod(0o755)
    monkeypatch.setattr(os, "geteuid", lambda: user)
    with pytest.raises(crawler.RunError, match="did not start"):
        crawl(file, site, browser=str(program), render="always")
    assert ("--no-sandbox" not in program.with_suffix(".arguments").read_text()) == is_sandboxed
