"""The three offline webs: their sites, the names of their pages, and servers whose logs can be read.

docweb is part of this package. wildweb and liveweb hold other people's data, so they are read from a
`shared` folder beside the checkout, or from the folder that FORAGE_SHARED names.
"""

import functools
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from bench.docweb import server as docweb

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("FORAGE_SHARED") or ROOT.parent / "shared")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "forage-bench"
DEFAULT_PORT = 8800
DEAD_HOSTS = "127.0.99.*"  # docweb's stand-ins for the rest of the internet


class Web(NamedTuple):
    network: str  # the start of its loopback addresses
    program: Path
    unseen: frozenset[str]  # sites that nothing is tuned, fitted or debugged on


WEBS = {
    "docweb": Web("127.0.", Path(docweb.__file__), frozenset({"sqlite", "apache", "django", "nodejs"})),
    "wildweb": Web(
        "127.1.", SHARED / "wildweb/wildweb.py", frozenset({"gazette", "okfde", "schoolofopen", "grimgrains"})
    ),
    "liveweb": Web("127.2.", SHARED / "liveweb/liveweb.py", frozenset({"dokuwiki", "shell"})),
}
NEEDS_JAVASCRIPT = frozenset({"docsify", "app", "shell"})


@functools.cache
def hosts(web: str) -> dict[str, str]:
    """Return the loopback address of each of a web's sites, by name."""
    if not WEBS[web].program.exists():
        raise SystemExit(f"{web} needs {WEBS[web].program}; FORAGE_SHARED can name another folder")
    bases = json.loads(subprocess.check_output([sys.executable, "-B", WEBS[web].program, "sites"]))
    return {site: urlsplit(base).hostname for site, base in bases.items()}


def web_of(site: str) -> str:
    """Return the name of the web that has this site. "portal" is docweb's."""
    for web in WEBS:
        if site in hosts(web):
            return web
    raise SystemExit(f"no web has a site named {site}")


class Place(NamedTuple):
    """A URL of one of the webs, whatever port it is served on. A dead host stands as its own site."""

    site: str
    path: str  # percent-decoded, with any query and hash route

    @classmethod
    def at(cls, url: str) -> "Place":
        _, netloc, path, query, fragment = urlsplit(url)
        host = netloc.partition(":")[0]
        known = (hosts(name).items() for name, web in WEBS.items() if host.startswith(web.network))
        site = next((site for site, address in next(known, ()) if address == host), host)
        route = f"#{fragment}" if fragment.startswith(("/", "!/")) else ""
        return cls(site, unquote((path or "/") + (f"?{query}" if query else "") + route))

    def url(self, port: int = DEFAULT_PORT) -> str:
        return f"http://{hosts(web_of(self.site))[self.site]}:{port}{quote(self.path, safe='/?=&:(),')}"

    def page(self) -> "Place":
        """Return one name for all the URLs that serve this page. Only liveweb's servers read the query."""
        if self.site[0].isdigit() or web_of(self.site) == "liveweb":
            return self
        # A copy made with wget has files named like "index.html?p=7.html", and each is a page of its own.
        file = self.path if self.path.endswith(".html") else self.path.partition("?")[0]
        return Place(self.site, re.sub(r"/index\.html$|\.html$|/$", "", file))

    def reply(self) -> docweb.Reply:
        """Return what docweb's server sends for this page, without asking one."""
        # Past the server's cache, which would end up holding all of docweb.
        return docweb.load.__wrapped__(hosts("docweb")[self.site], self.path, DEFAULT_PORT)


class Request(NamedTuple):
    place: Place
    status: int
    time: float
    size_bytes: int = 0  # only docweb logs it


@dataclass(frozen=True)
class Server:
    """A running web."""

    port: int
    log: Path

    def mark(self) -> int:
        """Return the present end of the log, for `requests`."""
        return self.log.stat().st_size

    def requests(self, since: int = 0, user_agent: str = "") -> list[Request]:
        """Return the requests after a mark whose User-Agent holds `user_agent`, less those for robots.txt."""
        with self.log.open("rb") as log:
            log.seek(since)
            entries = [json.loads(line) for line in log if user_agent.encode() in line and line[-1:] == b"\n"]
        return [
            Request(
                Place.at(f"http://{it['host']}{it['path']}"), it["status"], it["time"], it.get("bytes", 0)
            )
            for it in entries
            if it["path"] != "/robots.txt"
        ]


@contextmanager
def serve(web: str = "docweb", latency_ms: float = 0) -> Iterator[Server]:
    """Serve a web on a free port, from a process of its own so that its CPU time is nobody's.

    liveweb can be served only once on a machine. To use a server that is already running, set a variable
    such as FORAGE_BENCH_LIVEWEB to its port and log, as in `9000:/tmp/liveweb.log`.
    """
    if running := os.environ.get(f"FORAGE_BENCH_{web.upper()}"):
        port, _, log = running.partition(":")
        yield Server(int(port), Path(log))
        return
    with socket.create_server((next(iter(hosts(web).values())), 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        server = Server(port, Path(folder, "access.jsonl"))
        command = [sys.executable, "-B", WEBS[web].program, "serve", f"--port={port}", f"--log={server.log}"]
        command += [f"--latency-ms={latency_ms}"] if latency_ms else []
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                if not process.stdout.readline():
                    raise SystemExit(f"{web} did not start; its own message is above")
                yield server
            finally:
                process.terminate()
