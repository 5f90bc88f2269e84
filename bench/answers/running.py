"""Running a crawler on many questions, in long-lived processes, with the results cached by commit."""

import hashlib
import json
import os
import queue
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.request import ProxyHandler, build_opener

from w3lib.html import get_meta_refresh

from bench import peers, webs
from bench.answers.scoring import Crawl
from bench.labels import Question
from bench.webs import CACHE, ROOT, Server

SHARED_SCRIPTS = ("anchors.py", "crawl4ai_http.py", "stems.py")
PRODUCT = ("crawler", "storage", "policies")
# With one of these set, a crawl of loopback could call a hosted service.
SERVICE_KEYS = ("JINA_API_KEY", "TAVILY_API_KEY")


class Contender(NamedTuple):
    title: str
    script: str  # in bench/contenders
    peer: str | None = None  # the environment that it runs in, if not ours
    options: Mapping[str, Any] = {}


CONTENDERS = {
    "forage": Contender("Forage", "forage_crawl.py"),
    "best-first": Contender("crawl4ai best-first, URL keywords", "crawl4ai_best_first.py", "crawl4ai"),
    "best-first-text": Contender(
        "crawl4ai best-first, link text", "crawl4ai_best_first.py", "crawl4ai", {"link_text": True}
    ),
    "adaptive": Contender("crawl4ai adaptive, statistical", "crawl4ai_adaptive.py", "crawl4ai"),
    "jina-formula": Contender("DeepResearch's link formula, our rewrite", "jina_formula.py"),
    "breadth-first": Contender("Breadth first, a plain loop", "breadth_first.py"),
}


@dataclass(frozen=True)
class Setup:
    """What is measured: a crawler, its budget and its options. Forage's options are `crawl`'s keywords."""

    crawler: str = "forage"
    fetches: int = 50
    options: Mapping[str, Any] = field(default_factory=dict)
    checkout: Path = ROOT  # where Forage is imported from

    def version(self) -> str:
        """Return a name for the code that runs, which changes whenever that code does."""
        contender = CONTENDERS[self.crawler]
        if self.crawler == "forage":
            return _product_version(self.checkout)
        installed = peers.versions(contender.peer) if contender.peer else ""
        sources = [(peers.SCRIPTS / name).read_text() for name in (contender.script, *SHARED_SCRIPTS)]
        return f"{self.crawler}-{_digest(sources, installed)}"


def run(
    questions: Sequence[Question], setup: Setup, *, processes: int = 1, keep_databases: bool = False
) -> list[Crawl]:
    """Return a crawl for each question, running those that are not cached for this version and setup."""
    folder = CACHE / "crawls" / setup.version() / _digest(setup.fetches, sorted(setup.options.items()))
    folder.mkdir(parents=True, exist_ok=True)
    files = {it: folder / f"{it.id}-{_digest(it.question, it.seeds)}.json" for it in questions}
    due: queue.SimpleQueue[Question] = queue.SimpleQueue()
    missing = [
        it
        for it, file in files.items()
        if not file.with_suffix(".db" if keep_databases else ".json").exists()
    ]
    for question in missing:
        due.put(question)

    def work(servers: Mapping[str, Server], product: Path) -> None:
        with _started(CONTENDERS[setup.crawler], product) as process:
            while question := _take(due):
                _crawl(process, question, setup, servers[question.web], files[question], keep_databases)

    if missing:
        print(f"Running {len(missing)} crawls into {folder}", file=sys.stderr)
        with ExitStack() as stack:
            servers = {web: stack.enter_context(webs.serve(web)) for web in {it.web for it in missing}}
            product = stack.enter_context(_snapshot(setup.checkout))
            threads = stack.enter_context(ThreadPoolExecutor(processes))
            for running in [threads.submit(work, servers, product) for _ in missing[:processes]]:
                running.result()
    return [Crawl.load(question, file) for question, file in files.items()]


def _take(due: queue.SimpleQueue[Question]) -> Question | None:
    try:
        return due.get_nowait()
    except queue.Empty:
        return None


def _crawl(
    process: subprocess.Popen, question: Question, setup: Setup, server: Server, file: Path, keep_db: bool
) -> None:
    """Give one task to a crawler's process, and store its result with the server's log."""
    tag, mark = f"bench-{secrets.token_hex(4)}", server.mark()
    seeds = [seed.url(server.port) for seed in question.seeds]
    with tempfile.TemporaryDirectory() as scratch:
        task = {
            "question": question.question,
            "seeds": seeds if setup.crawler == "forage" else list(map(_after_meta_refresh, seeds)),
            "fetches": setup.fetches,
            "user_agent": f"Forage/{tag}",
            "options": {**CONTENDERS[setup.crawler].options, **setup.options},
            "live_hosts": list(webs.hosts(question.web).values()),
            "db": f"{scratch}/crawl.db",
            "cache": str(CACHE),
        }
        print(json.dumps(task), file=process.stdin, flush=True)
        if not (line := process.stdout.readline()):
            raise SystemExit(f"the crawl for {question.id} failed; its message is above")
        if keep_db:
            shutil.move(task["db"], file.with_suffix(".db"))
    unfinished = file.with_suffix(f".{tag}")
    unfinished.write_text(json.dumps(json.loads(line) | {"requests": server.requests(mark, tag)}))
    unfinished.replace(file)


def _after_meta_refresh(seed: str) -> str:
    """Return the page that a browser would show. No baseline follows a meta refresh, so it gets this free."""
    with build_opener(ProxyHandler({})).open(seed) as reply:
        return get_meta_refresh(reply.read().decode(errors="replace"), reply.url)[1] or seed


def _started(contender: Contender, product: Path) -> subprocess.Popen:
    script = peers.SCRIPTS / contender.script
    command = peers.command(contender.peer, script) if contender.peer else [sys.executable, script]
    environment = peers.environment() if contender.peer else dict(os.environ)
    environment = {name: value for name, value in environment.items() if name not in SERVICE_KEYS}
    environment["PYTHONPATH"] = str(product)
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    )


@contextmanager
def _snapshot(checkout: Path) -> Iterator[Path]:
    """Copy the product aside, so that editing it during a run does not mix two versions."""
    with tempfile.TemporaryDirectory() as folder:
        for package in PRODUCT:
            shutil.copytree(checkout / package, Path(folder, package))
        yield Path(folder)


def _product_version(checkout: Path) -> str:
    """Return the last commit that changed the product, and a digest of any uncommitted change to it."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments, "--", *PRODUCT], cwd=checkout, text=True)

    commit = git("log", "-1", "--format=%h").strip()
    new_files = git("ls-files", "--others", "--exclude-standard").splitlines()
    changes = [git("diff", "--binary", "HEAD"), *((checkout / name).read_bytes() for name in new_files)]
    return f"{commit}+{_digest(*changes)}" if any(changes) else commit


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:10]
