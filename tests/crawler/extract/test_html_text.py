"""What `read_html` keeps of a page, and how it writes it down."""

import pytest

from crawler.extract.html.page import read_html
from tests.labelled import pages
from tests.needs import shared

URL = "https://example.org/page"
PROSE = "The ferry leaves the harbour at dawn, and it reaches the island before the market opens. "
ARTICLE = f"<p>{PROSE * 3}</p><p>{PROSE * 2}</p>"


def text_of(html):
    return read_html(html, URL).text


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>Tides<a href='#tides'>¶</a></h2><p>Twice\n a <b>day</b>.", "## Tides\n\nTwice a day."),
        ("<p>Call <code>os.stat</code>, then wait.", "Call os.stat, then wait."),
        ("<div>before<p>inside</p>after</div>", "before\n\ninside\n\nafter"),
        ("one<br>two<br> <br>three", "one\ntwo\n\nthree"),
        ("<b>one</b> <i>two</i>", "one two"),
        ("<ul><li>a<ol start=9><li>b<li><p>c</ol><li>d</ul>", "- a\n  9. b\n  10. c\n- d"),
        ("<dl><dt>knot<dd>a speed</dl>", "knot\n\na speed"),
        ("<pre>\nif a:\n    <b>b</b>()\n\n\tc</pre>", "```\nif a:\n    b()\n\n\tc\n```"),
        ("<pre>a<br>  b</pre>", "```\na\n  b\n```"),
        ("<pre><div>a</div><div>  b<br></div><div>c</div></pre>", "```\na\n  b\nc\n```"),
        ("<pre><span class=linenos>1</span>a<button>Copy</button></pre>", "```\na\n```"),
        ("<pre>```\nfenced\n```</pre>", "````\n```\nfenced\n```\n````"),
        ("<p># apt install<p>``` alone", "\\# apt install\n\n\\``` alone"),
        ("<p>10<sup>6</sup> on the 2<sup>nd</sup>", "10^6 on the 2nd"),
        ("<p><math alttext='x^2'><mi>x</mi><mn>2</mn></math>", "x^2"),
        ("<p><ruby>東京<rt>とうきょう</rt></ruby>へ", "東京へ"),
        ("<p>a<script>b</script><style>c</style><!-- d --><svg><text>e</text></svg>", "a"),
        ('<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><body><p>XHTML</p>', "XHTML"),
        ("<p>Fähr&shy;hafen", "Fährhafen"),
        ("", ""),
    ],
)
def test_structure_becomes_light_markdown(html, markdown):
    assert text_of(html) == markdown


@pytest.mark.parametrize(
    ("rows", "markdown"),
    [
        (
            "<tr><th>Port<th>Day<th>Fare<tr><td rowspan=2>Oban<td>Mon<td>5<tr><td colspan=2>closed",
            "| Port | Day | Fare |\n| --- | --- | --- |\n| Oban | Mon | 5 |\n| Oban | closed | closed |",
        ),
        (
            "<tr><th rowspan=2>Port<th colspan=2>2024<tr><th>Q1<th>Q2<tr><td>Oban<td><td>7",
            "| Port | 2024 Q1 | 2024 Q2 |\n| --- | --- | --- |\n| Oban |  | 7 |",
        ),
        (
            "<tr><th>A<th>B<tr><td>one<br>two | three<td><ul><li>x<li>y</ul>",
            "| A | B |\n| --- | --- |\n| one two \\| three | - x - y |",
        ),
        (
            "<caption>Fares</caption><tr><th>A<th>B<tr><td>1<td><table><tr><td>p<td>q<tr><td>r<td>s</table>",
            "Fares\n\n| A | B |\n| --- | --- |\n| 1 | p, q; r, s; |",
        ),
        (
            "<tr><th>A<th>B<tr><td>1<td><pre>if a:\n  b</pre>",
            "| A | B |\n| --- | --- |\n| 1 | if a: b |\n\n```\nif a:\n  b\n```",
        ),
        ("<tr><td>menu<td><h1>Title</h1><p>Text<tr><td>end<td>", "menu\n\n# Title\n\nText\n\nend"),
    ],
)
def test_every_value_of_a_table_stays_under_its_heading(rows, markdown):
    assert text_of(f"<table>{rows}</table>") == markdown


def test_two_tables_stay_apart():
    table = "<table><tr><td>a<td>b<tr><td>c<td>d</table>"
    assert text_of(table * 2).split("\n\n") == [text_of(table)] * 2


@pytest.mark.parametrize(
    ("charset", "words"), [("shift_jis", "港の時刻表"), ("gbk", "渡轮时刻表"), ("windows-1251", "Паром")]
)
@pytest.mark.parametrize("in_header", [False, True])
def test_a_declared_charset_is_used_for_text_title_and_links(charset, words, in_header):
    meta = "" if in_header else f'<meta charset="{charset}">'
    headers = {"Content-Type": f"text/html; charset={charset}"} if in_header else {}
    page = read_html(f"{meta}<title>{words}</title><a href=x>{words}</a>".encode(charset), URL, headers)
    assert (page.title, page.text, page.links[0].text) == (words, words, words)


@pytest.mark.parametrize(
    "wrapper", ["div class=sidebar-layout", "div class='has-nav'", "form", "div id=comments"]
)
def test_text_inside_a_misleading_wrapper_is_kept(wrapper):
    assert text_of(f"<nav>Menu</nav><{wrapper}>{ARTICLE}") == text_of(ARTICLE)


@pytest.mark.parametrize("wrapper", ["comments", "list"])
def test_a_thread_keeps_its_comments(wrapper):
    posts = "".join(f"<div class=comment><p>Reply {number}. {PROSE}</div>" for number in range(9))
    assert text_of(f"<h1>Why?</h1><div class={wrapper}>{posts}</div>").count("Reply") == 9


def test_a_manual_keeps_short_lines_link_lists_and_sections_named_like_boilerplate():
    text = text_of(
        f"""<nav>Menu</nav><div>{ARTICLE}<pre>run()</pre></div>
        <section id=cookies><h2>Cookies</h2><p>Off.</section><div class=section id=comments><p>Use #.</div>
        <aside>A note.</aside><ul><li><a href=/more>See also</a></ul>"""
    )
    assert text.endswith("## Cookies\n\nOff.\n\nUse #.\n\nA note.\n\n- See also")
    assert "Menu" not in text


def test_an_index_keeps_its_links_and_loses_a_wordy_footer():
    items = "".join(f"<li><a href=/{number}>Crossing number {number}</a>" for number in range(200))
    text = text_of(f"<ul>{items}</ul><footer>{ARTICLE}</footer>")
    assert text.count("Crossing") == 200
    assert "ferry" not in text


@pytest.mark.parametrize(("part", "f1", "recall"), [("seen", 0.89, 0.98), ("unseen", 0.9, 0.98)])
def test_main_text_quality_holds_on_real_pages(part, f1, recall):
    """These labels count comments as boilerplate, and we keep them, which costs precision."""
    samples = pages.load(shared("maintext") / pages.PARTS[part])
    score = pages.score_text(samples, [pages.extract(sample).text for sample in samples])
    assert score.f1 >= f1
    assert score.recall >= recall


def test_a_manual_loses_the_motto_above_its_menu_and_its_list_of_languages():
    prose = "The planer takes a thin shaving from the face of a board, and leaves it flat. " * 3
    page = read_html(
        "<div>Sharp tools for all</div><nav><a href=/>Home</a></nav><h1>Planer</h1>"
        f"<p>Languages: <a href=/fr rel=alternate hreflang=fr>fr</a><p>{prose}",
        "https://example.org/planer",
    )
    assert page.text == f"# Planer\n\n{prose.strip()}"
    assert [link.in_main_text for link in page.links] == [False, False]
