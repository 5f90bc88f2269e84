"""docweb as the benchmarks see it: its questions, topics and pages, and a server whose log can be read."""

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
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from bench.docweb import server

ROOT = Path(__file__).resolve().parent.parent
LABELS = ROOT / "bench" / "docweb"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "forage-bench"
PARTS = ("shared", "tune", "test")
DEAD_HOSTS = "127.0.99.*"
DEFAULT_PORT = 8800

SITE_AT = {host: site.name for host, site in server.HOSTS.items()} | {server.PORTAL: "portal"}
HOST_OF = {name: host for host, name in SITE_AT.items()}


class Place(NamedTuple):
    """A page of docweb, whatever port it is served on. A dead host stands as its own site."""

    site: str
    path: str

    @classmethod
    def at(cls, url: str) -> "Place":
        parts = urlsplit(url)
        host = parts.hostname or ""
        return cls(SITE_AT.get(host, host), unquote(parts.path) or "/")

    def url(self, port: int = DEFAULT_PORT) -> str:
        return f"http://{HOST_OF[self.site]}:{port}{quote(self.path)}"

    def body(self, port: int = DEFAULT_PORT) -> bytes:
        """The bytes that a server on `port` sends for this page, without asking one."""
        return self.reply(port).body

    def reply(self, port: int = DEFAULT_PORT) -> server.Reply:
        # Past the server's cache, which would end up holding all of docweb.
        return server.load.__wrapped__(HOST_OF[self.site], self.path, port)

    def file(self) -> "Place":
        """The name that labels use for this page: a folder stands for its index.html."""
        return Place(self.site, self.path + "index.html") if self.path.endswith("/") else self


@dataclass(frozen=True)
class Question:
    id: str
    question: str
    lang: str
    site: str
    seeds: tuple[Place, ...]
    gold: tuple[Place, ...]
    answer: str
    depth: int
    kind: str
    part: str = "shared"


@dataclass(frozen=True)
class Topic:
    """A broad question, and the section of a site that a harvest should cover."""

    id: str
    question: str
    site: str
    seeds: tuple[Place, ...]
    pages: tuple[Place, ...]
    part: str


def records(name: str) -> list[dict[str, Any]]:
    """The lines of one of docweb's label files, with each {site, path} as a Place."""
    lines = (LABELS / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line, object_hook=_with_places) for line in lines]


def _with_places(fields: dict[str, Any]) -> Any:
    if fields.keys() == {"site", "path"}:
        return Place(**fields)
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}


def questions(*parts: str) -> list[Question]:
    """The questions of the named parts: "shared", "tune" or "test"."""
    if unknown := set(parts) - set(PARTS):
        raise ValueError(f"no part named {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}")
    every = [Question(**fields) for fields in records("questions.jsonl") + records("more-questions.jsonl")]
    return [question for question in every if question.part in parts]


def topics(part: str = "test") -> list[Topic]:
    """The harvest topics of one part: "tune" or "test"."""
    return [Topic(**fields) for fields in records("topics.jsonl") if fields["part"] == part]


def squeezed(text: str) -> str:
    """The letters and digits of a text, casefolded."""
    return re.sub(r"[\W_]+", "", text.casefold())


def answers(text: str, answer: str) -> bool:
    return squeezed(answer) in squeezed(text)


class Request(NamedTuple):
    place: Place
    status: int
    size_bytes: int


@dataclass(frozen=True)
class Docweb:
    """A running docweb."""

    port: int
    log: Path

    def requests(self) -> list[Request]:
        """Every request since the last `forget`, in order, but for those for robots.txt."""
        return [
            Request(Place.at(f"http://{entry['host']}{entry['path']}"), entry["status"], entry["bytes"])
            for entry in map(json.loads, self.log.read_text().splitlines())
            if entry["path"] != "/robots.txt"
        ]

    def fetched(self) -> list[Place]:
        return [request.place for request in self.requests()]

    def forget(self) -> None:
        self.log.write_text("")


@contextmanager
def serve(latency_ms: float = 0) -> Iterator[Docweb]:
    """Serve docweb on a free port, from a process of its own so that its CPU time is nobody's."""
    with socket.create_server((server.PORTAL, 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "access.jsonl")
        options = [f"--port={port}", f"--latency-ms={latency_ms}", f"--log={log}"]
        command = [sys.executable, "-m", "bench.docweb", "serve", *options]
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as process:
            try:
                if not (process.stdout and process.stdout.readline()):
                    raise RuntimeError("docweb did not start; its own message is above")
                yield Docweb(port, log)
            finally:
                process.terminate()
