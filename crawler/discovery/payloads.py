"""Turning what a site or an engine sent into plain values, within bounds and trusting none of it."""

import html
import json
import re
import zlib
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

from w3lib.encoding import html_to_unicode

from crawler.extract.dates import parse_date
from policies.dates.evidence import Evidence, Role
from policies.errors import Fault, PageError
from policies.text.strings import clipped_line, storable

MAX_LISTING_BYTES = 50 * 2**20  # the sitemap protocol's own limit
MAX_ENTRIES = 50_000  # likewise
MAX_LABEL_CHARS = 300

_GZIP = b"\x1f\x8b"
_MAX_GZIP_LAYERS = 2  # the file's own, and one that a server added without saying so
_MAX_XML_DEPTH = 50
_ROOT_WITHIN_CHARS = 4000
_XML_SLICE_CHARS = 1 << 16
_TAG = re.compile(r"</?([a-zA-Z][a-zA-Z0-9]*)\b[^<>]*>")
_OVERLONG_REFERENCE = re.compile(r"&#[0-9]{10,};?")  # `html.unescape` raises on thousands of digits
_BLOCKS = frozenset({"br", "p", "div", "li", "td", "tr"})
_STRAY_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos|#\w{1,8});)", re.S)


def listing_text(body: bytes, content_type: str) -> str:
    """Return the text of a sitemap or feed. Only its bytes tell whether it is gzipped, as headers lie."""
    for _ in range(_MAX_GZIP_LAYERS):
        if body.startswith(_GZIP):
            try:
                body = zlib.decompressobj(wbits=31).decompress(body, MAX_LISTING_BYTES + 1)
            except zlib.error:
                raise PageError(Fault.UNFIT, "damaged gzip data") from None
    text = html_to_unicode(content_type, body[:MAX_LISTING_BYTES])[1].lstrip()
    return text if len(body) <= MAX_LISTING_BYTES else text[: max(text.rfind("\n"), text.rfind(">")) + 1]


def json_value(body: bytes) -> Any:
    """Parse JSON, or raise `PageError`."""
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise PageError(Fault.UNFIT, "the reply is not JSON") from None


def objects_in(value: object) -> list[dict[str, Any]]:
    """Return the objects of a JSON array."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def label(value: object) -> str:
    """Return a JSON or XML value as one short line, or "" if it is no text."""
    return clipped_line(storable(value), MAX_LABEL_CHARS) if isinstance(value, str) else ""


def without_markup(value: object) -> str:
    """Return the text of a snippet of HTML, or "" if it is no text."""
    if not isinstance(value, str):
        return ""
    text = _TAG.sub(lambda tag: " " if tag[1] in _BLOCKS else "", value)
    return html.unescape(_OVERLONG_REFERENCE.sub("", text))


def evidence(value: object, source: str, role: Role) -> Evidence | None:
    """Return the date that a JSON or XML value names, if it names one."""
    date = parse_date(text) if (text := label(value)) else None
    return Evidence(date, source, role) if date else None


def has_root(text: str, names: str) -> bool:
    """Tell whether an XML document opens with an element whose name matches the pattern `names`."""
    return bool(re.search(rf"<(?:\w+:)?(?:{names})\b", text[:_ROOT_WITHIN_CHARS]))


def xml_records(text: str, *names: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the first `MAX_ENTRIES` elements of these names, each with the text of its children by name.

    Records before a fault in the XML are kept, since a download or our own limit may have cut it short.
    """
    reader = _RecordReader(names)
    text = _STRAY_AMPERSAND.sub(lambda match: match[1] or "&amp;", text)
    fault = ""
    for start in range(0, len(text), _XML_SLICE_CHARS):
        try:
            reader.parser.Parse(text[start : start + _XML_SLICE_CHARS], start + _XML_SLICE_CHARS >= len(text))
        except expat.ExpatError as error:
            fault = str(error)
        yield from reader.records
        reader.records.clear()
        if fault or reader.count == MAX_ENTRIES:
            break
    if fault and not reader.count:
        raise PageError(Fault.UNFIT, f"broken XML ({fault})")


class _RecordReader:
    """Expat's handlers. No tree is built, so memory does not grow with the document."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.records: list[tuple[str, dict[str, str]]] = []
        self.count = 0
        self._names = names
        self._depth = 0
        self._record_depth: int | None = None
        self._fields: dict[str, str] = {}
        self._text: list[str] = []
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text.append
        self.parser.EntityDeclHandler = self._refuse_entity

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > _MAX_XML_DEPTH:
            raise expat.ExpatError("elements nest too deeply")
        if self._record_depth is None:
            if name.rpartition(":")[2] in self._names:
                self._record_depth, self._fields = self._depth, {}
        elif self._depth == self._record_depth + 1:
            self._text.clear()
            if "href" in attributes and attributes.get("rel", "alternate") == "alternate":  # Atom's <link>
                self._fields.setdefault("href", attributes["href"])

    def _end(self, name: str) -> None:
        name = name.rpartition(":")[2]
        if self._depth == self._record_depth and self.count < MAX_ENTRIES:
            self.records.append((name, self._fields))
            self.count += 1
            self._record_depth = None
        elif self._depth - 1 == self._record_depth and not self._fields.get(name):
            self._fields[name] = "".join(self._text).strip()
        self._depth -= 1

    @staticmethod
    def _refuse_entity(*_: object) -> None:
        raise PageError(Fault.UNFIT, "the XML declares entities, which are never expanded")
