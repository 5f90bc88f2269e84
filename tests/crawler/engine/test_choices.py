"""What a whole crawl chooses to fetch."""

import random
from datetime import UTC, datetime

import pytest
from aiohttp import web

import crawler
from tests.loopback import Site

QUESTION = "How do I descale an espresso machine?"
ANSWER = "To descale an espresso machine, run a solution of citric acid through it and rinse twice."
WORDS = ["river", "stone", "cloud", "maple", "harbour", "violin", "pepper", "lantern", "copper", "winter"]
WORDS += ["meadow", "garden"]


def page(*links, text=""):
    anchors = "".join(f'<li><a href="{href}">{label}</a></li>' for href, label in links)
    return f"<html><body><main><p>{text}</p><ul>{anchors}</ul></main></body></html>"


def prose(seed):
    return " ".join(random.Random(seed).choices(WORDS, k=30)) + "."


def crawl(db, *seeds, question=QUESTION, **options):
    return crawler.crawl(question, seeds, db=db, **{"models": "none", "delay": 0, **options})


def endless(links_of):
    async def answer(request):
        text = f"Nothing is listed here at the moment, {len(request.path_qs)} entries were looked through."
        return web.Response(text=page(*links_of(request), text=text), content_type="text/html")

    return answer


def months_and_days(request):
    if request.path == "/day":
        return [("/calendar?month=0", "Calendar")]
    month = int(request.query["month"])
    days = [(f"/day?date={month}-{day}", str(day)) for day in range(1, 29)]
    return [(f"/calendar?month={month + 1}", "Next"), (f"/calendar?month={month - 1}", "Previous"), *days]


TRAPS = {
    "calendar": ("/calendar/2027/1", lambda it: [(str(int(it.path.rpartition("/")[2]) + 1), "Next month")]),
    "calendar with days": ("/calendar?month=0", months_and_days),
    "pagination": ("/list?page=1", lambda it: [(f"?page={int(it.query['page']) + 1}", "More espresso")]),
    "relative links": ("/shop/", lambda it: [("shop/", "Shop"), ("sale/", "Sale")]),
}


def test_the_best_of_many_links_goes_first_wherever_it_stands(site, db):
    links = [(f"/page-{word}-{n}", word) for n in range(17) for word in WORDS]
    site.pages = {
        "/": page(*links, ("/care", "Descaling")),
        "/care": page(text=ANSWER),
        "*": page(text=prose(0)),
    }
    result = crawl(db, site.url, max_pages=2)
    assert site.fetched == ["/", "/care"]
    assert ANSWER in result.passages[0].text


def test_a_url_named_in_the_question_goes_before_the_seeds(site, db):
    site.pages = {"*": page(text=ANSWER)}
    crawl(db, site.url, question=f"What does {site.url}/manual say about descaling?", max_pages=1)
    assert site.fetched == ["/manual"]


@pytest.mark.parametrize("trap", TRAPS)
def test_an_endless_pattern_is_given_up_and_every_article_is_read(site, tmp_path, trap):
    entrance, links_of = TRAPS[trap]
    articles = {f"/article/{n}": page((entrance, "Events"), text=prose(n)) for n in range(200)}
    home = page((entrance, "Events"), *((path, "Read") for path in articles), ("/img/img/", "Pictures"))
    site.pages = {"/": home, **articles, "/img/img/": page(text=prose(-1)), "*": endless(links_of)}
    result = crawl(tmp_path / "x.db", site.url, max_pages=1000)
    assert result.stop_reason == "exhausted"
    assert {*articles, "/img/img/"} <= set(site.fetched)
    assert len(site.fetched) - 202 < 50


def test_a_chain_of_numbered_pages_that_all_look_alike_is_read_to_its_end(site, tmp_path):
    text = "This is scan number {} of the ledger, and it has not been transcribed yet."
    site.pages = {f"/scan/{n}": page((f"{n + 1}", "Next"), text=text.format(n)) for n in range(100)}
    crawl(tmp_path / "x.db", f"{site.url}/scan/0", max_pages=1000)
    assert set(site.pages) <= set(site.fetched)


def test_pagination_is_followed_while_it_lists_new_articles(site, tmp_path):
    for n in range(60):
        site.pages[f"/list?page={n}"] = page((f"?page={n + 1}", "Older"), (f"/post/{n}", "Read"))
        site.pages[f"/post/{n}"] = page(text=prose(n))
    crawl(tmp_path / "x.db", f"{site.url}/list?page=0", max_pages=1000)
    assert set(site.pages) <= set(site.fetched)


def test_a_template_that_pays_rises_and_one_that_fails_falls(site, db):
    links = [(f"/{folder}/{word}", "Read") for word in WORDS for folder in ("gone", "dull", "rich")]
    site.pages = {"/": page(*links)}
    site.pages |= {f"/rich/{word}": page(text=f"{prose(word)} {ANSWER}") for word in WORDS}
    site.pages |= {f"/dull/{word}": page(text=prose(word + "!")) for word in WORDS}
    crawl(db, site.url, max_pages=18, concurrency=1)
    assert sum(path.startswith("/rich/") for path in site.fetched) == len(WORDS)
    assert sum(path.startswith("/gone/") for path in site.fetched) == 1


def test_one_host_cannot_keep_the_crawl_to_itself(site, db):
    with Site({"/": page(text=ANSWER)}) as other:
        site.pages = {f"/{n}": page(text=prose(n)) for n in range(300)}
        site.pages["/"] = page(*((path, "Read") for path in site.pages), (other.url, "Elsewhere"))
        crawl(db, site.url, max_pages=150, concurrency=1, diversity=2)
        assert other.fetched == ["/"]


def test_the_budget_waits_for_a_resting_host_rather_than_go_to_poor_links(site, db):
    with Site({"*": page(text=prose(0))}) as poor:
        good = {f"/descale-espresso/{word}": page(text=f"{prose(word)} {ANSWER}") for word in WORDS}
        links = [*((path, "Descale") for path in good), *((f"{poor.url}/{word}", word) for word in WORDS)]
        site.pages = {"/": page(*links), **good}
        crawl(db, site.url, max_pages=8, delay=0.1)
        assert (len(site.fetched), poor.log) == (8, [])


@pytest.mark.parametrize("told_by", ["url", "sitemap", "anchor"])
def test_a_question_about_the_latest_fetches_the_current_version_first(site, tmp_path, told_by):
    today = datetime.now(UTC).date()
    old, new = (f"/{day:%Y/%m}/prices" for day in (today.replace(today.year - 6, 1, 1), today))
    labels = ["Espresso prices"] * 2
    if told_by != "url":
        old, new = "/a/prices", "/b/prices"
    if told_by == "anchor":
        labels = ["Espresso prices (archived)", "Espresso prices (current)"]
    site.pages = {"/": page(*zip((old, new), labels, strict=True)), "*": page(text="Espresso prices are up.")}
    if told_by == "sitemap":
        entries = "".join(
            f"<url><loc>{site.url}{path}</loc><lastmod>{day}</lastmod></url>"
            for path, day in ((old, "2015-01-01"), (new, today))
        )
        site.pages |= {
            "/robots.txt": f"Sitemap: {site.url}/map.xml",
            "/map.xml": f"<urlset>{entries}</urlset>",
        }
    crawl(tmp_path / "x.db", site.url, question="What are the latest espresso prices?")
    assert [path for path in site.fetched if "prices" in path] == [new, old]


def test_a_sitemap_that_a_page_links_to_is_read_as_one(site, db):
    sitemap = f"<urlset><url><loc>{site.url}/care</loc></url></urlset>"
    site.pages = {"/": page(("/sitemap.xml", "Map")), "/sitemap.xml": sitemap, "/care": page(text=ANSWER)}
    crawl(db, site.url)
    assert site.fetched == ["/", "/sitemap.xml", "/care"]


def test_the_crawl_stops_once_more_pages_add_nothing(site, db):
    site.pages = {f"/{n}": page(text=prose(n)) for n in range(40)}
    site.pages |= {"/": page(("/care", "Descaling"), *((path, "Read") for path in site.pages))}
    site.pages["/care"] = page(text=ANSWER)
    result = crawl(db, site.url, patience=5, concurrency=1)
    assert (result.stop_reason, len(site.fetched)) == ("answered", 7)
    assert "5 more pages added nothing" in result.status.stop_detail


def test_patience_lasts_longer_without_an_answer(site, db):
    site.pages = {f"/{n}": page(text=prose(n)) for n in range(12)}
    site.pages["/"] = page(*((path, "Read") for path in site.pages))
    assert crawl(db, site.url, patience=7).stop_reason == "exhausted"


def test_a_scorer_sees_each_description_once_and_changes_the_order(site, db):
    site.pages = {"/": page(*((f"/{word}", word) for word in WORDS)), "*": page()}
    shown = []

    def scorer(question, texts):
        shown.extend(texts)
        return [float(text.startswith("copper")) for text in texts]

    crawl(db, site.url, scorer=scorer, concurrency=1)
    assert site.fetched[1] == "/copper"
    assert len(shown) == len(set(shown))


def test_the_local_models_follow_a_link_that_shares_no_word_with_the_question(site, tmp_path):
    links = [(f"/{n}", label) for n, label in enumerate([*WORDS, "Removing limescale from a coffee maker"])]
    site.pages = {"/": page(*links), "*": page(text=ANSWER)}
    crawl(tmp_path / "x.db", site.url, models="local", max_pages=2)
    assert site.fetched == ["/", f"/{len(WORDS)}"]


def test_explain_adds_up_to_the_score_and_shows_the_way_there(site, db):
    site.pages = {"/": page(("/a", "Espresso")), "/a": page(("/b", "Descale"), ("/b#top", "Descale"))}
    crawl(db, site.url, max_pages=2)
    with crawler.open_crawl(db) as stored:
        told = stored.explain(f"{site.url}/b")
    assert sum(part.value * part.weight for part in told.parts) == pytest.approx(told.record.score, abs=0.002)
    assert [record.url.removeprefix(site.url) for record in told.trail] == ["/", "/a", "/b"]
    assert {part.name: part.value for part in told.parts}["frequency"] == 0  # two anchors, one source
