"""Telling from the words around a date whether it dates the page."""

from policies.date_text import mentions
from policies.dates import Evidence


def text_evidence(text: str, language: str = "") -> list[Evidence]:
    """The date that stands on a line of its own near the top of a text."""
    for line in text[:600].splitlines():
        for mention in mentions(line):
            if len(line) - (mention.end - mention.start) < 20:
                return [Evidence(mention.value(language), "text", "either")]
    return []
