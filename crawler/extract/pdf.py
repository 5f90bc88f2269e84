"""Reading a PDF: its text page by page, its links and its dates."""

import ctypes
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import pairwise

import pypdfium2
import pypdfium2.raw as pdfium

from crawler.extract.dates import metadata_evidence, text_evidence
from crawler.extract.dates.dating import dated
from crawler.extract.html.blocks import Anchor, Block
from crawler.extract.html.head import as_title
from crawler.extract.html.links import links_in
from crawler.page import Page
from policies.errors import Fault, PageError
from policies.text.scripts import FULL_WIDTH, HAN, KANA
from policies.urls import MAX_URL_CHARS

MAX_PAGES = 10_000
MAX_TEXT_CHARS = 30_000_000
_MAX_LINKS_A_PAGE = 500
_PDFIUM = threading.Lock()  # the library is not thread-safe, even across documents
_SOFT_HYPHENS = re.compile("[\x02\xad\ufffe]\n?")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f]")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
_LIGATURE = re.compile("[ﬀ-ﬄ]")
_BULLETS = ("•", "◦", "▪", "●", "- ")
_UNSPACED = re.compile(f"[{KANA}{HAN}{FULL_WIDTH}]")


def read_pdf(body: bytes, url: str, headers: Mapping[str, str]) -> Page:
    """Raises PageError for a file that is encrypted, damaged, too long, or only pictures of text."""
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(body)) as document:
            metadata = document.get_metadata_dict(skip_empty=True)
            sheets = list(_sheets(document))
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        raise PageError(Fault.UNFIT, "the PDF is encrypted" if locked else "the PDF is damaged") from None
    starts, length = [], 0
    for sheet in sheets:
        starts.append(length)
        length += len(sheet.text) + 2 if sheet.text else 0
    text = "\n\n".join(sheet.text for sheet in sheets if sheet.text)
    if not text:
        raise PageError(Fault.UNFIT, "the PDF has no text layer: it is probably scanned, and needs OCR")
    page = Page(
        url=url,
        title=as_title(metadata.get("Title", "")) or as_title(text.partition("\n")[0]),
        text=text,
        links=links_in(sheets, url, url),
        pdf_page_starts=starts,
    )
    return dated(page, [*metadata_evidence(metadata), *text_evidence(text, "")], headers)


def _sheets(document: pypdfium2.PdfDocument) -> Iterator[Block]:
    """One block for each page."""
    if len(document) > MAX_PAGES:
        raise PageError(Fault.UNFIT, f"the PDF has more than {MAX_PAGES:,} pages")
    chars = 0
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as layer:
            text = _paragraphs(layer.get_text_range())
            anchors = list(_anchors(document, page, layer))
        chars += len(text)
        if chars > MAX_TEXT_CHARS:
            raise PageError(Fault.UNFIT, f"the PDF has more than {MAX_TEXT_CHARS:,} characters of text")
        yield Block("paragraph", text, anchors)


def _paragraphs(raw: str) -> str:
    """Rejoin the lines of each paragraph: a line that fills the column runs on into the next."""
    raw = _CONTROLS.sub("", _SOFT_HYPHENS.sub("", raw.replace("\r\n", "\n")))
    raw = _LIGATURE.sub(lambda match: _LIGATURES[match[0]], raw)
    lines = [line for line in map(str.strip, raw.split("\n")) if line]
    if not lines:
        return ""
    column_chars = sorted(map(len, lines))[len(lines) * 9 // 10]
    parts = []
    for line, following in pairwise(lines):
        if len(line) >= max(0.8 * column_chars, 20) and not following.startswith(_BULLETS):
            parts += [line, "" if _UNSPACED.match(line[-1]) else " "]
        else:
            parts += [line, "\n\n" if line[-1] in ".!?:。！？" else "\n"]
    return "".join([*parts, lines[-1]])


def _anchors(
    document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage, layer: pypdfium2.PdfTextPage
) -> Iterator[Anchor]:
    position, link, box = ctypes.c_int(0), pdfium.FPDF_LINK(), pdfium.FS_RECTF()
    address = ctypes.create_string_buffer(MAX_URL_CHARS)
    for _ in range(_MAX_LINKS_A_PAGE):
        if not pdfium.FPDFLink_Enumerate(page, position, link):
            return
        action = pdfium.FPDFLink_GetAction(link)
        if action and 1 < pdfium.FPDFAction_GetURIPath(document, action, address, len(address)) <= len(
            address
        ):
            pdfium.FPDFLink_GetAnnotRect(link, box)
            label = layer.get_text_bounded(box.left, box.bottom, box.right, box.top)
            yield Anchor(address.value.decode(errors="replace"), as_title(label))
