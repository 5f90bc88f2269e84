"""Marking the words of a passage that the question asks about."""

import re
from collections.abc import Callable, Iterator

from markupsafe import Markup, escape

from policies.text.query import Query
from policies.text.scripts import MARKS, UNSPACED

_TOKEN = re.compile(f"(?P<unspaced>[{UNSPACED}]+)|(?:[^\\W{UNSPACED}]|[{MARKS}])+")


def highlighter(question: str) -> Callable[[str], Markup]:
    """A function from text to HTML. It matches as the crawl does: by stem, and by pairs of characters."""
    matches = Query(question).mask

    def highlight(text: str) -> Markup:
        html, done = [], 0
        for start, end in _merged(span for span in _spans(text) if matches(text[span[0] : span[1]])):
            html.append(f"{escape(text[done:start])}<mark>{escape(text[start:end])}</mark>")
            done = end
        return Markup("".join(html)) + text[done:]

    return highlight


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        if token["unspaced"] and end - start > 2:
            yield from ((at, at + 2) for at in range(start, end - 1))
        else:
            yield start, end


def _merged(spans: Iterator[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            start = merged.pop()[0]
        merged.append((start, end))
    return merged
