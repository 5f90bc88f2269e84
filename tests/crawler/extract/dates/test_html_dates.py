import json
from datetime import date

import pytest
from selectolax.lexbor import LexborHTMLParser

from crawler.extract.dates import html_evidence
from policies.dates.evidence import weigh
from policies.ranking.freshness import last_updated
from tests.labelled import pages
from tests.needs import shared

PROSE = "<p>Bees visit many flowers on one trip, and carry the pollen home on their hind legs.</p>" * 8
DAY = "2021-04-03"


def dates(byline="", *, head="", foot="", language="en", url="https://example.org/bees"):
    html = f"<title>Bees</title>{head}<main><article><h1>Bees</h1>{byline}{PROSE}</article>{foot}</main>"
    tree = LexborHTMLParser(html)
    before = tree.html
    evidence = html_evidence(tree, html, url, language)
    assert tree.html == before
    return weigh(evidence, date(2025, 6, 15))


def meta(name, content):
    return f'<meta property="{name}" content="{content}">'


def linked(data):
    return (
        f'<script type="application/ld+json">{data if isinstance(data, str) else json.dumps(data)}</script>'
    )


@pytest.mark.parametrize("step", [1, -1])
def test_published_and_modified_in_either_order(step):
    tags = [meta("article:published_time", "2019-03-04"), meta("article:modified_time", "2024-06-01")]
    published, modified = dates(head="".join(tags[::step]))
    assert (published[:2], modified[:2]) == (("2019-03-04", "meta"), ("2024-06-01", "meta"))
    assert last_updated(published, modified) == modified


def test_a_copyright_year_and_an_expiry_date_leave_the_page_undated():
    head = '<script>var offer = {"expires": "2031-01-01", "validUntil": "2024-01-01"}</script>'
    assert dates(head=head, foot="<footer>© 2025</footer>") == (None, None)


@pytest.mark.parametrize(
    ("markup", "source"),
    [
        (f'<meta name="DC.date.issued" content="{DAY}">', "meta"),
        ('<meta name="citation_publication_date" content="2021/04/03">', "meta"),
        (linked({"@graph": [{"@type": "NewsArticle", "datePublished": DAY}]}), "json-ld"),
        (linked(f'{{"@type": "Article", "datePublished": "{DAY}",}}'), "json-ld"),
        (f'<span itemprop="datePublished" content="{DAY}">Saturday</span>', "microdata"),
        (f'<time datetime="{DAY}">Saturday</time>', "time"),
        (f'<time class="entry-date published" datetime="{DAY}">Saturday</time>', "wordpress"),
        (f'<div class="node__submitted"><time datetime="{DAY}">Saturday</time></div>', "drupal"),
        ('<div class="submitted">Submitted by ann on Sat, 04/03/2021 - 10:15</div>', "label"),
        (f'<time class="byline-meta-date" datetime="{DAY}">Saturday</time>', "ghost"),
        (f'<script>page = {{publishDate: "{DAY}"}}</script>', "script"),
        ("<p>By Ann Lee | April 3, 2021</p>", "byline"),
        ('<div class="date"><div>3</div><div>Apr</div><div>2021</div></div>', "byline"),
        ("<p>Berlin, 3. April 2021 – Die Bienen fliegen wieder, und das ist gut.</p>", "byline"),
        ("<p>公開日：令和3年4月3日</p>", "label"),
        ("<dl><dt>Published</dt> <dd>3 April 2021</dd></dl>", "label"),
    ],
)
def test_each_layer_is_read_and_named(markup, source):
    assert dates(markup, language="en-us")[0][:2] == (DAY, source)


@pytest.mark.parametrize(
    "line",
    [
        "Published 3 April 2021 · Updated 5 May 2022",
        "Veröffentlicht am 3. April 2021, aktualisiert am 5. Mai 2022",
        "Publié le 3 avril 2021 - Mis à jour le 5 mai 2022",
        "Publicado: 3 de abril de 2021 | Actualizado: 5 de mayo de 2022",
        "Опубликовано 3 апреля 2021, обновлено 5 мая 2022",
        "입력 2021.04.03 10:15 수정 2022.05.05 09:00",
        "发布时间：2021年4月3日 更新时间：2022年5月5日",
        "<span>2021年4月3日 公開</span><br><span>2022年5月5日 更新</span>",
        "2021年4月3日 公開 2022年5月5日 更新",
    ],
)
def test_labels_tell_the_two_dates_apart(line):
    assert [dated.value for dated in dates(f"<p>{line}</p>")] == [DAY, "2022-05-05"]


@pytest.mark.parametrize(
    "line",
    [
        "This page was last edited on 3 April 2021, at 10:15.",
        "Diese Seite wurde zuletzt am 3. April 2021 um 10:15 Uhr geändert.",
        "© Copyright 2001-2025, the authors. Last updated on Apr 03, 2021.",
    ],
)
def test_a_footer_may_say_when_the_page_changed(line):
    assert dates(foot=f"<footer>{line}</footer>") == (None, (DAY, "label", "medium"))


OTHERS = [
    '<div id="comments"><p>Posted by Bo on <time datetime="2022-05-05">5 May 2022</time></p></div>',
    '<div itemscope itemtype="https://schema.org/Comment"><i itemprop="dateCreated">2022-05-05</i></div>',
    '<section class="related-posts"><span class="date">5 May 2022</span></section>',
    '<aside><a href="/wasps">Wasps</a> <time datetime="2022-05-05">5 May</time></aside>',
    '<article><h2><a href="/wasps">Wasps</a></h2><time datetime="2022-05-05">5 May</time></article>',
    "".join(f'<div><time datetime="2022-05-0{day}">May</time></div>' for day in "123"),
    linked({"@type": "ItemList", "itemListElement": [{"@type": "Article", "datePublished": "2022-05-05"}]}),
    linked({"@type": "Comment", "dateCreated": "2022-05-05"}),
    "<p>The standard was published on 5 May 2022 and is now in wide use.</p>",
    "<p>Support for it ended on May 5, 2022.</p>",
    "<p>The function <code>parse</code> turns <code>'May 5'</code> into 2022-05-05 unless told not to.</p>",
    "<pre>Last updated: 2022-05-05</pre>",
    "<p>Retrieved 5 May 2022.</p>",
    "<table><tr><td>Ann</td><td>2022-05-05</td></tr></table>",
]


@pytest.mark.parametrize("other", OTHERS)
def test_the_dates_of_other_things_are_not_the_pages(other):
    assert dates(foot=other) == (None, None)
    assert dates("<p>3 April 2021</p>", foot=other) == ((DAY, "byline", "medium"), None)


@pytest.mark.parametrize("other", OTHERS)
def test_not_even_on_a_page_so_short_that_they_stand_near_the_headline(other):
    assert dates(f"<p>Bees make honey.</p>{other}") == (None, None)


@pytest.mark.parametrize(
    ("page", "value"),
    [
        ({}, "2021"),
        ({"language": "en-us"}, "2021-03-04"),
        ({"language": "fr"}, DAY),
        ({"head": meta("og:locale", "en_GB")}, DAY),
        ({"url": "https://example.co.uk/bees"}, DAY),
        ({"url": "https://example.co.uk/bees", "language": "en-us"}, "2021"),
        ({"url": "https://example.org/2021/04/03/bees", "language": "en-us"}, DAY),
        ({"foot": "<p>Updated 25/12/2022</p>"}, DAY),
    ],
)
def test_only_evidence_settles_the_order_of_day_and_month(page, value):
    assert dates("<p>Published 03/04/2021</p>", **page)[0].value == value


def test_an_evening_article_keeps_its_own_day_though_utc_has_moved_on():
    head = meta("article:published_time", "2021-04-04T02:30:00Z")
    assert dates("<p>April 3, 2021</p>", head=head)[0] == (DAY, "meta", "high")
    assert dates(head=head)[0] == ("2021-04-04", "utc-time", "medium")


@pytest.mark.parametrize("part", pages.PARTS)
def test_quality_on_real_pages_stays_above_its_floor(part):
    samples = pages.load(shared("dates") / pages.PARTS[part])
    found = [pages.extract(sample).published for sample in samples]
    score = pages.score_dates(samples, [dated and dated.value for dated in found])
    assert score.accuracy >= 0.89
    assert score.precision >= 0.93


@pytest.mark.parametrize(
    ("stamp", "script", "url", "day"),
    [
        ("2021-04-04T02:30:00Z", "Sat, 03 Apr 2021 23:00:00 -0400", "https://example.org/bees", DAY),
        ("2021-04-02T23:30:00Z", "2020-01-01T10:00:00+01:00", "https://example.org/bees", DAY),
        ("2021-04-04T02:30:00Z", "", "https://example.ca/bees", DAY),
        ("2021-04-04T00:00:00Z", "", "https://example.ca/bees", "2021-04-04"),
        ("2021-04-04T02:30:00Z", "10:00:00-04:00 10:00:00+09:00", "https://example.org/bees", "2021-04-04"),
    ],
)
def test_a_utc_night_is_converted_where_the_zone_is_known(stamp, script, url, day):
    head = meta("article:published_time", stamp) + f"<script>now = '{script}'</script>"
    assert dates(head=head, url=url)[0] == (day, "utc-time", "medium")


def test_a_copy_of_a_utc_time_without_its_zone_is_no_evidence_for_the_local_day():
    head = meta("dc.date.created", "2021-04-04 02:30") + linked({"datePublished": "2021-04-04T02:30:00Z"})
    assert dates(head=head)[0].confidence == "medium"


@pytest.mark.parametrize(
    "foot",
    [
        '<p class="teaser__meta">Published on 3 April 2021</p>',
        '<div class="date-comments"><p>3 April 2021</p><p>No comments</p></div>',
        f'<p>Posted <relative-time datetime="{DAY}T12:00:00Z">last week</relative-time></p>',
        f'<p>Filed under {"bees, " * 30} on <time class="entry-date" datetime="{DAY}">Saturday</time></p>',
    ],
)
def test_a_pages_own_date_is_found_in_unlikely_markup(foot):
    assert dates(foot=foot)[0].value == DAY


def test_a_teasers_date_is_not_the_pages():
    assert (
        dates(foot='<div class="teaser"><a href="/wasps">Wasps</a><p>Published 3 April 2021</div>')[0] is None
    )


def test_a_japanese_word_that_only_begins_like_a_label_is_none():
    assert dates(foot=f"<p>{'あ' * 30}公開調教の様子と落札の場面(2021/4/3撮影)</p>", language="ja")[0] is None
