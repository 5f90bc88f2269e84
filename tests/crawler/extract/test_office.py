"""Office documents, EPUB and CSV are read like any page, within limits on their unpacked size."""

import io
import zipfile

import pytest

from crawler import PageError, pick_from
from crawler.extract.documents import read_document
from crawler.extract.office import MAX_UNPACKED_BYTES

URL = "https://example.org/get?id=7"
ANSWER = "The ferry crossing takes 55 minutes."
OPEN_XML = "http://schemas.openxmlformats.org"
RELATIONS = f"{OPEN_XML}/officeDocument/2006/relationships"
TABLE = "| Port | Minutes |\n| --- | --- |\n| Oban | 55 |\n| Mull | 70 |"


def package(parts):
    body = io.BytesIO()
    with zipfile.ZipFile(body, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return body.getvalue()


def relation(kind, target):
    one = f'<Relationship Id="r1" Type="{RELATIONS}/{kind}" Target="{target}"/>'
    return f'<Relationships xmlns="{OPEN_XML}/package/2006/relationships">{one}</Relationships>'


def open_xml(main, media_type, parts):
    override = f'PartName="/{main}" ContentType="application/vnd.openxmlformats-officedocument.{media_type}"'
    types = f'<Types xmlns="{OPEN_XML}/package/2006/content-types"><Override {override}/></Types>'
    return package({"[Content_Types].xml": types, "_rels/.rels": relation("officeDocument", main), **parts})


def docx(runs=f"<w:r><w:t>{ANSWER}</w:t></w:r>"):
    namespace = f'xmlns:w="{OPEN_XML}/wordprocessingml/2006/main"'
    properties = "<dc:title>Q&amp;A</dc:title><dcterms:created>2019-03-04</dcterms:created>"
    parts = {
        "word/document.xml": f"<w:document {namespace}><w:body><w:p>{runs}</w:p></w:body></w:document>",
        "docProps/core.xml": f"<p>{properties}</p>",
    }
    return open_xml("word/document.xml", "wordprocessingml.document.main+xml", parts)


def pptx():
    names = f'xmlns:p="{OPEN_XML}/presentationml/2006/main" xmlns:a="{OPEN_XML}/drawingml/2006/main"'
    shape = f"<p:sp><p:txBody><a:p><a:r><a:t>{ANSWER}</a:t></a:r></a:p></p:txBody></p:sp>"
    slides = '<p:sldIdLst><p:sldId id="256" r:id="r1"/></p:sldIdLst>'
    parts = {
        "ppt/presentation.xml": f'<p:presentation {names} xmlns:r="{RELATIONS}">{slides}</p:presentation>',
        "ppt/_rels/presentation.xml.rels": relation("slide", "slides/1.xml"),
        "ppt/slides/1.xml": f"<p:sld {names}><p:cSld><p:spTree>{shape}</p:spTree></p:cSld></p:sld>",
    }
    return open_xml("ppt/presentation.xml", "presentationml.presentation.main+xml", parts)


def xlsx():
    names = f'xmlns="{OPEN_XML}/spreadsheetml/2006/main" xmlns:r="{RELATIONS}"'
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'
    rows = [("Port", "Minutes"), ("Oban", 55), ("Mull", 70)]
    data = "".join(f"<row>{''.join(map(cell.format, row))}</row>" for row in rows)
    sheets = '<sheets><sheet name="Times" sheetId="1" r:id="r1"/></sheets>'
    parts = {
        "xl/workbook.xml": f"<workbook {names}>{sheets}</workbook>",
        "xl/_rels/workbook.xml.rels": relation("worksheet", "worksheets/1.xml"),
        "xl/worksheets/1.xml": f"<worksheet {names}><sheetData>{data}</sheetData></worksheet>",
    }
    return open_xml("xl/workbook.xml", "spreadsheetml.sheet.main+xml", parts)


def epub():
    root = '<rootfiles><rootfile full-path="book.opf"/></rootfiles>'
    manifest = '<manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
    parts = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": f"<container>{root}</container>",
        "book.opf": f'<package>{manifest}<spine><itemref idref="a"/></spine></package>',
        "a.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><body><p>{ANSWER}</p></body></html>',
    }
    return package(parts)


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (docx(), ANSWER),
        (pptx(), ANSWER),
        (xlsx(), TABLE),
        (epub(), ANSWER),
        (b"{\\rtf1 Tides\\par}", "Tides"),
    ],
    ids=["docx", "pptx", "xlsx", "epub", "rtf"],
)
def test_each_format_is_known_by_its_bytes_and_read(body, text):
    assert read_document(body, URL).text.endswith(text)


def test_a_documents_properties_give_its_title_and_date():
    page = read_document(docx(), URL)
    assert (page.title, page.published[:2]) == ("Q&A", ("2019-03-04", "document"))


def test_struck_and_deleted_words_do_not_read_as_current():
    struck = "<w:r><w:rPr><w:strike/></w:rPr><w:t>80</w:t></w:r>"
    deleted = "<w:del><w:r><w:delText>90</w:delText></w:r></w:del>"
    assert (
        read_document(docx(f"{struck}{deleted}<w:r><w:t xml:space='preserve'> 70</w:t></w:r>"), URL).text
        == "~~80~~ 70"
    )


@pytest.mark.parametrize(
    "body",
    [
        b"Port,Minutes\nOban,55\nMull,70",
        b"\xef\xbb\xbfPort;Minutes\r\nOban;55\r\n;\r\nMull;70\r\n",
        b'Crossings\n\n"Port","Minutes"\n"Oban",55\nMull,70\n',
        b"sep=;\nPort;Minutes\nOban;55\nMull;70",
        "Port\tMinutes\nOban\t55\nMull\t70".encode("utf-16"),
    ],
)
def test_a_csv_file_is_a_table_however_it_was_saved(body):
    assert read_document(body, URL, {"Content-Type": "text/csv"}).text.removeprefix("Crossings\n\n") == TABLE


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (package({"word/document.xml": bytes(MAX_UNPACKED_BYTES + 1)}), "unpacks to more than"),
        (package({"setup.py": "pass"}), "no document"),
        (docx()[:-40], "damaged"),
        (docx(""), "no text"),
    ],
    ids=["bomb", "archive", "cut short", "empty"],
)
def test_an_unfit_package_is_refused_with_its_reason(body, reason):
    with pytest.raises(PageError, match=reason):
        read_document(body, URL)


def test_pick_reads_a_csv_file(tmp_path):
    (path := tmp_path / "times.csv").write_text("Port,Minutes\nOban,55\nMull,70")
    assert "| Oban | 55 |" in pick_from("Minutes to Oban", path, models="none")[0].text
