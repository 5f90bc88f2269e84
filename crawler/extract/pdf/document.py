"""Reading a PDF: its text page by page, its links and its dates."""

import ctypes
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium

from crawler.extract.dates import metadata_evidence, text_evidence
from crawler.extract.dates.dating import dated
from crawler.extract.html.blocks import Anchor, Block
from crawler.extract.html.head import as_title
from crawler.extract.html.links import links_in
from crawler.extract.pdf.lines import Line, lines_of, usual_height
from crawler.extract.pdf.margins import without_margins
from crawler.extract.pdf.paragraphs import as_text
from crawler.extract.pdf.words import TextLayer, filled_in
from crawler.page import Page
from policies.errors import Fault, PageError
from policies.urls import MAX_URL_CHARS

MAX_PAGES = 10_000
MAX_TEXT_CHARS = 30_000_000
_MAX_LINKS_A_PAGE = 500
_PDFIUM = threading.Lock()  # the library is not thread-safe, even across documents


def read_pdf(body: bytes, url: str, headers: Mapping[str, str]) -> Page:
    """Read a PDF. Raises PageError if it is encrypted, damaged, too long, or only pictures of text."""
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(body)) as document:
            metadata = document.get_metadata_dict(skip_empty=True)
            pages, anchors = _pages(document)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        raise PageError(Fault.UNFIT, "the PDF is encrypted" if locked else "the PDF is damaged") from None
    if not any(pages):
        raise PageError(Fault.UNFIT, "the PDF has no text layer: it is probably scanned, and needs OCR")
    body_height = usual_height(pages)
    bodies = without_margins(pages, body_height)
    text, starts = as_text(bodies if any(bodies) else pages, body_height)
    first_line = next(line for lines in pages for line in lines)
    page = Page(
        url=url,
        title=as_title(metadata.get("Title", "")) or as_title(" ".join(piece.text for piece in first_line)),
        text=text,
        links=links_in([Block("paragraph", "", anchors)], url, url),
        pdf_page_starts=starts,
    )
    return dated(page, [*metadata_evidence(metadata), *text_evidence(text, "")], headers)


def _pages(document: pypdfium2.PdfDocument) -> tuple[list[list[Line]], list[Anchor]]:
    """The lines of each page, and the links of all."""
    if len(document) > MAX_PAGES:
        raise PageError(Fault.UNFIT, f"the PDF has more than {MAX_PAGES:,} pages")
    if document.get_formtype() == pdfium.FORMTYPE_ACRO_FORM:
        document.init_forms()
    pages: list[list[Line]] = []
    anchors: list[Anchor] = []
    chars = 0
    for number in range(len(document)):
        with closing(document[number]) as page, closing(page.get_textpage()) as layer:
            chars += layer.count_chars()
            if chars > MAX_TEXT_CHARS:
                raise PageError(Fault.UNFIT, f"the PDF has more than {MAX_TEXT_CHARS:,} characters of text")
            pages.append(lines_of(TextLayer(layer).words(), filled_in(page)))
            anchors += _anchors(document, page, layer)
    return pages, anchors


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
