"""A new question is answered from the passages already saved."""

import sqlite3
from contextlib import closing

import pytest

import crawler
from tests.crawler.engine.sites import command, crawl, page
from tests.crawler.engine.test_kills import heed_permissions

DIVES = "How deep do sea otters dive?"
FACTS = {
    "/dive": "Sea otters dive as deep as 97 metres, and keep warm there by the air in their fur.",
    "/food": "Sea otters keep warm by eating a quarter of their weight each day, mostly urchins and crabs.",
    "/pups": "Sea otters keep warm as pups on their mother's chest, and are weaned after six months.",
    "/jp": "Sea otters keep warm. ラッコの寿命は野生で十五年ほどです。",
    "/code": "Sea otters keep warm in the café, where maxRaftSize limits the guests to forty.",
}


@pytest.fixture
def saved(db, site):
    site.pages = {path: page(text) for path, text in FACTS.items()}
    crawl(db, *(site.url + path for path in FACTS), min_score=0, max_pages=len(FACTS))
    site.log.clear()
    return db


def best(db, question, **options):
    return crawler.ask(db, question, **{"models": "none"} | options).passages[0].text


def test_words_find_the_answer_and_nothing_is_fetched_or_added(saved, site):
    found = crawler.ask(saved, DIVES, models="none")
    first = found.passages[0]
    assert (first.text, first.question, found.verdict.verdict) == (FACTS["/dive"], DIVES, "answered")
    assert best(saved, "When is a pup weaned?") == FACTS["/pups"]
    assert best(saved, "ラッコの寿命は？") == FACTS["/jp"]
    assert best(saved, "raft size limit in the cafe") == FACTS["/code"]
    with crawler.open_crawl(saved) as stored:
        assert (site.log, len(stored.status().questions)) == ([], 1)


def test_meaning_finds_it_in_another_language(saved):
    assert best(saved, "Wie tief tauchen Seeotter?", models="local") == FACTS["/dive"]
    assert best(saved, "¿Qué comen las nutrias marinas?", models="local") == FACTS["/food"]


def test_what_is_not_there_is_not_found_whatever_the_question_holds(saved):
    for question in ("Does MongoDB support sharding?", "a\" OR b* NEAR(' & !x:* \\", "???"):
        assert crawler.ask(saved, question, models="none").verdict.verdict == "not_found"


def test_the_index_follows_a_refresh_and_a_copy(saved, site, tmp_path):
    best(saved, DIVES)
    site.pages["/dive"] = page(FACTS["/dive"].replace("97", "120"))
    crawler.refresh(saved)
    assert ["120" in each.text for each in crawler.ask(saved, DIVES, models="none", top=1).passages] == [True]
    crawler.copy(saved, tmp_path / "copy.db")
    assert "120" in best(tmp_path / "copy.db", DIVES)
    with closing(sqlite3.connect(tmp_path / "copy.db")) as copy:
        assert copy.execute("SELECT count(*) FROM cluster_words").fetchone() == (len(FACTS),)


def test_an_added_question_is_answered_without_a_page_of_budget(saved, site):
    for _ in range(2):
        status = crawler.resume(saved, also=[DIVES]).status
    with crawler.open_crawl(saved) as stored:
        found = [each.text for each in stored.passages(DIVES, min_score=0)]
    assert (found[0], found.count(found[0]), site.log) == (FACTS["/dive"], 1, [])
    assert status.verdicts[1].verdict == "answered"
    crawler.resume(saved, max_pages=20)
    with crawler.open_crawl(saved) as stored:
        assert [each.text for each in stored.passages(DIVES, min_score=0)].count(found[0]) == 1


def test_a_read_only_file_can_be_asked(tmp_path, site):
    site.pages = {"/": page(FACTS["/dive"])}
    crawl(file := tmp_path / "crawl.db", site)
    file.chmod(0o444)
    before = file.read_bytes()
    run = command("ask", file, DIVES, "--models", "none", "--json", preexec_fn=heed_permissions)
    assert ("97 metres" in run.stdout, '"verdict": "answered"' in run.stdout) == (True, True), run.stderr
    assert file.read_bytes() == before


@pytest.mark.parametrize("wrong", [{"top": 0}, {"models": "jina"}])
def test_a_wrong_option_is_named(tmp_path, wrong):
    with pytest.raises(crawler.UsageError, match=next(iter(wrong))):
        crawler.ask(tmp_path / "crawl.db", DIVES, **wrong)
