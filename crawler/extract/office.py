"""Reading Word, PowerPoint, Excel, OpenDocument, RTF, EPUB and CSV, by way of anydoc's Markdown."""

import html
import io
import re
import zipfile
import zlib
from collections.abc import Mapping

import anydoc

from crawler.extract.dates import metadata_evidence
from crawler.extract.markdown import read_markdown
from crawler.page import Page
from policies.errors import Fault, PageError

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_PARTS = 20_000
_MAX_PROPERTIES_BYTES = 200_000
_PROPERTIES = re.compile(r"docProps/core\.xml|meta\.xml|.*\.opf")
_PROPERTY = re.compile(
    r"<(?:dc|dcterms|meta):(title|language|created|creation-date|modified|date)\b[^>]*>([^<]+)"
)
_SEPARATOR_LINE = re.compile(r"\A\"?sep=.\"?\r?\n")  # which Excel reads and writes
_PROBLEMS = {
    anydoc.EncryptedError: "the document is encrypted",
    anydoc.ResourceLimitError: "the document unpacks to more than can be read safely",
    anydoc.UnsupportedError: "unsupported content: an archive that is no document",
}


def read_office(body: bytes, url: str, headers: Mapping[str, str]) -> Page:
    """Read a document of any of these formats but CSV. Raises PageError if it is unfit or too large."""
    properties = _properties(body) if body.startswith(b"PK") else {}
    if "date" in properties and anydoc.format_from_bytes(body) != "epub":  # OpenDocument's name for it
        properties["modified"] = properties.pop("date")
    evidence = [item._replace(source="document") for item in metadata_evidence(properties)]
    title, language = properties.get("title", ""), properties.get("language", "")
    markdown = _markdown(body, None)
    return _with_text(
        read_markdown(markdown, url, title=title, language=language, evidence=evidence, headers=headers)
    )


def read_csv(text: str, url: str, headers: Mapping[str, str]) -> Page:
    """Read values that are separated by commas, semicolons or tabs, as a table."""
    rows = _SEPARATOR_LINE.sub("", text).encode(errors="replace")
    return _with_text(read_markdown(_markdown(rows, "csv"), url, headers=headers))


def _markdown(body: bytes, kind: "anydoc.Format | None") -> str:
    try:
        return anydoc.to_markdown_bytes(body, kind)
    except anydoc.ConvertError as error:
        raise PageError(Fault.UNFIT, _PROBLEMS.get(type(error), "the document is damaged")) from None


def _with_text(page: Page) -> Page:
    if not page.text:
        raise PageError(Fault.UNFIT, "the document has no text")
    return page


def _properties(body: bytes) -> dict[str, str]:
    """The title, language and dates of a ZIP package, once it has proved to be within the limits."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as package:
            parts = package.infolist()
            if len(parts) > MAX_PARTS or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
                limits = f"{MAX_UNPACKED_BYTES // 2**20} MB or {MAX_PARTS:,} files"
                raise PageError(Fault.UNFIT, f"the document unpacks to more than {limits}")
            found = next((part for part in parts if _PROPERTIES.fullmatch(part.filename)), None)
            if found is None:
                return {}
            with package.open(found) as file:
                xml = file.read(_MAX_PROPERTIES_BYTES).decode(errors="replace")
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError):  # RuntimeError: encrypted
        raise PageError(Fault.UNFIT, "the ZIP archive is damaged or encrypted") from None
    return {name: html.unescape(value) for name, value in reversed(_PROPERTY.findall(xml))}
