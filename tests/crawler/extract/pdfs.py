"""Small PDFs, written by hand."""

from typing import NamedTuple

SITE = "https://example.org"
_HEBREW = "".join(f"<{0x80 + number:x}> <{0x5D0 + number:04x}> " for number in range(27))
_CMAP = (
    f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange 27 beginbfchar {_HEBREW}endbfchar endcmap"
)


class Text(NamedTuple):
    """Some words, and where their baseline begins."""

    words: str
    x: float
    y: float
    size: float = 12


def pdf(*pages, trailer="", fields=(), matrix="1 0 0 1 0 0"):
    """Return a PDF with a link over the first line of each page.

    A page is a list of `Text`, or of lines that go down from the top. `fields` are the insides of widgets.
    """
    first_page = 5 + len(fields)
    kids = " ".join(f"{first_page + 2 * number} 0 R" for number in range(len(pages)))
    widgets = " ".join(f"{5 + number} 0 R" for number in range(len(fields)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {f'/AcroForm << /Fields [{widgets}] >>' if fields else ''} >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
        "<< /Title (Tide tables) /CreationDate (D:20190304120000Z) >>",
        _stream(_CMAP),
        *(f"<< /Type /Annot /Subtype /Widget /T (f{number}) {it} >>" for number, it in enumerate(fields)),
    ]
    font = "/Type /Font /Subtype /Type1 /BaseFont /Courier /ToUnicode 4 0 R"
    font += f" /FirstChar 32 /LastChar 160 /Widths [{'600 ' * 129}]"
    link = f"<< /Subtype /Link /Rect [40 695 600 712] /A << /S /URI /URI ({SITE}/tides) >> >>"
    for lines in pages:
        texts = [it if isinstance(it, Text) else Text(it, 50, 700 - 16 * n) for n, it in enumerate(lines)]
        drawn = " ".join(f"BT /F {it.size} Tf {it.x} {it.y} Td <{_hex(it.words)}> Tj ET" for it in texts)
        page = f"/Type /Page /Parent 2 0 R /MediaBox [0 0 792 792] /Contents {len(objects) + 2} 0 R"
        objects += [
            f"<< {page} /Resources << /Font << /F << {font} >> >> >> /Annots [{link} {widgets}] >>",
            _stream(f"{matrix} cm {drawn}"),
        ]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R /Info 3 0 R {trailer} >>\n%%EOF".encode()


def _hex(words):
    return bytes(ord(it) if it.isascii() else ord(it) - 0x5D0 + 0x80 for it in words).hex()


def _stream(content):
    return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"
