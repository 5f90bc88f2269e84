"""Links that open a page at a passage: a text fragment for the web, a page number for a PDF."""

import re
from urllib.parse import quote

from policies.text.markdown import blocks
from policies.urls import without_fragment

# A browser opens at the first match, so a term must be long enough not to occur earlier.
# Bytes of UTF-8 measure that about equally well in every script.
_START_BYTES = 44
_END_BYTES = 24
_MAX_TERM_BYTES = 300

_WORD = re.compile(r"\w")
_GAP = re.compile(r"\s{2,}|\t|~~")  # a browser folds such space outside code, and shows no ~~ marks
# A term ends at a word boundary. In scripts without spaces, only punctuation is sure to be one.
_PIECE = re.compile(r"[^ 。、，！？；：]+[ 。、，！？；：]*")


def passage_link(url: str, text: str, pdf_page: int | None) -> str:
    """The URL of a page, made to open at the passage `text` (light Markdown)."""
    page = without_fragment(url)
    if pdf_page is not None:
        return f"{page.partition('#')[0]}#page={pdf_page}"
    directives = ["text=" + ",".join(map(_encode, terms)) for terms in _directives(_runs(text)) if terms]
    return f"{page}{'' if '#' in page else '#'}:~:{'&'.join(directives)}" if directives else page


def _runs(text: str) -> list[str]:
    """The most telling stretches that a browser shows unbroken: no term matches across two blocks."""
    runs = [
        (line.kind, run.strip())
        for block in blocks(text)
        for line in block.lines
        for cell in line.cells
        for run in _GAP.split(cell)
        if _WORD.search(run)
    ]
    # Headings and short lines are a last resort: menus and tables of contents repeat them higher up.
    body = [run for kind, run in runs if kind != "heading"]
    return [run for run in body if _size(run) >= _START_BYTES] or body or [run for _, run in runs]


def _directives(runs: list[str]) -> list[list[str]]:
    """The range from the first run to the last, and a spare term in case either fails to match."""
    if not runs:
        return []
    start = _head(runs[0], _START_BYTES)
    end = _tail(runs[-1] if len(runs) > 1 else runs[0].removeprefix(start), _END_BYTES)
    spare = _head(max(runs, key=len), _START_BYTES) if len(runs) > 1 else ""
    return [
        [term for term in terms if 0 < _size(term) <= _MAX_TERM_BYTES] for terms in ([start, end], [spare])
    ]


def _head(run: str, size: int) -> str:
    ends = (piece.end() for piece in _PIECE.finditer(run))
    return run[: next((end for end in ends if _size(run[:end]) >= size), None)].strip()


def _tail(run: str, size: int) -> str:
    reach = max(len(run) - _MAX_TERM_BYTES - 1, 0)  # a term that starts there is too long already
    starts = reversed([piece.start() for piece in _PIECE.finditer(run, reach)])
    return run[next((start for start in starts if _size(run[start:]) >= size), 0) :].strip()


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _encode(term: str) -> str:
    """A dash marks a prefix or suffix in a text fragment, so it is escaped too."""
    return quote(term, safe="", errors="replace").replace("-", "%2D")
