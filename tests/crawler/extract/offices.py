"""The smallest office documents that are valid."""

import io
import zipfile

ANSWER = "The ferry crossing takes 55 minutes."
OPEN_XML = "http://schemas.openxmlformats.org"
RELATIONS = f"{OPEN_XML}/officeDocument/2006/relationships"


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


def xlsx(rows=(("Port", "Minutes"), ("Oban", 55), ("Mull", 70))):
    names = f'xmlns="{OPEN_XML}/spreadsheetml/2006/main" xmlns:r="{RELATIONS}"'
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'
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
