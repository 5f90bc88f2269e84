"""Links that open a page at a passage: a text fragment for the web, a page number for a PDF."""

import re
from urllib.parse import quote

from policies.urls import without_fragment

# A browser opens at the first match, so the start must be long enough not to occur earlier.
_START_CHARS = 48
_END_CHARS = 24
_MAX_TERM_CHARS = 100

_FENCE = re.compile(r"\s*(?:```|~~~)")
_HEADING = re.compile(r"#{1,6} ")
_ITEM_MARKS = re.compile(r"\s*(?:(?:[-*+>]|\d+[.)]) +)*")
_CELL_BAR = re.compile(r"(?<!\\)\|")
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
    body, headings = [], []
    in_code = False
    for line in text.splitlines():
        if _FENCE.match(line):
            in_code = not in_code
        elif in_code:
            body.append(line)
        elif _HEADING.match(line):
            headings.append(line.lstrip("#"))
        elif line.startswith("|"):
            body.extend(cell.replace("\\|", "|") for cell in _CELL_BAR.split(line))
        else:
            body.append(_ITEM_MARKS.sub("", line, count=1))
    # A heading is a last resort: a table of contents usually repeats it higher up.
    return [" ".join(run.split()) for run in body if _WORD.search(run)] or [run.strip() for run in headings]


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
