"""Verdicts, results and stopping, over whole crawls."""

import pytest

import crawler
from tests.crawler.engine.sites import QUESTION, QUICK, crawl, fact, hub, page, sources
from tests.loopback import Site

ANSWER = "Sea otters keep warm with the densest fur of any animal."
WEAK = "Sea otters float in rafts near the shore, holding paws."
FERRY = "Which ferry takes dogs to the island?"


def chain(*texts):
    """Pages that each link to the next, so that they are read in this order."""
    return {f"/{n or ''}": page(text, f"/{n + 1}") for n, text in enumerate(texts)}


def dull(count):
    return [fact(f"p{n}", "Tides turn") for n in range(count)]


def ask(question, db, site, **options):
    return crawler.crawl(question, [site.url + "/"], db=db, **QUICK | options)


def saved(db, **options):
    with crawler.open_crawl(db) as stored:
        return [passage.text for passage in stored.passages(**options)]


def test_the_bar_rises_and_results_leave_out_the_weak_passage_that_came_first(site, db):
    site.pages = chain(WEAK, ANSWER, f"In winter too, {WEAK}")
    result = crawl(db, site)
    [verdict] = result.status.verdicts
    assert (verdict.verdict, verdict.passage) == ("answered", result.passages[0].id)
    assert saved(db) == [ANSWER]
    assert saved(db, min_score=0) == [ANSWER, WEAK]


def test_the_bar_outlasts_a_resume(site, file):
    site.pages = chain(ANSWER, WEAK)
    crawl(file, site, max_pages=1)
    crawler.resume(file, max_pages=5)
    assert "/1" in site.fetched
    assert saved(file, min_score=0) == [ANSWER]


def test_a_least_score_that_the_user_gives_is_obeyed_as_it_is(site, file):
    site.pages = chain(ANSWER, WEAK)
    assert [passage.text for passage in crawl(file, site, min_score=0.3).passages] == [ANSWER, WEAK]


def test_every_probable_answer_is_a_result_however_many_there_are(site, file):
    site.pages = hub(45)
    assert len(crawl(file, site).passages) == 45


def test_a_crawl_is_not_answered_while_a_name_is_missing(site, file):
    question = "How do sea otters keep warm with their dense fur in Kamchatka?"
    site.pages = chain(ANSWER, *dull(6))
    result = ask(question, file, site, patience=4)
    assert result.stop_reason == "exhausted"
    assert result.status.verdicts == (crawler.Verdict(question, "not_found", ("Kamchatka",), None),)


def test_a_name_elsewhere_on_the_page_is_not_missing(site, file):
    site.pages = {"/": f"<main><p>Notes from Kamchatka.</p><h2>Fur</h2><p>{ANSWER}</p></main>"}
    result = ask("How do sea otters keep warm with their dense fur in Kamchatka?", file, site)
    assert (result.passages[0].heading, result.status.verdicts[0].missing) == ("Fur", ())


def test_a_crawl_with_nothing_promising_left_stops_and_says_so(site, db):
    site.pages = chain(*dull(30))
    result = crawl(db, site, patience=4)
    assert (result.stop_reason, len(site.fetched)) == ("unpromising", 8)
    assert "Nothing promising is left" in result.status.stop_detail
    assert crawler.resume(db, patience=0).stop_reason == "exhausted"


def test_a_crawl_goes_on_until_every_part_is_answered_and_lists_each_at_the_top(site, db):
    ferry = "The morning ferry takes dogs to the island."
    site.pages = chain(*map(fact, "abcd"), *dull(3), ferry, *dull(9))
    result = ask(f"{QUESTION} {FERRY}", db, site, patience=2)
    assert (result.stop_reason, result.status.verdicts[0].verdict) == ("answered", "answered")
    assert ferry in [passage.text for passage in result.passages[:2]]


def test_links_are_steered_to_the_part_that_is_still_open(site, file):
    otters = {f"/o{n}": page(fact(f"o{n}")) for n in range(20)}
    links = "".join(f'<a href="{path}">How sea otters keep warm</a> ' for path in otters)
    site.pages = otters | {"/f": page("The morning ferry takes dogs to the island.")}
    site.pages["/"] = page("Welcome.") + f'{links}<a href="/f">Island ferry</a>'
    assert "/f" in sources(ask(f"{QUESTION} {FERRY}", file, site, max_pages=5, concurrency=1))


def tempting(site):
    """Give a site endless links that seem to be about otters, and no answer."""
    otters = {f"/o{n}": page(fact(f"o{n}", "Tides turn")) for n in range(40)}
    links = "".join(f'<a href="{path}">How sea otters keep warm, part {path}</a> ' for path in otters)
    site.pages = otters | {"/": page("Welcome.") + links}


def test_each_seeds_site_gets_a_turn_when_several_things_are_asked(site, other, file):
    tempting(site)
    ferry = "The morning ferry takes dogs to the island."
    other.pages = chain(*dull(2), ferry)
    seeds = [site.url + "/", other.url + "/"]
    result = crawler.crawl(f"{QUESTION} {FERRY}", seeds, db=file, **QUICK, max_pages=20, concurrency=1)
    assert ferry in [passage.text for passage in result.passages]


@pytest.mark.parametrize("name", ["Seaways", "seaways"])
def test_a_site_that_a_portal_lists_under_a_name_in_the_question_gets_a_turn(site, other, file, name):
    tempting(site)
    other.pages = chain(*dull(2), "Seaways takes dogs on the morning ferry.")
    with Site() as portal:
        links = f'<a href="{site.url}/">Sea otters</a> <a href="{other.url}/">{name} notices</a>'
        portal.pages = {"/": page("Welcome.") + links}
        result = ask(f"{QUESTION} Does {name} take dogs?", file, portal, max_pages=20, concurrency=1)
    assert any("morning ferry" in passage.text for passage in result.passages)


def test_a_name_in_a_passage_leads_to_the_page_that_answers(site, file):
    labels = {f"/n{n}": f"Island company notice {n}" for n in range(20)} | {"/s": "Seaways"}
    site.pages = {path: page(fact(path, "Tides turn")) for path in labels}
    site.pages["/s"] = page("Seaways was founded by Ann Rowe.")
    links = " ".join(f'<a href="{path}">{label}</a>' for path, label in labels.items())
    site.pages["/"] = page("The island ferry is run by the company Seaways.") + links
    result = ask(
        "Who founded the company that runs the island ferry?", file, site, max_pages=4, concurrency=1
    )
    assert "Seaways was founded by Ann Rowe." in [passage.text for passage in result.passages[:3]]


def test_headings_and_column_names_are_stored(site, db):
    rows = "".join(f"<tr><td>Tide {n}<td>{n} feet" for n in range(200))
    table = f"<table><tr><th>Subject<th>Note{rows}<tr><td>Fur<td>{ANSWER}</table>"
    site.pages = {"/": f"<main><h1>Coast</h1><h2>Notes</h2>{table}</main>"}
    [passage] = crawl(db, site).passages
    assert (passage.heading_path, passage.columns) == (("Coast", "Notes"), "| Subject | Note |")
