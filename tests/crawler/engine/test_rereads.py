"""No later read destroys a saved passage, whatever the site answers and whatever the options are."""

import asyncio
from itertools import count

import pytest
from sqlalchemy import select

import crawler
from policies.politeness import outages
from storage.db.database import Transaction, connect
from storage.db.statements import Statement
from storage.schema import history
from tests.crawler.engine.sites import crawl, fact, hub, page, records, reply

OLD, NEW = "Tue, 04 Jun 2024 10:00:00 GMT", "Sat, 02 Jan 2027 10:00:00 GMT"
WEATHER = "It rained all week along the coast, and the harbour stayed closed to small boats."
LIMIT = "Sea otters keep warm by eating {} shellfish a day, which they crack open on their chests."
NOTICES = {
    "plain": "Huollamme sivustoa. Palaamme pian, kiitos kärsivällisyydestäsi.",
    "with address": "メンテナンス中です。{url} は表示できません。</p><p>12:00:{n} id=a{n}f</p>",
    "on the topic": "Sea otters keep warm while we work on the site. Please come back later.",
}


def article(*paragraphs):
    return page("</p><p>".join(paragraphs))


def dated(html, when):
    def answer(request):
        since = request.headers.get("If-Modified-Since")
        return reply(304 if since in (when, NEW) else 200, html, Last_Modified=when)(request)

    return answer


def outage(notice):
    numbers = count(10)
    return {"*": lambda asked: dated(page(notice.format(url=asked.url, n=next(numbers))), NEW)(asked)}


def saved(result):
    return sorted((each.id, each.text) for each in result.passages)


def replaced(db):
    async def read():
        async with connect(db, "read") as database:
            columns = history.c["passage_id", "text", "saved_at", "replaced_at", "replaced_in"]
            return await database.read(Transaction.run, Statement(select(*columns)))

    return asyncio.run(read())


@pytest.mark.parametrize("notice", NOTICES)
def test_an_outage_changes_nothing_and_the_next_refresh_recovers(db, site, notice):
    site.pages = healthy = {path: dated(html, OLD) for path, html in hub(4).items()}
    before = saved(crawl(db, site))
    site.pages = outage(NOTICES[notice])
    for _ in range(2):
        result = crawler.refresh(db)
        assert (saved(result), {each.kind for each in result.changes}) == (before, {"failed"})
    site.pages = healthy
    result = crawler.refresh(db)
    assert (saved(result), result.changes, result.unchanged, replaced(db)) == (before, (), 5, [])


@pytest.mark.parametrize("pages", [1, 2])
@pytest.mark.parametrize("budget", [1, 2])
def test_the_first_pages_to_meet_a_notice_keep_their_passages(file, site, pages, budget):
    site.pages = {f"/{n}": dated(page(fact(f"n{n}")), OLD) for n in range(pages)}
    before = saved(crawl(file, *(site.url + path for path in site.pages)))
    site.pages = outage(NOTICES["plain"])
    assert saved(crawler.refresh(file, max_pages=budget)) == before


def test_one_page_with_an_error_among_healthy_ones_keeps_its_passages(file, site):
    site.pages = hub(3)
    before = saved(crawl(file, site))
    site.pages["/p1"] = "<title>Fehler</title><p>Die Datenbank antwortet nicht."
    assert saved(crawler.refresh(file)) == before


def test_a_lone_page_is_believed_once_it_has_said_the_same_for_days(file, site, monkeypatch):
    site.pages = {"/": page(fact("a"))}
    crawl(file, site)
    site.pages = {"/": page(WEATHER)}
    assert len(crawler.refresh(file).passages) == 1
    monkeypatch.setattr(outages, "LASTING_SECONDS", 0.001)
    assert (crawler.refresh(file).passages, [row[1] for row in replaced(file)]) == ([], [fact("a")])


def test_a_new_question_in_an_outage_is_asked_again_afterwards(db, site):
    site.pages = healthy = hub(3) | {"/p2": page(fact("urchins", "Urchins graze on kelp"))}
    before = saved(crawl(db, site))
    site.pages = outage(NOTICES["plain"])
    assert saved(crawler.resume(db, also=["What do urchins graze on?"])) == before
    site.pages = healthy
    assert len(crawler.resume(db).passages) == len(before) + 1


def test_pages_first_read_in_an_outage_are_not_hidden_by_its_date(file, site):
    site.pages = outage(NOTICES["plain"])
    crawl(file, site.url + "/p0", site.url + "/p1")
    site.pages = {path: dated(html, OLD) for path, html in hub(2).items()}
    assert len(crawler.refresh(file).passages) == 2


@pytest.mark.parametrize("joint", [" ", "</p><p>"], ids=["in the passage", "beside it"])
def test_a_visitor_counter_and_a_higher_floor_leave_the_passages(db, site, joint):
    visitors = count(1000)

    def counted(html):
        return lambda asked: reply(body=html.replace("</p>", f"{joint}Visitor {next(visitors)}</p>"))(asked)

    site.pages = {path: counted(html) for path, html in hub(5).items()}
    before = saved(crawl(db, site))
    assert saved(crawler.resume(db, also=["What do urchins eat?"], min_score=0.99)) == before
    assert sum(fact(f"p{n}") in each.text for each in crawler.refresh(db).passages for n in range(5)) == 5


def test_an_edit_replaces_only_its_passage_which_is_kept_with_its_dates(db, site):
    def version(*opening, limit):
        return article(
            *opening, "<h2>Fur</h2>", fact("fur"), "<h2>Rain</h2>", WEATHER, "<h2>Food</h2>", limit
        )

    site.pages = {"/": version(limit=LIMIT.format(100))}
    fur, food = sorted(crawl(db, site).passages, key=lambda each: each.start)
    site.pages = {"/": version("Hello.", limit=LIMIT.format(10))}
    new_fur, new_food = sorted(crawler.refresh(db).passages, key=lambda each: each.start)
    assert (new_fur.id, new_fur.text, new_fur.start > fur.start) == (fur.id, fur.text, True)
    assert (new_food.id > food.id, new_food.text) == (True, food.text.replace("100", "10"))
    assert list(map(tuple, replaced(db))) == [(food.id, food.text, food.fetched_at, new_food.fetched_at, 1)]


def test_other_markup_around_the_same_words_changes_no_passage(file, site):
    site.pages = {"/": article(fact("a"), LIMIT.format(100))}
    before = saved(crawl(file, site))
    site.pages = {"/": page(f"<ul><li>{fact('a')}<li>{LIMIT.format('<code>100</code>')}</ul>")}
    assert (saved(crawler.refresh(file)), replaced(file)) == (before, [])


def test_a_removed_page_is_reported_once(db, site):
    site.pages = hub(2)
    crawl(db, site)
    site.pages["/p0"] = reply(404)
    assert [[each.kind for each in crawler.refresh(db).changes] for _ in range(2)] == [["gone"], []]
    assert records(db, site)["/p0"].state == "failed"


@pytest.mark.parametrize("between", ["", "<h2>Again</h2>", f"<p>{WEATHER}</p>" * 3])
def test_a_paragraph_that_stands_three_times_is_saved_once(file, site, between):
    site.pages = {"/": page(f"</p>{between}<p>".join([fact("a")] * 3))}
    assert sum(each.text.count(fact("a")) for each in crawl(file, site).passages) == 1
