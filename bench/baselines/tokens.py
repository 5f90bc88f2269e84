"""One way to count reranker tokens, for every crawler in a comparison."""

from collections.abc import Sequence

from crawler.events import ignore
from crawler.models.local import encoder
from crawler.models.local.backend import RERANK_MODEL
from crawler.models.local.cache import converted


def pair_tokens(question: str, texts: Sequence[str]) -> list[int]:
    """The local reranker's tokens for each pair of question and text, without the separators."""
    tokens = encoder.load(converted(RERANK_MODEL, ignore)).tokens
    asked = len(tokens(question))
    return [asked + len(tokens(text)) for text in texts]
