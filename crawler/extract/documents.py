"""Reading whatever a URL or file holds. The bytes tell its kind; only CSV is known by its type or name."""

import re
from collections.abc import Mapping

from crawler.extract.dates import text_evidence
from crawler.extract.dates.dating import dated
from crawler.extract.html.head import as_title
from crawler.extract.html.page import NO_HEADERS, decode, header, read_html
from crawler.extract.html.tree import check_length
from crawler.extract.markdown import read_markdown
from crawler.page import Page
from policies.errors import Fault, PageError

_SNIFFED_CHARS = 4096
_SIGNATURES = {
    b"\x1f\x8b": "a gzip archive",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF87a": "an image",
    b"GIF89a": "an image",
    b"%!PS": "PostScript",
}
_OFFICE_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")
# The names with which the package of an Office, OpenDocument or EPUB file may begin.
_PACKAGE = re.compile(
    rb"PK\x03\x04.{26}(?:\[Content_Types\]|_rels/|docProps/|word/|xl/|ppt/|customXml/|mimetype|META-INF/(?!MANIFEST))",
    re.S,
)
_PACKAGE_TYPE = re.compile("officedocument|opendocument|epub")
_CSV_TYPE = re.compile(r"(?:text|application)/(?:x-)?(?:csv|(?:comma|tab)-separated-values)")
_CSV_NAME = re.compile(r"[^?#]*\.[ct]sv(?:$|[?#])", re.I)
_PDF = re.compile(rb"[\s\0\xef\xbb\xbf]{0,1024}%PDF-")
_BINARY = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_PROLOGUE = re.compile(r"(?:\s|<\?[^>]*>|<!--.*?-->)*+", re.S)
_HTML_DOCUMENT = re.compile(r"<(?:!doctype\s+html|html|head|body|title|meta|script|frameset)[\s>]", re.I)
_SVG = re.compile(r"<(?:!doctype\s+)?svg[\s>]", re.I)
_TAG = re.compile(r"</[a-z][a-z0-9]*>|<(?:p|br|a href[^<>]*)>", re.I)
_MARKDOWN = re.compile(
    r"\]\((?:https?://|[.#]*/|[\w/-]{1,200}\.(?:md|html?)\b)|^\[[^\]\n]{1,99}\]: http"  # a link
    r"|^```|\A---\r?\n\w+:.*(?:\n.+){0,50}\n---"  # a fence, or front matter
    r"|\A# .*\n(?s:.*?)\s\*\*\w",  # a heading, and later bold text
    re.M,
)
_NOT_PROSE = re.compile(r"text/css|(?:text|application)/(?:x-)?javascript")


def read_document(body: bytes, url: str, headers: Mapping[str, str] = NO_HEADERS) -> Page:
    """Read HTML, a PDF, an office document, an EPUB, CSV, Markdown or plain text.

    Anything else raises PageError."""
    media_type = header(headers, "content-type").partition(";")[0].strip().lower()
    if _PDF.match(body) or (media_type == "application/pdf" and _may_be_pdf(body)):
        from crawler.extract.pdf.document import read_pdf

        return read_pdf(body, url, headers)
    if body.startswith(_OFFICE_SIGNATURES):
        from crawler.extract.office import read_office

        return read_office(body, url, headers)
    for signature, name in _SIGNATURES.items():
        if body.startswith(signature):
            raise _unsupported(name)
    text = decode(body, headers)
    check_length(text)
    opening = text[:_SNIFFED_CHARS]
    if not text or text.isspace():
        raise PageError(Fault.UNFIT, "the document is empty")
    if len(_BINARY.findall(opening)) > len(opening) / 50:
        raise _unsupported("binary data")
    start = _PROLOGUE.sub("", opening, count=1)
    if _SVG.match(start):
        raise _unsupported("an image")
    if not _HTML_DOCUMENT.match(start) and (_CSV_TYPE.fullmatch(media_type) or _CSV_NAME.match(url)):
        from crawler.extract.office import read_csv

        return read_csv(text, url, headers)
    if _HTML_DOCUMENT.match(start) or _is_markup(start, media_type):
        return read_html(text, url, headers)
    if _NOT_PROSE.fullmatch(media_type):
        raise _unsupported("a script or style sheet")
    if "markdown" in media_type or _MARKDOWN.search(text, 0, 10 * _SNIFFED_CHARS):
        return read_markdown(text, url, headers=headers)
    return _read_text(text, url, headers)


def may_be_packed(start: bytes, content_type: str = "") -> bool:
    """Whether a body that begins so may be a PDF, an office document or an EPUB, unlike other archives."""
    if start.startswith(_OFFICE_SIGNATURES[0]):
        return bool(_PACKAGE.match(start) or _PACKAGE_TYPE.search(content_type))
    return start.startswith(_OFFICE_SIGNATURES) or _may_be_pdf(start)


def _may_be_pdf(start: bytes) -> bool:
    return b"%PDF-" in start[:1024]


def _is_markup(start: str, media_type: str) -> bool:
    """Whether text that does not open like an HTML document is HTML all the same."""
    if "html" in media_type:
        return "<" in start or not _MARKDOWN.search(start)
    if media_type.startswith("text/") and "xml" not in media_type:
        return False
    return start.startswith("<") and bool(_TAG.search(start)) and not _MARKDOWN.search(start)


def _read_text(text: str, url: str, headers: Mapping[str, str]) -> Page:
    text = (
        _BINARY.sub("", text.replace("\r\n", "\n").replace("\r", "\n").replace("\f", "\n"))
        .rstrip()
        .lstrip("\n")
    )
    page = Page(url=url, title=as_title(text.lstrip("# \n").partition("\n")[0]), text=text)
    return dated(page, text_evidence(text, ""), headers)


def _unsupported(name: str) -> PageError:
    return PageError(Fault.UNFIT, f"unsupported content: {name}")
