"""Serves the pages of site.toml, and a calendar that never ends."""

import calendar
import re
import tomllib
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

from policies.errors import UsageError

_SITE = tomllib.loads(files(__package__).joinpath("site.toml").read_text(encoding="utf-8"))
_MONTH = re.compile(r"/calendar/(\d{1,9})/(0[1-9]|1[0-2])")


class Server(ThreadingHTTPServer):
    """The demo site, for this machine alone."""

    request_queue_size = 64

    def __init__(self, port: int) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise UsageError(f"cannot serve on port {port}: {error.strerror}; name another --port") from None


class _Handler(BaseHTTPRequestHandler):
    def handle(self) -> None:
        with suppress(ConnectionError):  # an interrupted crawl hangs up
            super().handle()

    def do_GET(self) -> None:
        if self.path == "/robots.txt":
            self._send(_SITE["robots"], "text/plain")
        elif page := _SITE["pages"].get(self.path) or _calendar_page(self.path):
            self._send(_html(page), "text/html")
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: object) -> None:
        """The crawl's own progress tells what was asked for."""

    def _send(self, text: str, content_type: str) -> None:
        body = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _html(page: dict[str, str]) -> str:
    dates = "".join(
        f'<meta property="article:{kind}_time" content="{page[kind]}">'
        for kind in ("published", "modified")
        if kind in page
    )
    layout: str = _SITE["layout"]
    return layout.format_map({"language": "en", "dates": dates} | page)


def _calendar_page(path: str) -> dict[str, str] | None:
    if not (match := _MONTH.fullmatch(path)):
        return None
    year, month = int(match[1]), int(match[2])
    following = f"/calendar/{year + month // 12}/{month % 12 + 1:02}"
    return {
        "title": f"Events in {calendar.month_name[month]} {year}",
        "body": f'<p>Nothing is planned yet.</p><p><a href="{following}">Next month</a></p>',
    }
