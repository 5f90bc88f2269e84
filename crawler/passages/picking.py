"""Picks the passages of a page for a question, and scores passages that were picked for another."""

import asyncio
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from crawler.config.settings import Picking
from crawler.models import Models
from crawler.page import Page
from crawler.passages.cascade import INLINE_CHARS, Effort, score_chunks
from policies.answers.parts import parts_of
from policies.passages.chunking import CHUNK_CHARS
from policies.passages.outline import Outline
from policies.passages.scores import MIN_SCORE, bar, within_reach
from policies.passages.selection import Passage, Scored, select
from policies.text.languages import Question
from policies.text.query import query_for

_LEAST_CHUNK_CHARS = 80
_LABEL_CHARS = 30
# How many chunks of a page the embedder may read; more if `page_chars` could hold more.
_READ_IN_A_CRAWL, _READ_ALONE = 14, 32
_CHARS_PER_READ = 250
_READ_OF_A_PASSAGE = 2


async def outline_of(page: Page, picking: Picking) -> Outline:
    """Return a page's chunks, which serve every question."""

    def cut() -> Outline:
        return Outline(
            page.text,
            page.title,
            link_texts=_link_labels(page),
            entries=[entry[:2] for entry in page.entries],
            doubtful=page.doubtful,
            chunk_chars=max(_LEAST_CHUNK_CHARS, min(CHUNK_CHARS, picking.page_chars)),
        )

    return cut() if len(page.text) <= INLINE_CHARS else await asyncio.to_thread(cut)


def _link_labels(page: Page) -> Iterator[str]:
    """Yield the link texts that only point elsewhere. A long one that leaves the site is news in itself."""
    origin = "/".join(page.url.split("/")[:3])
    return (it.text for it in page.links if len(it.text) <= _LABEL_CHARS or it.url.startswith(origin))


async def pick_passages(
    question: str,
    outline: Outline,
    picking: Picking,
    models: Models | None,
    *,
    best: Mapping[str, float] | None = None,
    rewrites: Sequence[str] = (),
) -> list[Passage]:
    """Return the passages of a page that bear on a question, best first.

    `best` holds the best score so far for the query of each part of the question. It raises the bar, unless
    `picking` has a `min_score`. `rewrites` are other wordings of the question; a chunk scores for the best.
    """
    if not outline.chunks:
        return []
    is_custom = models is not None and models.is_custom
    room = picking.page_chars // _CHARS_PER_READ
    parts, best_scores = {}, best or {part.query: 0.0 for part in parts_of(question)}
    for query, best_score in best_scores.items():
        least = picking.min_score
        if least is None:
            least = MIN_SCORE if is_custom else bar(best_score)
        effort = Effort(max(_READ_ALONE, room))  # only a crawl has other pages to save time for
        if best:
            long_shot = min(least, within_reach(max(best_score, MIN_SCORE)))
            effort = Effort(max(_READ_IN_A_CRAWL, room), least, long_shot)
        own_rewrites = (it for it in rewrites if _nearest(it, best_scores) == query)
        wordings = [Question(query, query_for(question).language), *own_rewrites]
        scores = [await score_chunks(it, outline, models, effort, picking.chunking) for it in wordings]
        parts[query] = Scored(np.max(scores, axis=0), least)
    if all(part.scores.max() < part.least for part in parts.values()):
        return []
    return select(outline, parts, picking.page_chars, fill=is_custom or picking.min_score == 0)


def _nearest(rewrite: str, queries: Iterable[str]) -> str:
    """Return the query of the part that a rewrite shares most terms with."""
    return max(queries, key=lambda query: query_for(query).mask(rewrite).bit_count())


async def score_passages(
    question: str, passages: Sequence[tuple[str, str, str]], models: Models | None
) -> list[dict[str, float]]:
    """Return, for each title, heading and text, its score for the query of each part of a question."""
    queries, effort = [part.query for part in parts_of(question)], Effort(_READ_OF_A_PASSAGE)

    async def score(title: str, heading: str, text: str) -> dict[str, float]:
        outline = Outline(f"# {heading}\n\n{text}" if heading and not text.startswith("#") else text, title)
        return {it: float(np.max(await score_chunks(it, outline, models, effort))) for it in queries}

    return await asyncio.gather(*(score(*passage) for passage in passages))
