"""Office documents, EPUB and CSV are read like any page, within limits on their unpacked size."""

import pytest

from crawler import PageError, pick_from
from crawler.extract.documents import read_document
from crawler.extract.office import MAX_UNPACKED_BYTES
from tests.crawler.extract.offices import ANSWER, docx, epub, package, pptx, xlsx

URL = "https://example.org/get?id=7"
TABLE = "| Port | Minutes |\n| --- | --- |\n| Oban | 55 |\n| Mull | 70 |"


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
