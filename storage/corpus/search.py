"""The index by which saved passages are found for a new question: their words, and their vectors.

It has one entry for each duplicate cluster. It is filled when a question is first asked, so a crawl
that is never asked pays nothing for it.
"""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import ClauseElement, Table, func, select, text
from sqlalchemy.engine import Dialect

from storage.corpus.citing import LEADS_ITS_CLUSTER
from storage.db.database import Transaction
from storage.db.statements import Statement, one_of, param, upserting
from storage.schema import cluster_vectors, cluster_words, pages, passages

FIRST = -(2**63)  # no cluster comes before it

_VECTORS_PER_READ = 1024


class Unindexed(NamedTuple):
    """A duplicate cluster that the index lacks, and one of its passages."""

    cluster: int
    title: str
    heading: str
    text: str


def _lacking(table: Table, *conditions: ClauseElement) -> Statement:
    entry = select(table.c.cluster).where(table.c.cluster == passages.c.cluster, *conditions)  # type: ignore[arg-type]
    return Statement(
        select(passages.c.cluster).where(~entry.exists()).distinct().order_by(passages.c.cluster)
    )


def _full_text_query(dialect: Dialect) -> ClauseElement:
    """SQLite ranks by BM25. PostgreSQL's rank knows no IDF, so each term's is weighted by its rarity."""
    if dialect.name == "sqlite":
        return text(
            """SELECT rowid FROM cluster_words_fts
            WHERE cluster_words_fts MATCH
                (SELECT group_concat('"' || value || '"*', ' OR ') FROM json_each(:terms))
            ORDER BY rank LIMIT :limit"""
        )
    return text(
        r"""SELECT cluster FROM (
            SELECT cluster, ts_rank(words_fts, query, 1) AS rank,
                ln(1 + CAST(count(*) OVER () AS float) / count(*) OVER (PARTITION BY term)) AS rarity
            FROM json_array_elements_text(CAST(:terms AS json)) AS term,
                CAST(quote_literal(term) || '\:*' AS tsquery) AS query, cluster_words
            WHERE words_fts @@ query
        ) AS hits
        GROUP BY cluster
        ORDER BY sum(rank * rarity) DESC
        LIMIT :limit"""
    )


_LACKING_WORDS = _lacking(cluster_words)
_LACKING_VECTORS = _lacking(cluster_vectors, cluster_vectors.c.model == param("model"))
_of_clusters = one_of(passages.c.cluster, param("clusters"))
_leaders = passages.outerjoin(pages, pages.c.url_id == passages.c.url_id)
_TEXTS = Statement(
    select(passages.c.cluster, pages.c.title, passages.c.heading, passages.c.text)
    .select_from(_leaders)
    .where(_of_clusters, LEADS_ITS_CLUSTER)
    .order_by(passages.c.cluster)
)
_LEADERS = Statement(
    select(passages.c.cluster, passages.c.id).select_from(_leaders).where(_of_clusters, LEADS_ITS_CLUSTER)
)
_ADD_WORDS = upserting(cluster_words, "cluster", keep=["words"])
_ADD_VECTORS = upserting(cluster_vectors, "cluster", ["model", "vectors"])
_PRUNE = [
    Statement(
        table.delete().where(~select(passages.c.id).where(passages.c.cluster == table.c.cluster).exists())
    )
    for table in (cluster_words, cluster_vectors)
]
_VECTORS = Statement(
    select(cluster_vectors.c.cluster, cluster_vectors.c.vectors)
    .where(cluster_vectors.c.cluster > param("after"), cluster_vectors.c.model == param("model"))
    .order_by(cluster_vectors.c.cluster)
    .limit(_VECTORS_PER_READ)
)
_ALLOW_GIN = Statement(select(func.set_config("enable_bitmapscan", "on", True)))
_BY_WORDS = Statement(_full_text_query)


async def lacking(tx: Transaction, model: str | None) -> list[int]:
    """List the clusters that have no vectors by a model, or with None those whose words are not indexed."""
    found = await (tx.run(_LACKING_VECTORS, model=model) if model else tx.run(_LACKING_WORDS))
    return [cluster for (cluster,) in found]


async def texts(tx: Transaction, clusters: Sequence[int]) -> list[Unindexed]:
    """Read what is to be indexed of some clusters."""
    return [Unindexed(*row) for row in await tx.run(_TEXTS, clusters=clusters)]


async def add_words(tx: Transaction, words: Mapping[int, str]) -> None:
    """Index each cluster's words, which are separated by spaces."""
    await tx.each(_ADD_WORDS, ({"cluster": key, "words": value} for key, value in words.items()))


async def add_vectors(tx: Transaction, model: str, vectors: Mapping[int, bytes]) -> None:
    """Store each cluster's vectors, in place of any by another model."""
    await tx.each(
        _ADD_VECTORS, ({"cluster": key, "model": model, "vectors": it} for key, it in vectors.items())
    )


async def prune(tx: Transaction) -> None:
    """Forget the clusters whose passages have all been replaced."""
    for statement in _PRUNE:
        await tx.run(statement)


async def by_words(tx: Transaction, terms: Sequence[str], limit: int) -> list[int]:
    """List the clusters with words that begin as the terms do, best first."""
    if not terms:
        return []
    if tx.shared:
        await tx.run(_ALLOW_GIN)
    return [cluster for (cluster,) in await tx.run(_BY_WORDS, terms=json.dumps(terms), limit=limit)]


async def vectors(tx: Transaction, model: str, after: int) -> list[tuple[int, bytes]]:
    """Read the next clusters after one, each with its vectors."""
    return [(row[0], row[1]) for row in await tx.run(_VECTORS, model=model, after=after)]


async def leaders(tx: Transaction, clusters: Sequence[int]) -> dict[int, int]:
    """Find the id of the passage that is cited for each cluster, if it still has one."""
    return {row[0]: row[1] for row in await tx.run(_LEADERS, clusters=clusters)}
