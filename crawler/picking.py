"""Picks the passages of one page."""

from dataclasses import dataclass

from crawler.models import Models
from policies.chunking import Chunking, chunks, sections
from policies.lexical import query_for
from policies.windows import Passage, assemble

MIN_SCORE = 0.3
ANSWER_SCORE = 0.7


@dataclass(frozen=True, slots=True)
class Picking:
    page_chars: int = 3000
    min_score: float = MIN_SCORE
    chunking: Chunking = "auto"


async def pick_passages(
    question: str,
    text: str,
    picking: Picking,
    models: Models | None,
    *,
    title: str = "",
    thorough: bool = True,
) -> list[Passage]:
    query = query_for(question)
    size = min(600, picking.page_chars)
    scored = [
        (query.mask(text[it.start : it.end]).bit_count() / max(1, len(query.terms)), it)
        for section in sections(text)
        for it in chunks(text, section, size)
    ]
    if models:
        best = [it for _, it in sorted(scored, key=lambda pair: -pair[0])[: 6 if thorough else 1]]
        scored = list(
            zip(await models.rerank(question, [text[it.start : it.end] for it in best]), best, strict=True)
        )
    return assemble(text, [pair for pair in scored if pair[0] >= picking.min_score], picking.page_chars)
