"""Finding the saved passages that bear on a new question, by their words and by their meaning."""

import asyncio
import heapq
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from crawler.events import Listener, Notice
from crawler.models import Models
from crawler.models.base import EMBEDDING_MODEL, Vector
from crawler.passages.picking import score_passages
from policies import urls
from policies.answers.parts import parts_of
from policies.answers.results import Finding
from policies.passages import search_index
from policies.passages.search_index import CANDIDATES
from policies.text.strings import counted
from storage.corpus import citing, search
from storage.db.database import Database, Transaction
from storage.records import CitedPassage
from storage.state import CrawlState

_WORD_BATCH, _VECTOR_BATCH = 2000, 128  # passages in one commit
_PROGRESS_SECONDS = 5.0


class Backlog(NamedTuple):
    """The duplicate clusters that the index lacks."""

    words: Sequence[int]
    vectors: Sequence[int]


class Match(NamedTuple):
    """A saved passage, scored for the new question."""

    passage: CitedPassage
    finding: Finding


class PassageSearch:
    """Searches one crawl's passages. `embedder` names the model of `models` if it may embed them all."""

    def __init__(self, models: Models | None, embedder: str | None) -> None:
        self._models, self._embedder = models, embedder

    async def backlog(self, tx: Transaction) -> Backlog:
        """List what must be indexed before a search can find it."""
        vectors = await search.lacking(tx, self._embedder) if self._embedder else []
        if self._embedder and not vectors:  # words are always indexed first
            return Backlog([], [])
        return Backlog(await search.lacking(tx, None), vectors)

    async def index(self, database: Database, backlog: Backlog, on_event: Listener) -> None:
        """Index a backlog in small commits, so that an interruption loses little."""
        await database.write(search.prune)
        for first in range(0, len(backlog.words), _WORD_BATCH):
            batch = await database.read(search.texts, backlog.words[first : first + _WORD_BATCH])
            words = {each.cluster: " ".join(search_index.words(" ".join(each[1:]))) for each in batch}
            await database.write(search.add_words, words)
        on_progress = _progress(len(backlog.vectors), on_event)
        for first in range(0, len(backlog.vectors), _VECTOR_BATCH):
            assert self._models and self._embedder
            on_progress(first)
            batch = await database.read(search.texts, backlog.vectors[first : first + _VECTOR_BATCH])
            windows = {each.cluster: search_index.windows(*each[1:]) for each in batch}
            made = iter(await self._models.vectors([text for texts in windows.values() for text in texts]))
            vectors = {key: b"".join(_packed(next(made)) for _ in texts) for key, texts in windows.items()}
            await database.write(search.add_vectors, self._embedder, vectors)

    async def find(self, database: Database, question: str) -> list[Match]:
        """Score the passages that the index puts first for a question or its parts, best first."""
        queries = [part.query for part in parts_of(question)]
        evidence = await self._evidence(database, queries)
        clusters = [cluster for candidates, _ in evidence for cluster in candidates]
        leaders = await database.read(search.leaders, clusters)
        if not leaders:
            return []
        scorer = self._models.name if self._models else "lexical"
        found = await database.read(citing.passages_by_id, scorer, list(leaders.values()))
        scores = await score_passages(
            question, [(it.title, it.heading, it.text) for it in found], self._models
        )
        for query, (_, bonuses) in zip(queries, evidence, strict=True):
            blended = search_index.blended([it[query] for it in scores], [bonuses.get(it) for it in leaders])
            for by_part, score in zip(scores, blended, strict=True):
                by_part[query] = score
        matches = [
            Match(
                replace(it, question=question, score=max(by_part.values()), focus=0),
                Finding(it.id, it.text, _source(it), by_part, urls.key(it.url).origin),
            )
            for it, by_part in zip(found, scores, strict=True)
        ]
        return sorted(matches, key=lambda each: -each.passage.score)

    async def _evidence(
        self, database: Database, queries: list[str]
    ) -> list[tuple[list[int], dict[int, float]]]:
        """Return each query's candidate clusters, and the log-odds by which the index favours each."""
        clusters, cosines = await self._cosines(database, queries)
        found = []
        for query, of_query in zip(queries, cosines, strict=True):
            by_words = await database.read(search.by_words, search_index.prefixes(query), CANDIDATES)
            by_meaning = [clusters[at] for at in np.argsort(-of_query)[:CANDIDATES]]
            votes = search_index.votes(by_meaning, by_words)
            by_cosine = dict(zip(clusters, (search_index.COSINE_WEIGHT * of_query).tolist(), strict=True))
            found.append((heapq.nlargest(CANDIDATES, votes, key=votes.__getitem__), by_cosine or votes))
        return found

    async def _cosines(self, database: Database, queries: list[str]) -> tuple[list[int], Vector]:
        """Compare the queries with every stored vector. Return the clusters, and a row of cosines a query."""
        clusters: list[int] = []
        cosines = [np.zeros((0, len(queries)), np.float32)]
        if self._models and self._embedder:
            asked = np.array([it / np.linalg.norm(it) for it in await self._models.vectors(queries)])
            after = search.FIRST
            while batch := await database.read(search.vectors, self._embedder, after):
                keys, packed = zip(*batch, strict=True)
                clusters += keys
                after = keys[-1]
                cosines.append(await asyncio.to_thread(_nearest_windows, packed, asked))
        return clusters, np.concatenate(cosines).T


def local_embedder(crawl_state: CrawlState) -> str:
    """Name the model that embeds a crawl's passages on this machine."""
    is_local = crawl_state.settings["routes"]["models"] == "local"
    return (is_local and crawl_state.settings["options"].get("embedding_model")) or EMBEDDING_MODEL


def _source(passage: CitedPassage) -> str:
    return " ".join([passage.title, passage.url, *passage.heading_path, passage.columns])


def _progress(total: int, on_event: Listener) -> Callable[[int], None]:
    """Make a function that now and then says how far the indexing has come."""
    began = said = time.monotonic()

    def note(done: int) -> None:
        nonlocal said
        if done and (now := time.monotonic()) - said >= _PROGRESS_SECONDS:
            said, left = now, (now - began) * (total - done) / done
            wait = counted(round(left), "second") if left < 120 else counted(round(left / 60), "minute")
            on_event(Notice(f"Indexed {done:,} of {total:,} passages, about {wait} to go. This is done once"))

    return note


def _packed(vector: Vector) -> bytes:
    """Keep a vector's direction, in one byte a dimension."""
    return np.rint(vector * 127 / (np.abs(vector).max() or 1)).astype(np.int8).tobytes()


def _nearest_windows(packed: Sequence[bytes], asked: Vector) -> Vector:
    """Return, for each cluster and each query, the cosine of the cluster's nearest window."""
    width = asked.shape[1]
    windows = np.frombuffer(b"".join(packed), np.int8).reshape(-1, width).astype(np.float32)
    lengths = np.sqrt(np.einsum("ij,ij->i", windows, windows)).clip(min=1)
    starts = np.cumsum([0, *map(len, packed[:-1])]) // width
    best: Vector = np.maximum.reduceat(np.einsum("ij,kj->ik", windows, asked) / lengths[:, None], starts)
    return best
