"""Which blocks of a page are its main text, which of those are doubtful, and which form entries."""

import pytest

from crawler import read_html
from tests.labelled import page_types, pages
from tests.needs import shared

URL = "https://example.org/page"
ANSWER = "The crossing takes 55 minutes in calm weather."
MENU = "<nav><ul>" + "".join(f"<li><a href=/{n}>Section {n}</a>" for n in range(12)) + "</ul></nav>"
FOOTER = "<footer><p>Copyright Harbour Board. All rights reserved.</footer>"


def prose(count, subject="ferry"):
    sentence = "The {} leaves pier {} at dawn, and it reaches the island before the market opens. "
    return "".join(f"<p>{sentence.format(subject, number) * 2}</p>" for number in range(count))


@pytest.fixture(params=[3, 30], ids=["judged by landmarks", "judged by the classifier"])
def article(request):
    """Reads a page with something in the middle of its article, or after it."""

    def read(middle="", after=""):
        body = f"<h1>Ferries</h1>{prose(request.param)}{middle}{prose(3, 'barge')}"
        return read_html(f"{MENU}<main><article>{body}</article>{after}</main>{FOOTER}", URL)

    return read


@pytest.mark.parametrize(
    "name",
    [
        "menu-item",
        "share-price",
        "social-security",
        "cookie-recipe",
        "widget",
        "kQ7ad",
        "author-note",
        "content-nav",
    ],
)
@pytest.mark.parametrize("words", [ANSWER, "Fish soup €9"])
def test_a_name_alone_removes_nothing_from_amid_the_text(article, name, words):
    assert words in article(f"<div class={name}><p>{words}</div>").text


@pytest.mark.parametrize(
    "after",
    [
        f"<div><h2>Getting there</h2><p>{ANSWER}</div>",
        f"<div id=comments><div class=comment><b>Ann</b><p>{ANSWER}</div></div>",
        f"<ol class=replies><li><div class=reply-body>{ANSWER}</div></ol>",
        f"<article><h2><a href=/live/1>Update</a></h2><p>{ANSWER}</article>",
        f"<table><tr><th>Crossing<td>{ANSWER}<tr><th>Fare<td>5</table>",
    ],
)
def test_what_follows_the_largest_block_is_kept(article, after):
    assert ANSWER in article(after=after).text


@pytest.mark.parametrize(
    "fact",
    [
        "<div class=product-meta><dl><dt>Weight<dd>55 kg</dl></div>",
        "<div class=specs><div><div>Weight</div><div>55 kg</div></div></div>",
        "<aside><table><tr><th>Weight<td>55 kg<tr><th>Built<td>1999</table></aside>",
        "<div class=review><span>Ann</span><p>Only 55 kg, love it</div>",
        "<div class=faq><div onclick=open()>How heavy?</div><div style=display:none>55 kg</div></div>",
    ],
)
def test_a_short_fact_is_kept_amid_the_text_and_after_it(article, fact):
    assert "55 kg" in article(fact).text
    assert "55 kg" in article(after=fact).text


def test_menus_footers_adverts_and_share_buttons_are_dropped(article):
    page = article("<div class=ad>Advertisement</div><div class=share><a href=/s>Share on Mastodon</a></div>")
    assert not [word for word in ("Section", "Copyright", "Advertisement", "Mastodon") if word in page.text]
    assert {link.text: link.region for link in page.links}["Section 0"] == "nav"


def test_a_long_article_loses_the_teasers_and_the_sidebar_around_it():
    links = "".join(f"<li><a href=/{it}>All about {it}</a>" for it in ("buses", "trains", "planes"))
    related = f"<div class=related><h3>Read next</h3><ul>{links}</ul></div>"
    sidebar = "<div class=sidebar><h3>About us</h3><p>Subscribe to our newsletter for weekly offers.</div>"
    body = f"<h1>Ferries</h1>{prose(25)}"
    page = read_html(f"{MENU}<div><article>{body}</article>{related}</div>{sidebar}{FOOTER}", URL)
    assert page.text == read_html(body, URL).text


@pytest.mark.parametrize("notice", ["div role=dialog", "div id=cookie-banner", "dialog"])
def test_a_long_consent_notice_does_not_replace_a_short_page(notice):
    partners = "".join(f"<p>Partner {n} stores cookies on your device for 395 days." for n in range(40))
    html = f"<{notice}>{partners}</{notice.split()[0]}><h1>Ferry</h1><p>{ANSWER}"
    assert read_html(html, URL).text == f"# Ferry\n\n{ANSWER}"


def test_a_doubtful_block_is_kept_with_a_lower_prior():
    page = read_html(f"<main>{prose(2)}<div class=promo><p>{ANSWER}</div>{prose(2, 'barge')}</main>", URL)
    (doubt,) = page.doubtful
    assert page.text[doubt.start : doubt.end] == ANSWER
    assert 0 < doubt.prior < 1


def dates_by_word(html, *words):
    page = read_html(html, URL)
    return [(it := page.dates_at(page.text.index(word))[0]) and it.value for word in words]


@pytest.mark.parametrize(
    "entry",
    [
        "<article><h2><a href=/{0}>Post</a></h2><time datetime={1}>Then</time><p>On the {0} line.</article>",
        "<div class=post><p>Posted on {1}<h2><a href=/{0}>Post</a></h2><p>On the {0} line.</div>",
        "<h2><a href=/{0}>Post</a></h2><p>{1}<p>On the {0} line.",
        "<div class=comment><div>Joined 1 May 2001</div><div>by Ann, {1}</div><p>On the {0} line.</div>",
        "<li>{1} <a href=/{0}>All about the {0} line</a>",
    ],
)
def test_each_entry_has_its_own_date(entry):
    posts = entry.format("north", "2021-03-04") + entry.format("south", "2019-11-12")
    html = f"<meta property=article:published_time content=2021-03-04><h1>News</h1><div>{posts}</div>"
    assert dates_by_word(html, "north", "south") == ["2021-03-04", "2019-11-12"]


def test_an_undated_entry_takes_no_other_entrys_date():
    entry = "<article><h2><a href=/{0}>Post</a></h2>{1}<p>On the {0} line.</article>"
    html = entry.format("north", "<time>2021-03-04</time>") + entry.format("south", "")
    assert dates_by_word(html, "north", "south") == ["2021-03-04", None]


def test_a_nested_reply_has_its_own_date_and_the_post_has_the_pages():
    comment = "<div class=comment><time>{}</time><p>On the {} line.</p>{}</div>"
    replies = comment.format("2020-02-02", "north", comment.format("2020-03-03", "south", ""))
    html = f"<meta name=date content=2020-01-01><h1>Lines</h1><p>On the main line.</p>{replies}"
    assert dates_by_word(html, "main", "north", "south") == ["2020-01-01", "2020-02-02", "2020-03-03"]


def test_the_items_of_a_timeline_and_of_a_review_keep_the_pages_date():
    timeline = "<div><h3>4 March 1999</h3><p>A pier is built.</div><div><h3>5 May 2004</h3><p>It burns.</div>"
    review = "".join(
        f"<div><h2><a href=/{it}>Boat</a></h2><p>The {it} is good.</div>" for it in ("punt", "yawl")
    )
    html = f"<meta name=date content=2020-01-01><h1>Piers</h1>{timeline}<section>{review}</section>"
    assert dates_by_word(html, "burns", "yawl") == ["2020-01-01"] * 2


def test_quality_holds_on_the_page_types_of_unseen_hosts():
    samples = pages.load(shared("pagetypes/pages.jsonl.xz"))
    unseen = [it for it in samples if it["text"] and page_types.fold(it) == page_types.UNSEEN_FOLD]
    score = page_types.mean(map(page_types.score_page, unseen))
    assert score.f1 >= 0.81
    assert score.recall >= 0.9
