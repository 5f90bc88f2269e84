"""The snippet selection of Jina's node-DeepResearch, with our local embedder and a budget of characters."""

from statistics import fmean

from crawler.models import Models
from policies.passages.chunking import Chunking
from policies.passages.selection import Passage

CHUNK_CHARS = 300


async def cherry_pick(
    question: str, text: str, models: Models, chars: int, chunking: Chunking
) -> list[Passage]:
    """Embed fixed slices, and return the two best windows by mean similarity that fit `chars`.

    The original uses late chunking, for which the local embedder was not trained.
    """
    if len(text) <= chars:
        return [Passage(text, 0, len(text), 1.0, "")]
    slices = [text[start : start + CHUNK_CHARS] for start in range(0, len(text), CHUNK_CHARS)]
    cosines = await models.similarity(question, slices, chunking)
    room = chars // CHUNK_CHARS
    windows = []
    for width in (room - room // 2, room // 2):
        means = [fmean(cosines[first : first + width]) for first in range(len(slices) - width + 1)]
        first = means.index(max(means))
        start, end = first * CHUNK_CHARS, (first + width) * CHUNK_CHARS
        windows.append(Passage(text[start:end], start, min(end, len(text)), means[first], ""))
        cosines[first : first + width] = [float("-inf")] * width
    return [window for window in windows if window.score > float("-inf")]
