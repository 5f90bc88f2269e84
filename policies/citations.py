"""Links that open a page at a passage: a text fragment for the web, a page number for a PDF."""

import re
from urllib.parse import quote

from policies.blocks import blocks
from policies.urls import without_fragment

# A browser opens at the first match, so the start must be long enough not to occur earlier.
_START_CHARS = 48
_END_CHARS = 24
_MAX_TERM_CHARS = 100

_WORD = re.compile(r"\w")
# Where a term may end. In scripts without spaces, only punctuation is sure to be a word boundary.
_BREAK = re.compile(r" |(?<=[。、，！？；：])")


def passage_link(url: str, text: str, pdf_page: int | None) -> str:
    """The URL of a page, made to open at the passage `text` (light Markdown)."""
    page = without_fragment(url)
    if pdf_page is not None:
        return f"{page.partition('#')[0]}#page={pdf_page}"
    terms = _terms(_runs(text))
    if not terms:
        return page
    return f"{page}{'' if '#' in page else '#'}:~:text={','.join(map(_encode, terms))}"


def _runs(text: str) -> list[str]:
    """The stretches that a browser shows within one block each, without our Markdown marks."""
    runs = [
        (line.kind, " ".join(cell.split()))
        for block in blocks(text)
        for line in block.lines
        for cell in line.cells
        if _WORD.search(cell)
    ]
    # A heading is a last resort: a table of contents usually repeats it higher up.
    return [run for kind, run in runs if kind != "heading"] or [run for _, run in runs]


def _terms(runs: list[str]) -> list[str]:
    if not runs:
        return []
    start = _head(runs[0], _START_CHARS)
    end = _tail(runs[-1] if len(runs) > 1 else runs[0][len(start) :].strip(), _END_CHARS)
    return [term for term in (start, end) if term and len(term) <= _MAX_TERM_CHARS]


def _head(run: str, chars: int) -> str:
    cut = _BREAK.search(run, chars)
    return run[: cut.start()] if cut else run


def _tail(run: str, chars: int) -> str:
    cuts = [cut.end() for cut in _BREAK.finditer(run, 0, max(len(run) - chars, 0))]
    return run[cuts[-1] :] if cuts else run


def _encode(term: str) -> str:
    """A dash marks a prefix or suffix in a text fragment, so it is escaped too."""
    return quote(term, safe="", errors="replace").replace("-", "%2D")
