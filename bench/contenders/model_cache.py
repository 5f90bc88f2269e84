"""A disk cache for the local models' outputs, since variants of a crawl read mostly the same texts.

It changes no result, but no time that is measured with it means anything.
"""

import hashlib
import importlib
import pickle
import pkgutil
import sqlite3
import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import crawler.models

# A model is known by what it makes of this, so that other weights or other pooling get other keys.
PROBE = "Which model is this? 12 Modelle, 模型"


class Store:
    def __init__(self, file: Path) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(file, timeout=120, check_same_thread=False)
        self._db.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
            "CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, value BLOB)"
        )

    def get(
        self, scope: object, items: Sequence[Any], compute: Callable[[list[Any]], list[Any]]
    ) -> list[Any]:
        """Return the output for each item, calling `compute` once with those that are not stored."""
        keys = [_digest(repr((scope, item)).encode()) for item in items]
        with self._lock:
            query = "SELECT key, value FROM outputs WHERE key = ?"
            known = {key: pickle.loads(value) for it in keys for key, value in self._db.execute(query, [it])}
        if missing := {key: item for key, item in zip(keys, items, strict=True) if key not in known}:
            known.update(zip(missing, compute(list(missing.values())), strict=True))
            with self._lock, self._db:
                rows = [(key, pickle.dumps(known[key])) for key in missing]
                self._db.executemany("REPLACE INTO outputs VALUES (?, ?)", rows)
        return [known[key] for key in keys]


@cache
def install(folder: Path) -> None:
    """Put the cache in front of the methods of `Encoder` through which all inference goes."""
    folder.mkdir(parents=True, exist_ok=True)
    store, encoder = Store(folder / "model-outputs.db"), _encoder_class()
    logits, vectors = encoder.logits, encoder.vectors
    reranker_id = cache(lambda model: logits(model, PROBE, [PROBE]))
    embedder_id = cache(lambda model: _digest(vectors(model, [[PROBE]])[0][0].tobytes()))
    encoder.logits = lambda model, question, texts: store.get(
        (reranker_id(model), question), texts, lambda new: logits(model, question, new)
    )
    encoder.vectors = lambda model, groups: store.get(
        embedder_id(model), [tuple(group) for group in groups], lambda new: vectors(model, new)
    )
    if late_matches := getattr(encoder, "late_matches", None):  # 0.1.0 has none
        encoder.late_matches = lambda model, question, texts: store.get(
            (embedder_id(model), question), texts, lambda new: late_matches(model, question, new)
        )


def _encoder_class() -> type:
    """Find `Encoder`, which other commits may keep in another package."""
    modules = pkgutil.walk_packages(crawler.models.__path__, "crawler.models.")
    return importlib.import_module(next(it.name for it in modules if it.name.endswith(".encoder"))).Encoder


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]
