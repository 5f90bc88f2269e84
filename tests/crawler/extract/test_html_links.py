"""The links of a page, and what it declares about itself."""

import pytest

from crawler.extract.html.links import MAX_CONTEXT_CHARS, MAX_LINKS
from crawler.extract.html.page import read_html
from crawler.page import HeadLink, Link, SearchForm

SITE = "https://example.org"
URL = f"{SITE}/docs/v2/"


def links_of(html):
    return read_html(html, URL).links


@pytest.mark.parametrize(
    ("head", "path"),
    [
        ("", "/docs/v2/intro"),
        ("<base href=/en/>", "/en/intro"),
        ("<base target=_top><base href=../v3/>", "/docs/v3/intro"),
        ("<base href='http://[broken'>", "/docs/v2/intro"),
    ],
)
def test_links_resolve_against_the_final_url_and_then_the_base(head, path):
    assert [link.url for link in links_of(f"{head}<a href=intro>Intro</a>")] == [SITE + path]


def test_a_link_that_leads_nowhere_is_skipped_and_the_rest_are_kept():
    hrefs = ["http://[broken", "mailto:a@b.example", "javascript:go()", "#top", "", "./#top", "x" * 3000]
    html = "".join(f'<a href="{href}">x</a> ' for href in [*hrefs, " /good\n", "#/route"])
    assert [link.url for link in links_of(html)] == [f"{SITE}/good", f"{URL}#/route"]


def test_anchors_to_one_page_are_kept_when_text_or_fragment_differs():
    links = links_of("<a href=/a>One</a> <a href=/a>One</a> <a href=/a>Two</a> <a href=/a#b>One</a>")
    assert [(link.url, link.text) for link in links] == [
        (f"{SITE}/a", "One"),
        (f"{SITE}/a", "Two"),
        (f"{SITE}/a#b", "One"),
    ]


def test_of_two_equal_anchors_the_one_in_the_main_text_is_kept():
    links = links_of("<nav><a href=/a>Fares</a> <a href=/b>Jobs</a></nav><p>See <a href=/a>Fares</a> first.")
    assert links == [
        Link(f"{SITE}/a", "Fares", "See Fares first."),
        Link(f"{SITE}/b", "Jobs", "", False, "nav"),
    ]


@pytest.mark.parametrize(
    "html",
    [
        "<a href=/a title=Fares></a>",
        "<a href=/a aria-label=Fares><svg></svg></a>",
        "<a href=/a><div><img alt=Fares></div></a>",
        "<a href=/a><span class=sr-only>Fares</span></a>",
        "<map><area href=/a alt=Fares></map>",
        "<iframe src=/a title=Fares></iframe>",
        "<frameset><frame src=/a name=Fares></frameset>",
        "<pre>see <a href=/a>Fares</a></pre>",
        "<div>Words before <a href=/a><div>Fares</div></a></div>",
        "<div>" * 400 + "<a href=/a>Fares</a>",
    ],
)
def test_every_kind_of_link_gets_a_label(html):
    assert [(link.url, link.text) for link in links_of(html)] == [(f"{SITE}/a", "Fares")]


@pytest.mark.parametrize(
    ("html", "context"),
    [
        (f"<p>{'It rains. ' * 30}Buy a {{}} on board. It is dry.", "Buy a pass on board."),
        (f"<p>{'雨です。' * 60}船内で{{}}を買えます。晴れです。", "船内でpassを買えます。"),
        ("<dl><dt>{}<dd>Valid for a week</dl>", "Valid for a week"),
        ("<table><tr><td>{}<td>Valid for a week<tr><td>day<td>Short</table>", "Valid for a week"),
        ("<table><tr><td colspan=2><h3>Fares</h3><tr><td>{}<td>Weekly</table>", "Weekly"),
        ("<ul><li><a href=/t>Tickets</a><ul><li>{}</ul></ul>", "Tickets"),
        ("<dl><dt>Tickets<dd><dl><dt>{}</dl></dl>", "Tickets"),
        ("<div><h3>{}</h3><p>Valid for a week</div>", "Valid for a week"),
        ("<p>Tickets: <a href=/s>single fare</a> | {} | <a href=/r>return</a>", "Tickets:"),
        ("<p><a href=/s>the single fare</a> once<br>{} weekly", "weekly"),
        ("<ul><li><a href=/s>Home</a><li>{}</ul>", ""),
        ("<p><a href=/s>Home</a> | {} | <a href=/r>Jobs</a>", ""),
        ("<table><tr><td>{}<td><a href=/s>Home</a><tr><td>a<td>b</table>", ""),
        ("<p>{}.", ""),
    ],
)
def test_context_tells_what_the_target_is_about(html, context):
    links = links_of(html.format("<a href=/pass>pass</a>"))
    assert [link.context for link in links if link.text == "pass"] == [context]


def test_a_menu_gives_each_link_its_label_and_its_parent_item():
    items = "".join(f"<li><a href=/{it} rel=tag><span>{it}</span></a>" for it in ("day", "week", "year"))
    links = links_of(
        f"<nav><ul><li><a href=/t>Tickets</a><ul>{items}</ul><li><a href=/ title=Home></a></nav>Hi"
    )
    assert [(link.text, link.context) for link in links] == [
        ("Tickets", ""),
        *((it, "Tickets") for it in ("day", "week", "year")),
        ("Home", ""),
    ]
    assert (links[1].region, links[1].rel) == ("nav", {"tag"})


def test_a_card_is_labelled_by_its_heading():
    (link,) = links_of("<a href=/a><p>New</p><h2>Fares</h2><p>What a crossing costs</p></a>")
    assert (link.text, link.context) == ("Fares", "New What a crossing costs")


def test_a_long_sentence_is_cut_around_the_link():
    (link,) = links_of(f"<p>{'before ' * 99}<a href=/a>pass</a>{' after' * 99}")
    assert len(link.context) <= MAX_CONTEXT_CHARS
    assert set(link.context.split()) == {"before", "pass", "after"}


def test_links_stop_at_the_limit():
    html = "".join(f"<li><a href=/{number}>x</a>" for number in range(MAX_LINKS + 5))
    assert len(links_of(html)) == MAX_LINKS


def test_declarations_are_read():
    page = read_html(
        """<html lang=pt_BR><title> Two\n words </title><meta name=Generator content="Sphinx 7">
        <meta property=article:published_time content=2019-03-04>
        <link rel=alternate type=application/rss+xml href=/feed><script src=app.js></script><p>Text""",
        URL,
    )
    assert (page.title, page.language, page.generator) == ("Two words", "pt-br", "Sphinx 7")
    assert page.published.value == "2019-03-04"
    assert page.head_links == [
        HeadLink("alternate", f"{SITE}/feed", "application/rss+xml"),
        HeadLink("script", f"{URL}app.js"),
    ]


def test_without_a_title_the_first_heading_stands_in():
    assert read_html("<svg><title>Icon</title></svg><h1>Fares</h1>", URL).title == "Fares"


@pytest.mark.parametrize(
    ("content", "body", "target"),
    [
        ("0; URL='/new'", "Moved.", f"{SITE}/new"),
        ("3,new", "", f"{URL}new"),
        ("30", "", None),
        (f"5; url={URL}", "", None),
        ("5; url=/new", "A whole article. " * 50, None),
    ],
)
def test_a_page_that_only_refreshes_has_moved(content, body, target):
    assert read_html(f'<meta http-equiv=Refresh content="{content}">{body}', URL).moved_to == target


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("<div id=x></div>", True),
        ("<noscript>You need to enable JavaScript to run this app.</noscript>", True),
        ("<nav><a href=/>Home</a></nav><div id=root></div>", True),
        ("<p>Loading...</p>", True),
        ("<nav><a href=/>Home</a></nav><h1>Ferries</h1><main> </main><footer>Harbour Board</footer>", True),
        ("<p>Closed on Sundays.</p>", False),
        (f"<noscript>Please enable JavaScript.</noscript><p>{'A whole article. ' * 50}", False),
    ],
)
def test_a_page_that_is_empty_without_scripts_says_so(body, expected):
    assert read_html(f"<body>{body}<script src=app.js></script>", URL).needs_javascript is expected


@pytest.mark.parametrize(
    "html",
    [
        "<button onclick=\"window.location='/a'\">Fares</button>",
        "<div onclick='location.href = \"/a\"; return false'>Fares</div>",
        "<table><tr data-href=/a><td>Fares</table>",
        "<a href=\"javascript:window.open('/a', 'w')\">Fares</a>",
        "<a href=# onclick=\"location.assign('/a')\">Fares</a>",
        "<div role=link data-url=/a>Fares</div>",
        "<h2>Fares</h2><embed src=/a>",
        "<object data=/a title=Fares></object>",
        "<div hidden><a href=/a>Fares</a></div>",
    ],
)
def test_an_address_that_the_page_would_open_or_embed_is_a_link(html):
    assert [(link.url, link.text) for link in links_of(html)] == [(f"{SITE}/a", "Fares")]


@pytest.mark.parametrize(
    "html",
    [
        "<button onclick=\"location='/item?id=' + id\">Open</button>",
        "<button onclick=\"if (confirm('Sure?')) location='/wipe'\">Wipe</button>",
        "<button onclick=\"fetch('/like.php')\">Like</button>",
        "<div class=map data-url=/tiles.json>Map</div>",
        "<embed src=/film.mp4>",
    ],
)
def test_a_part_of_an_address_an_action_or_a_film_is_no_link(html):
    assert not links_of(html)


def test_a_link_knows_its_relations_its_language_and_its_place():
    head = "<link rel=next href=/2><link rel=prev href=/0><link rel=alternate hreflang=DE href=/de>"
    body = (
        "<h2>Fares</h2><p><a href=/2 rel='NoFollow ugc'>More</a></p><footer><a href=/de>Deutsch</a></footer>"
    )
    assert [(it.url, it.region, it.heading, it.rel, it.hreflang) for it in links_of(head + body)] == [
        (f"{SITE}/2", "main", "Fares", {"next", "nofollow", "ugc"}, ""),
        (f"{SITE}/de", "footer", "", set(), "de"),
        (f"{SITE}/0", "other", "", {"prev"}, ""),
    ]


def test_read_more_is_described_by_its_teaser():
    teaser = "<article><h2><a href=/{0}>{0}</a></h2><p>{1}<p><a href=/{0}>Read more</a></article>"
    excerpt = "What a crossing costs, and who goes free of charge."
    links = links_of(teaser.format("Fares", excerpt) + teaser.format("Tides", "Twice"))
    assert [link.context for link in links[:2]] == [excerpt, f"Fares {excerpt}"]


def test_directives_the_canonical_address_and_search_forms_are_read():
    page = read_html(
        """<meta name=ROBOTS content='None, max-snippet: 0'><link rel=canonical href=/one>
        <script>go()</script><form action=/find><input name=q><input type=hidden name=in value=all>
        <select name=by><option>date</select>
        </form><form><input name=user><input type=password></form><form method=post><input name=q></form>""",
        URL,
    )
    assert page.robots == {"none", "noindex", "nofollow", "max-snippet:0", "nosnippet"}
    assert (page.canonical, page.scripts) == (f"{SITE}/one", ["go()"])
    assert page.search_forms == [SearchForm(f"{SITE}/find", "q", (("in", "all"), ("by", "date")))]
