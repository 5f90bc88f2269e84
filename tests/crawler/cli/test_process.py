"""What only a real process shows: signals, pipes, terminals and start-up."""

import asyncio
import os
import pty
import re
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import pytest
from aiohttp import web

from tests.needs import ROOT, require

FORAGE = [sys.executable, "-m", "crawler"]
QUESTION = "How often should a sourdough starter be fed?"
PAGE = '<p>A sourdough starter should be fed often, twice a day. 빵</p><p><a href="/more">More</a></p>'


@pytest.fixture
def crawl(site, tmp_path, monkeypatch):
    """The arguments of a quick crawl into b.db."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    site.pages["/"] = '<meta charset="utf-8">' + PAGE
    return [
        "crawl",
        QUESTION,
        site.url,
        "--db",
        "b.db",
        "--models",
        "none",
        "--delay",
        "0",
        "--no-site-index",
    ]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_gives_the_ending_and_status_130_and_the_crawl_resumes(crawl, site, forage, stop):
    asked = threading.Event()

    async def stall(request):
        asked.set()
        await asyncio.sleep(60)
        return web.Response()

    site.pages["/more"] = stall
    with subprocess.Popen(
        [*FORAGE, *crawl], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert asked.wait(60)
        process.send_signal(stop)
        out, err = process.communicate(timeout=50)
    assert process.returncode == 130 and "Traceback" not in err
    assert "twice a day" in out and "forage resume b.db" in out
    site.pages["/more"] = "<p>The end.</p>"
    assert forage("resume", "b.db").status == 0
    assert site.fetched == ["/", "/more", "/more"]


def test_the_demo_site_is_served_until_ctrl_c(forage):
    command = [*FORAGE, "demo", "--serve", "--port", "0", "--quiet"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip() + "growing/tomato-troubles"
            assert "calcium" in forage("pick", "Why do tomatoes turn black?", url, "--models", "none").out
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 130


@pytest.mark.parametrize("command", ["export", "status"])
def test_a_closed_pipe_ends_the_command_quietly(crawl, forage, command):
    forage(*crawl)
    reading, writing = os.pipe()
    os.close(reading)
    ended = subprocess.run([*FORAGE, command, "b.db"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ended.returncode, ended.stderr) == (1, b"")


def test_a_full_disk_gets_one_message(crawl, forage):
    require(os.path.exists("/dev/full"), "/dev/full")
    forage(*crawl)
    with open("/dev/full", "w") as full:
        ended = subprocess.run([*FORAGE, "export", "b.db"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 1 and re.fullmatch(r"Error: .*No space left.*\n", ended.stderr)


def test_piped_results_are_utf8_in_any_locale(crawl, forage):
    forage(*crawl)
    out = subprocess.check_output([*FORAGE, "export", "b.db"], env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "빵" in out.decode()


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_live_display_and_colour_unless_it_is_refused(crawl, no_color):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    shown = b""
    with subprocess.Popen([*FORAGE, *crawl], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # how Linux signals the end
            while chunk := terminal.read(4096):
                shown += chunk
    assert b"2/100 pages" in shown and b"twice a day" in shown
    assert bool(re.search(rb"\x1b\[(\d+;)*[39]\d(;\d+)*m", shown)) == (not no_color)
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l")  # the cursor is back


@pytest.mark.parametrize("arguments", [["--help"], ["crawl", "--help"]])
def test_help_loads_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "crawler", *arguments]
    imports = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stderr
    assert not re.search(r"\b(aiohttp|sqlalchemy|numpy|jinja2|ctranslate2|trio)\b", imports)
