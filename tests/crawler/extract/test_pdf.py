"""A PDF's text is read in the order, and with the meaning, that it has on the page."""

import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawler.extract.documents import read_document
from tests.crawler.extract.pdfs import SITE, Text, pdf

URL = f"{SITE}/get?id=7"
STORIES = [
    f"The {subject} leaves the harbour at dawn and reaches the island in about 55 minutes when the sea is "
    f"calm and the {subject} is not held up by the tide."
    for subject in ("ferry", "barge", "yacht")
]


def text_of(*pages, **options):
    return read_document(pdf(*pages, **options), URL).text


def test_a_pdf_gives_text_page_starts_title_date_and_links():
    page = read_document(pdf(["High water"], [], ["Low water"]), URL, {"content-type": "application/binary"})
    assert page.text == "High water\n\nLow water"
    assert list(page.pdf_page_starts) == [0, 12, 12]
    assert (page.title, page.published.value) == ("Tide tables", "2019-03-04")
    assert page.links[0][:2] == (f"{SITE}/tides", "High water")


def test_the_lines_of_a_paragraph_are_rejoined_under_their_heading():
    lines = [Text("Tides", 50, 730, 18), "The moon pulls the sea toward it, and the", "port fills.", "End"]
    assert text_of(lines) == "## Tides\n\nThe moon pulls the sea toward it, and the port fills.\n\nEnd"


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["It fills the har-", "bour"], "harbour"),
        (["It takes 10-", "15 minutes"], "10-15"),
        (["The Anglo-", "Saxon pier"], "Anglo-Saxon"),
        (["A well-known pier is well-", "known."], "is well-known."),
    ],
)
def test_a_hyphen_goes_only_where_it_broke_a_word(lines, words):
    assert words in text_of(lines)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("offset", [0, 6])
def test_columns_that_are_drawn_line_by_line_are_read_whole(count, offset):
    texts = [
        Text(line, 30 + 250 * column, 700 - 14 * row - offset * column)
        for column, story in enumerate(STORIES[:count])
        for row, line in enumerate(textwrap.wrap(story, 30))
    ]
    title = Text("A title that runs across all the columns of this page", 30, 740)
    text = text_of([title, *sorted(texts, key=lambda it: -it.y)])
    assert " ".join(text.split()) == " ".join([title.words, *STORIES[:count]])


def test_a_table_is_read_row_by_row():
    rows = [("Port", "Fare", "Note"), ("Oban", "5", "Daily in summer"), ("Mull", "7", "Closed in winter")]
    cells = [Text(it, 50 + 100 * x, 700 - 16 * y) for y, row in enumerate(rows) for x, it in enumerate(row)]
    assert text_of(cells).split("\n")[:3] == [
        "| Port | Fare | Note |",
        "| --- | --- | --- |",
        "| Oban | 5 | Daily in summer |",
    ]


def test_running_headers_and_page_numbers_stay_out_of_a_sentence():
    lines = textwrap.wrap(STORIES[0], 26)
    pages = [
        [
            Text("Annual Report 2031", 50, 760),
            *lines[2 * n : 2 * n + 2 + n // 2],
            Text(f"Page {n + 7}", 300, 30),
        ]
        for n in range(3)
    ]
    page = read_document(pdf(*pages), URL)
    assert page.text == STORIES[0]
    assert page.text[page.pdf_page_starts[1] :].startswith(lines[2])


def test_rows_that_differ_only_in_their_figures_are_no_running_header():
    pages = [[Text(f"Fare {fare}", 50, 760), "The ferry", "sails."] for fare in (5, 9, 20)]
    assert text_of(*pages).count("Fare") == 3


def test_a_header_that_changes_with_the_chapter_goes_and_a_slides_title_stays():
    chapters = [[Text(f"Chapter {it} {n}", 50, 760), f"The {it} ferry sails."] for n, it in enumerate("ABC")]
    slides = [[Text(f"Step {n}", 50, 760, 20), f"The {it} ferry sails."] for n, it in enumerate("ABC")]
    assert "Chapter" not in text_of(*chapters)
    assert text_of(*slides).count("## Step") == 3


def test_an_exponent_is_marked():
    texts = [Text("About 10", 50, 700), Text("6", 107.6, 705, 8), Text("litres", 120, 700)]
    assert text_of(texts) == "About 10^6 litres"


def test_a_filled_form_has_its_values_beside_their_labels():
    fields = [
        "/FT /Tx /V (55 minutes) /Rect [120 696 300 712]",
        "/FT /Btn /V /Yes /AS /Yes /AP << /N << /Yes 4 0 R >> >> /Rect [100 648 112 660]",
    ]
    text = text_of(
        [Text("Crossing:", 50, 700), "", Text("Notes", 50, 675), Text("Dogs", 50, 650)], fields=fields
    )
    assert "Crossing: 55 minutes" in text
    assert "Dogs [x]" in text


def test_right_to_left_text_is_in_the_order_that_it_is_read():
    assert text_of([f"{'דקות'[::-1]} 55 {'ההפלגה אורכת'[::-1]}"]) == "ההפלגה אורכת 55 דקות"


@pytest.mark.parametrize("matrix", ["0 1 -1 0 792 0", "0 -1 1 0 0 792"])
def test_a_page_on_its_side_is_read_upright(matrix):
    assert text_of(textwrap.wrap(STORIES[0], 50), matrix=matrix) == STORIES[0]


def test_pdfs_can_be_read_from_many_threads():
    with ThreadPoolExecutor(8) as pool:
        texts = list(pool.map(lambda number: text_of([f"Page {number}"]), range(64)))
    assert texts == [f"Page {number}" for number in range(64)]
