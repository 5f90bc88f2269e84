import io

from rich.console import Console

from crawler.cli import progress
from crawler.events import Download, Notice, Progress


def test_a_piped_download_takes_one_line(capsys):
    with progress.watching(quiet=False) as note:
        for done_bytes in range(0, 470_000_000, 10_000_000):
            note(Download("a/model", done_bytes, 470_000_000))
    assert capsys.readouterr() == ("", "Downloading a/model (470 MB), once.\n")


def test_a_terminal_shows_a_download_and_only_the_latest_pages(monkeypatch):
    terminal = Console(
        file=io.StringIO(),
        force_terminal=True,
        width=60,
        markup=False,
        soft_wrap=True,
        record=True,
        _environ={},
    )
    monkeypatch.setattr(progress, "console", lambda stderr: terminal)
    with progress.watching(quiet=False) as note:
        note(Notice("[red]kept[/]\x1b[2J"))
        for number in range(1, 3001):
            note(Progress(f"http://a.example/{number}/{'x' * 99}", "HTTP 404", number, 5000, 7, 0))
        note(Download("a/model", 120_000_000, 470_000_000))
    shown = terminal.export_text()
    assert "[red]kept[/]\n" in shown and "3,000/5,000 pages  7 passages" in shown and "120/470 MB" in shown
    assert shown.count("HTTP 404") < 300
