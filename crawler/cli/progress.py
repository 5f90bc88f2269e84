"""What a running job shows on stderr: a live display on a terminal, plain lines elsewhere."""

import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from crawler.cli.terminal import console
from crawler.events import Download, Event, Listener, Notice, Progress, ignore
from crawler.exports.text import one_line
from policies.text.strings import counted

_REDRAWS_PER_SECOND = 4
_RECENT_PAGES = 5
_BAR_CELLS = 20
_OUTCOME_CELLS = 22


@contextmanager
def watching(quiet: bool) -> Iterator[Listener]:
    """Yield a listener that shows a job's events until the block ends."""
    errors = console(stderr=True)
    if quiet:
        yield ignore
    elif errors.is_interactive:
        display = _Display(errors)
        with Live(
            console=errors,
            get_renderable=display.draw,
            refresh_per_second=_REDRAWS_PER_SECOND,
            transient=True,
            redirect_stdout=False,
        ):
            yield display.note
    else:
        yield _Lines().note


class _Lines:
    """One line for each notice and page, and one as a download starts."""

    def __init__(self) -> None:
        self._models: set[str] = set()
        self._pages = 0

    def note(self, event: Event) -> None:
        match event:
            case Notice():
                line = event.text
            case Progress():
                number = (
                    "-" if event.pages == self._pages else event.pages
                )  # as for a redirect, which is free
                self._pages = event.pages
                line = f"[{number}/{event.max_pages}] {event.url} {event.outcome}"
            case Download() if event.model not in self._models:
                self._models.add(event.model)
                line = f"Downloading {event.model} ({_megabytes(event.total_bytes)} MB), once."
            case _:
                return
        sys.stderr.write(one_line(line) + "\n")


class _Display:
    """The live display. It is drawn at its own slow rate, however fast the events come."""

    def __init__(self, errors: Console) -> None:
        self._errors = errors
        self._recent: deque[Progress] = deque(maxlen=_RECENT_PAGES)
        self._download: Download | None = None
        self._spinner = Spinner("line", style="cyan")
        self._started = time.monotonic()

    def note(self, event: Event) -> None:
        match event:
            case Notice():
                self._errors.print(one_line(event.text))
            case Progress():
                self._recent.append(event)
            case Download():
                self._download = event if event.done_bytes < event.total_bytes else None

    def draw(self) -> RenderableType:
        recent, download = self._recent.copy(), self._download  # the crawl's thread goes on writing
        lines = Table.grid()
        for page in recent:
            outcome = one_line(page.outcome, _OUTCOME_CELLS).ljust(_OUTCOME_CELLS)
            style = "green" if page.outcome[:1].isdigit() else "dim"
            lines.add_row(_clipped(f"  {outcome} {one_line(page.url)}", style))
        if recent:
            lines.add_row(self._bar(recent[-1].pages, recent[-1].max_pages, self._summary(recent[-1])))
        if download:
            sizes = f"{_megabytes(download.done_bytes)}/{_megabytes(download.total_bytes)} MB"
            label = f"{sizes}  {one_line(download.model)}"
            lines.add_row(self._bar(download.done_bytes, download.total_bytes, label))
        if not recent and not download:
            lines.add_row(self._bar(0, 1, "Starting"))
        return lines

    def _summary(self, now: Progress) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        tokens = [counted(now.tokens, "token")] if now.tokens else []
        pages = f"{now.pages:,}/{now.max_pages:,} pages"
        return "  ".join([pages, counted(now.passages, "passage"), *tokens, f"{minutes}:{seconds:02}"])

    def _bar(self, done: int, total: int, label: str) -> Table:
        row = Table.grid(padding=(0, 1))
        row.add_column(min_width=1)
        row.add_column(min_width=_BAR_CELLS)
        row.add_column(max_width=max(1, self._errors.width - _BAR_CELLS - 3))
        row.add_row(
            self._spinner, ProgressBar(total, done, _BAR_CELLS, complete_style="cyan"), _clipped(label)
        )
        return row


def _clipped(text: str, style: str = "") -> Text:
    return Text(text, style, no_wrap=True, overflow="ellipsis")


def _megabytes(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:,.0f}"
