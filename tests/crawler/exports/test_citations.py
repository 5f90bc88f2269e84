import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler import read_html
from policies.text.fragments import passage_link
from policies.text.markdown import blocks

LONG = "Sow the nuts in deep pots, well-drained & out of reach of mice, at 100% humidity"
PASSAGES = {
    "prose": f"<p>{LONG}. Then <b>wait</b>,\n and <a href=/x>water</a> them weekly until spring.</p>",
    "heading": f"<h2>Sowing</h2><p>{LONG}.</p>",
    "lists": f"<ol><li>{LONG}<ul><li>Label each pot with the variety and the day of sowing</ul></ol>",
    "table": "<table><tr><th>Variety<th>Days<tr><td>Black | eastern<td>120</table>",
    "code": "<pre>def sow(pots):      # - all\n    return [pot.fill()  for pot in pots]</pre>",
    "chinese": "<p>核桃种子需要低温层积处理九十天，然后才能发芽。每周浇水，直到霜冻结束为止。</p>",
    "korean": "<p>호두 씨앗은 싹이 트기 전에 구십 일 동안 저온 처리가 필요하다. 그 뒤에 심는다.</p>",
    "arabic": "<p>تحتاج بذور الجوز إلى تسعين يوما من البرد قبل أن تنبت، ثم تزرع في الربيع.</p>",
    "end not shown": f"<p>{LONG}<p class=folded>The style sheet keeps this long note out of sight.</p>",
}


@pytest.mark.parametrize("name", PASSAGES)
def test_chromium_opens_the_link_at_the_passage(tab, site, name):
    head = "<meta charset=utf-8><style>.folded { display: none }</style>"
    text = read_html(f"<main>{PASSAGES[name]}</main>", site.url).text
    site.pages["/"] = f"{head}<nav style='height: 300vh'>Sowing</nav><main>{PASSAGES[name]}</main>"
    tab.goto(passage_link(site.url + "/", text, None))
    tab.wait_for_selector("main:target, main :target", timeout=10_000)
    tab.wait_for_function("scrollY > innerHeight", timeout=10_000)


def test_a_pdf_opens_at_its_page_and_only_a_route_is_kept_of_a_fragment():
    assert passage_link("https://a.example/x.pdf#top", "Text", 7) == "https://a.example/x.pdf#page=7"
    assert passage_link("https://a.example/#top", "Text", None) == "https://a.example/#:~:text=Text"
    assert passage_link("https://a.example/#/guide", "Text", None) == "https://a.example/#/guide:~:text=Text"
    assert passage_link("https://a.example/", "| --- |", None) == "https://a.example/"


@given(st.text() | st.text("ab -,&#|`\n。漢", max_size=400))
def test_any_text_gives_a_well_formed_link(text):
    directive = r"text=[\w%.~]+(,[\w%.~]+)?"
    link = passage_link("https://a.example/", text, None)
    assert re.fullmatch(rf"https://a\.example/(#:~:{directive}(&{directive})?)?", link, re.A)


def test_a_passage_may_begin_inside_code():
    found = blocks("# a comment\nrun()\n```\n\nProse.\n\n````\n```\n````")
    assert [(block.kind, len(block.lines)) for block in found] == [("code", 2), ("prose", 1), ("code", 1)]
