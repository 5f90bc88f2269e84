"""Running `forage crawl` on docweb many times, and scoring each run from the server's log.

The real command runs inside a few long-lived processes, so that the models load once. Their outputs
are kept on disk, since variants of a crawl read mostly the same pages. Neither changes a result, but
no time measured here would mean anything.
"""

import _thread
import hashlib
import io
import multiprocessing
import pickle
import signal
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any, NamedTuple

import click

import crawler
from bench import corpus
from bench.baselines.tokens import pair_tokens
from bench.corpus import CACHE, Docweb, Place, Question, Topic
from crawler.cli import forage
from crawler.engine.link_scoring import LinkScorer
from crawler.models.local import backend as local_backend
from tests import loopback
from tests.standins import reader

READER = "--reader-url=STAND-IN"
_WATCH_SECONDS = 0.1
_IN_FLIGHT = 4  # pages to wait for past the last one that counts, so that all before it are committed


class Order(NamedTuple):
    label: Question | Topic
    options: Sequence[str]
    fetches: int | None = None  # press Ctrl-C after this many, or as soon as the answer is saved


class Run(NamedTuple):
    fetched: list[Place]  # every request but those for robots.txt, in order
    saved: dict[Place, list[str]]
    link_tokens: int  # the reranker's, up to the 25th fetch or the end of the run

    def answered_at(self, answer: str) -> int | None:
        """The number of the first fetch from which a saved passage holds the answer."""
        holds = (any(corpus.answers(text, answer) for text in self.saved.get(at, ())) for at in self.fetched)
        return next((number for number, found in enumerate(holds, 1) if found), None)


def run_all(orders: Sequence[Order], processes: int, *, again: bool) -> list[Run]:
    """Run the orders whose results are not in the cache, or with `again` all of them."""
    files = [CACHE / "runs" / _digest(order).hex() for order in orders]
    due = [(order, file) for order, file in zip(orders, files, strict=True) if again or not file.exists()]
    (CACHE / "runs").mkdir(parents=True, exist_ok=True)
    spawn = multiprocessing.get_context("spawn")
    taken = spawn.Value("i", 0)
    workers = [spawn.Process(target=_work, args=(due, taken)) for _ in due[:processes]]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if any(worker.exitcode for worker in workers):
        raise SystemExit("a crawl failed; its message is above")
    return [pickle.loads(file.read_bytes()) for file in files]


def _work(due: list[tuple[Order, Path]], taken: Any) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    _remember_model_outputs()
    with corpus.serve() as web, loopback.serve(reader.application(reader.Reader())) as reader_url:
        while True:
            with taken.get_lock():
                number, taken.value = taken.value, taken.value + 1
            if number >= len(due):
                return
            order, file = due[number]
            file.write_bytes(pickle.dumps(_run(order, web, reader_url)))


def _run(order: Order, web: Docweb, reader_url: str) -> Run:
    web.forget()
    label = order.label
    options = [option.replace("STAND-IN", reader_url) for option in order.options]
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "crawl.db")
        command = [
            "crawl",
            label.question,
            *(seed.url(web.port) for seed in label.seeds),
            f"--db={db}",
            "--quiet",
        ]
        with ExitStack() as stack:
            stack.enter_context(suppress(click.Abort, KeyboardInterrupt))
            stack.enter_context(redirect_stdout(io.StringIO()))
            tokens = stack.enter_context(_counting_link_tokens(web))
            if isinstance(label, Question) and order.fetches:
                stack.enter_context(_interrupting(lambda: _is_settled(db, label.answer, order.fetches)))
            forage.main([*command, *options], standalone_mode=False)
        saved: dict[Place, list[str]] = {}
        with crawler.open_crawl(db) as crawl:
            for passage in crawl.passages():
                for url in (passage.url, *passage.also_at):
                    saved.setdefault(Place.at(url).file(), []).append(passage.text)
    return Run([place.file() for place in web.fetched()], saved, sum(tokens))


def _is_settled(db: Path, answer: str, fetches: int) -> bool:
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        (spent,) = connection.execute("SELECT coalesce(max(pages), 0) FROM crawl").fetchone()
        (open_leases,) = connection.execute("SELECT count(*) FROM leases").fetchone()
        texts = connection.execute("SELECT text FROM passages").fetchall()
        return spent - open_leases >= fetches + _IN_FLIGHT or any(
            corpus.answers(it, answer) for (it,) in texts
        )
    return False


@contextmanager
def _interrupting(is_time: Callable[[], bool]) -> Iterator[None]:
    over = threading.Event()

    def watch() -> None:
        while not over.wait(_WATCH_SECONDS):
            if is_time() and not over.is_set():
                _thread.interrupt_main()
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()


@contextmanager
def _counting_link_tokens(web: Docweb) -> Iterator[list[int]]:
    score, tokens = LinkScorer._score, []

    async def counted(judge: LinkScorer, opinion: Any, asked: int, texts: list[str]) -> list[float]:
        if opinion == "judged" and len(web.fetched()) <= 25:
            tokens.extend(pair_tokens(judge._questions[asked], texts))
        return await score(judge, opinion, asked, texts)

    LinkScorer._score = counted
    try:
        yield tokens
    finally:
        LinkScorer._score = score


def _remember_model_outputs() -> None:
    store = sqlite3.connect(CACHE / "model-outputs.db", 60, isolation_level=None, check_same_thread=False)
    store.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF; CREATE TABLE IF NOT EXISTS o(k PRIMARY KEY, v)"
    )
    lock = threading.Lock()

    def through(scope: object, items: Sequence[Any], compute: Callable[[list[Any]], list[Any]]) -> list[Any]:
        keys = {_digest((scope, item)): item for item in items}
        with lock:
            rows = store.execute(f"SELECT * FROM o WHERE k IN ({','.join('?' * len(keys))})", list(keys))
            known = {key: pickle.loads(value) for key, value in rows}
        if missing := [key for key in keys if key not in known]:
            known.update(zip(missing, compute([keys[key] for key in missing]), strict=True))
            with lock:
                store.executemany(
                    "REPLACE INTO o VALUES (?, ?)", [(k, pickle.dumps(known[k])) for k in missing]
                )
        return [known[_digest((scope, item))] for item in items]

    backend = local_backend.LocalBackend
    score, embed = backend.score_pairs, backend.embed_groups
    backend.score_pairs = lambda self, question, texts: through(
        (local_backend.RERANK_MODEL, question), texts, lambda new: score(self, question, new)
    )
    backend.embed_groups = lambda self, groups: through(
        local_backend.EMBEDDING_MODEL, [tuple(group) for group in groups], lambda new: embed(self, new)
    )


def _digest(value: object) -> bytes:
    return hashlib.sha256(repr(value).encode()).digest()[:16]
