"""The words of a PDF's page with their places, and what was filled in on it, as PDFium reports them."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import groupby

import pypdfium2
import pypdfium2.raw as pdfium

from crawler.extract.pdf.lines import RIGHT_TO_LEFT, Box

_WORD = re.compile(r"[^\s\0\x02\ufffe]+[\x02\ufffe]?")  # PDFium marks a hyphen that ends a line so
_CONTROLS = re.compile("[\x00-\x1f\xad]")
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]+")  # ligatures, and Arabic letters as joined
_MAY_BE_RAISED = re.compile(r"\d")
_EXPONENT = re.compile(r"[−+-]?\d+")
_RAISED = 0.15  # of a line's height
_MAX_WORD_CHARS = 40
_MAX_ANNOTATIONS = 1000
_MAX_VALUE_BYTES = 20_000
_TICKED = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)


class TextLayer:
    """The characters of one page, turned so that most of them stand upright."""

    def __init__(self, layer: pypdfium2.PdfTextPage) -> None:
        self._layer, self._rectangle = layer.raw, pdfium.FS_RECTF()
        count = layer.count_chars()
        self._text = layer.get_text_range()
        if len(self._text) != count:  # then its places are not those of the characters
            self._text = "".join(chr(pdfium.FPDFText_GetUnicode(layer, at)) for at in range(count))
        middle = _WORD.search(self._text, count // 2)
        angle = pdfium.FPDFText_GetCharAngle(layer, middle.start()) if middle else 0
        self._quarter_turns = round(angle / (math.pi / 2)) % 4

    def words(self) -> list[Box]:
        """The words in the order that the page draws them. An exponent begins with `^`."""
        words = list(self._words())
        if self._quarter_turns:  # PDFium sorts the lines of a turned page as if they were words
            words.sort(key=lambda word: (-round(word.bottom / 3), word.left))
        return words

    def _words(self) -> Iterator[Box]:
        previous = None
        for found in _WORD.finditer(self._text):
            start, end = found.span()
            word = self._box(start)
            last = self._box(end - 1) if end > start + 1 else word
            text = found[0]
            if not text.isascii() and RIGHT_TO_LEFT.search(text):
                text = self._leftward(start, end)
            elif _MAY_BE_RAISED.search(text) and end - start <= _MAX_WORD_CHARS:
                text = self._with_exponents(start, end, previous)
            word.left, word.right = min(word.left, last.left), max(word.right, last.right)
            word.text = text if text.isascii() and text.isprintable() else _cleaned(text)
            if word.text:
                yield (previous := word)

    def _box(self, at: int) -> Box:
        rectangle = self._rectangle
        pdfium.FPDFText_GetLooseCharBox(self._layer, at, rectangle)
        left, bottom, right, top = rectangle.left, rectangle.bottom, rectangle.right, rectangle.top
        for _ in range(self._quarter_turns):
            left, bottom, right, top = -top, left, -bottom, right
        return Box("", left, bottom, right, top)

    def _with_exponents(self, start: int, end: int, previous: Box | None) -> str:
        boxes = [self._box(at) for at in range(start, end)]
        touches = previous is not None and 0 <= boxes[0].left - previous.right + 1 < previous.height / 5 + 1
        base = previous if previous and touches else boxes[0]
        parts = []
        for is_raised, run in groupby(
            zip(self._text[start:end], boxes, strict=True), lambda it: _is_raised(it[1], base)
        ):
            text = "".join(character for character, _ in run)
            parts.append(f"^{text}" if is_raised and _EXPONENT.match(text) else text)
        return "".join(parts)

    def _leftward(self, start: int, end: int) -> str:
        """A word of Arabic or Hebrew in the order that it is read, whichever order it was drawn in."""
        places = sorted(range(start, end), key=lambda at: -round(self._box(at).left, 1))
        text = "".join([self._text[at] for at in places])
        return re.sub(r"[\dA-Za-z]+(?:[.,:][\dA-Za-z]+)*", lambda number: number[0][::-1], text)


def _is_raised(box: Box, base: Box) -> bool:
    return box.height < 0.9 * base.height and _RAISED * base.height < box.bottom - base.bottom < base.height


def _cleaned(text: str) -> str:
    text = (
        re.sub("[\x02\ufffe\xad]$", "-", text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )
    return _PRESENTATION_FORMS.sub(
        lambda forms: unicodedata.normalize("NFKC", forms[0]), _CONTROLS.sub("", text)
    )


def filled_in(page: pypdfium2.PdfPage) -> Iterator[Box]:
    """The values of a page's form fields, and any text that was typed onto it."""
    rectangle = pdfium.FS_RECTF()
    for index in range(min(pdfium.FPDFPage_GetAnnotCount(page), _MAX_ANNOTATIONS)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        try:
            text = " ".join(_value(page, annotation).split())
            if text and not pdfium.FPDFAnnot_GetFlags(annotation) & pdfium.FPDF_ANNOT_FLAG_HIDDEN:
                pdfium.FPDFAnnot_GetRect(annotation, rectangle)
                yield Box(text, rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)


def _value(page: pypdfium2.PdfPage, annotation: object) -> str:
    subtype, form = pdfium.FPDFAnnot_GetSubtype(annotation), page.formenv
    if subtype == pdfium.FPDF_ANNOT_FREETEXT:
        return _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if subtype != pdfium.FPDF_ANNOT_WIDGET or not form:
        return ""
    if pdfium.FPDFAnnot_GetFormFieldType(form, annotation) in _TICKED:
        return "[x]" if pdfium.FPDFAnnot_IsChecked(form, annotation) else "[ ]"
    return _string(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation)


def _string(getter: Callable[..., int], *arguments: object) -> str:
    buffer = (pdfium.FPDF_WCHAR * (_MAX_VALUE_BYTES // 2))()
    size = getter(*arguments, buffer, _MAX_VALUE_BYTES)
    return (
        ctypes.string_at(buffer, size - 2).decode("utf-16-le", "replace")
        if 2 < size <= _MAX_VALUE_BYTES
        else ""
    )
