import pytest

import crawler
from crawler.exports import report
from crawler.exports.report.figures import plot
from crawler.exports.report.matches import highlighter
from storage.records import Visit
from tests.crawler.exports.samples import MARKUP, WALNUT, Holding, passage


@pytest.fixture
def show(tab, tmp_path):
    """Opens a crawl's report, which must load nothing else and raise no complaint."""
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error))
    path = tmp_path / "report.html"

    def show(crawl):
        crawler.export(crawl, "html", path)
        tab.goto(path.as_uri())
        return tab

    yield show
    assert (requests, complaints) == ([path.as_uri()], [])


def test_the_report_has_passages_dates_paths_spending_and_reasons(show, stored, crawled):
    tab = show(stored)
    first = tab.locator("#question-1 article")
    assert first.locator("blockquote").inner_text() == WALNUT
    assert "stratification" in first.locator("mark").all_inner_texts()
    assert "Published 2021-04-17 high confidence" in first.locator(".dates").inner_text()
    assert "/walnut#:~:text=Walnut" in first.locator(".open").get_attribute("href")
    assert "Undated" in tab.text_content("#question-2 .dates")
    assert tab.locator(".tree a > text:last-child").all_text_contents()[:3] == [
        "Nursery",
        "Guides",
        "Walnuts",
    ]
    assert tab.get_attribute(".curve", "d").count("V") == 3
    assert "5 of 100" in tab.inner_text("#spending")
    assert "Failed: HTTP 404" in tab.inner_text("#unread")
    assert crawled.name not in tab.content()


def test_page_text_stays_text(show, stored):
    tab = show(stored)
    assert MARKUP in tab.text_content("#question-2 blockquote")
    assert MARKUP in tab.text_content("#question-2 h3")
    assert (tab.locator("img").count(), tab.locator("script").count()) == (0, 1)


def test_the_filter_finds_one_of_5000_passages(show, stored):
    many = [passage(f"{WALNUT} Café lot{n}x.", url=f"https://a.example/{n // 2}") for n in range(5000)]
    tab = show(Holding(stored, many))
    tab.fill("#filter", "LOT4321x cafe")
    assert tab.inner_text("#shown") == "1 of 5,000"
    assert "lot4321x" in tab.text_content("article:not([hidden]) .passage:not([hidden])")
    tab.fill("#filter", "")
    assert tab.locator("[hidden]").count() == 0


def test_a_report_that_is_cut_says_so(show, stored, monkeypatch):
    monkeypatch.setattr(report, "MAX_PASSAGES", 2)
    tab = show(Holding(stored, [passage()] * 3))
    assert tab.locator(".passage").count() == 2
    assert "best 2 passages" in tab.inner_text(".note")


def test_a_report_without_passages_says_so(show, stored):
    tab = show(Holding(stored, []))
    assert "Nothing that was fetched" in tab.inner_text("main")
    assert not tab.is_visible("#filter")


def test_wide_content_fits_a_phone_and_arabic_runs_from_the_right(show, stored):
    wide = "w" * 300
    text = f"شجرة الجوز\n\n{wide}\n\n```\n{wide}\n```\n\n| {wide} | a \\| b |\n| --- | --- |\n\n- {wide}"
    tab = show(Holding(stored, [passage(text, title=wide, heading=wide, url=f"https://a.example/{wide}")]))
    tab.set_viewport_size({"width": 340, "height": 700})
    for selector in ("html", "article"):
        assert tab.eval_on_selector(selector, "e => e.scrollWidth <= e.clientWidth")
    assert tab.eval_on_selector("blockquote p", "e => getComputedStyle(e).direction") == "rtl"
    assert tab.locator("blockquote td").all_inner_texts() == [wide, "a | b"]


@pytest.mark.parametrize(
    ("question", "text", "html"),
    [
        ("How are queries planned?", "A <query> plan", "A &lt;<mark>query</mark>&gt; <mark>plan</mark>"),
        ("가상호스트 설정", "이 가상호스트를 본다", "이 <mark>가상호스트</mark>를 본다"),
        ("如何配置代理", "请先配置代理。", "请先<mark>配置代理</mark>。"),
        ("amp", "a & b", "a &amp; b"),
    ],
)
def test_matches_are_marked(question, text, html):
    assert highlighter(question)(text) == html


def test_the_plot_of_a_long_crawl_is_thinned_but_keeps_its_total():
    drawn = plot((Visit(n, "", 2, n == 7) for n in range(1, 50_001)), 50_000)
    assert len(drawn.steps) <= 201
    assert drawn.steps[-1] == (100, 0, 50_000, 100_000)
    assert drawn.best.pages == 7
