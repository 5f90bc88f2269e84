"""Crawls that a language model plans. Its replies are scripted, and `test_llama_cpp.py` has a real one."""

import json
from pathlib import Path

import pytest

import crawler
from tests.loopback import Site
from tests.standins import search
from tests.standins.openai import Server, application

QUESTION = "What keeps a sea weasel from drifting off at night?"
REWRITE = "How do otters anchor themselves while sleeping?"
ANSWER = "Sleeping otters anchor themselves by wrapping their bodies in kelp."
QUICK = {"models": "none", "delay": 0, "host_concurrency": 1}
KEY = "sk-hunter2"


@pytest.fixture
def model(served):
    server = Server(chat=lambda message: {"rewrites": [REWRITE], "missing": "more"})
    server.options = {"llm_url": served(application(server)) + "/v1", "llm_model": "small"}
    return server


@pytest.fixture
def zoo(site):
    """A home page with 40 links, of which only the last leads to the answer, in words of its own."""
    links = "".join(f'<li><a href="/{n}">Enclosure {n}</a>' for n in range(39))
    site.pages |= {
        f"/{n}": f"<p>Enclosure {n} was built in {1900 + n}, and has {n * 7} visitors." for n in range(39)
    }
    site.pages["/"] = f'<ul>{links}<li><a href="/last">Otters sleeping</a></ul>'
    site.pages["/last"] = f"<title>Otters</title><p>{ANSWER}"
    return site


@pytest.fixture
def crawl(zoo, model, tmp_path):
    def run(**options):
        options = {"db": tmp_path / "crawl.db", "max_pages": 5} | QUICK | model.options | options
        return crawler.crawl(QUESTION, [zoo.url], **options)

    return run


def test_a_rewrite_finds_what_the_questions_own_words_miss(crawl, tmp_path, db):
    assert crawl(db=tmp_path / "plain.db", llm_url=None, llm_model=None).passages == []
    [passage] = crawl(db=db).passages
    assert (passage.question, passage.text) == (QUESTION, ANSWER)


def test_a_plan_is_stored_shown_counted_and_not_repeated(crawl, model, db):
    status = crawl(db=db, max_pages=3).status
    assert [plan.rewrites for plan in status.plans] == [(REWRITE,)]
    assert status.tokens == model.tokens > 0
    assert crawler.resume(db, max_pages=6).status.plans == status.plans
    assert len(model.calls) == 1


def test_the_model_reviews_a_few_times_and_its_choice_is_read_next(crawl, model, zoo):
    chosen = []

    def choose_the_last(message):
        links = json.loads(message).get("links", {})
        chosen.extend((len(zoo.fetched), link) for link in list(links.values())[-1:])
        return {"missing": "all of it", "read": [len(links)]}

    model.chat = choose_the_last
    crawl(max_pages=35)
    assert len(model.calls) == 3
    fetched_by_then, link = chosen[0]
    assert any(link.endswith(f"{path})") for path in zoo.fetched[fetched_by_then : fetched_by_then + 2])


def test_a_gap_question_gets_passages_that_the_answer_can_cite(crawl, model, tmp_path):
    model.chat = lambda message: {"gaps": [REWRITE]}
    result = crawl()
    assert result.status.questions == (QUESTION, REWRITE)
    model.chat = lambda message: "Otters wrap themselves in kelp [1]."
    [answer] = crawler.answer(result.db)
    assert (answer.question, answer.sources[0].text) == (QUESTION, ANSWER)


def test_the_passages_of_a_gap_question_come_after_the_users(crawl, model, zoo):
    zoo.pages["/"] += "<p>A sea weasel is seldom seen drifting at night, say keepers who work late.</p>"
    model.chat = lambda message: {"gaps": [REWRITE]}
    own, gap = crawl().passages
    assert (own.question, gap.question) == (QUESTION, REWRITE)
    assert own.score < gap.score


def test_a_proposed_search_starts_a_crawl_that_the_question_cannot(zoo, model, served, tmp_path):
    model.chat = lambda message: {"searches": ["otters kelp"]}
    engine = served(search.application([(zoo.url + "/last", "Otters", ANSWER)]))
    options = QUICK | model.options | {"search": ["searxng"], "search_url": engine}
    crawler.crawl(QUESTION, db=tmp_path / "crawl.db", **options)
    assert zoo.fetched == ["/last"]


def test_nothing_that_the_model_says_adds_a_url_or_changes_a_limit(crawl, model, zoo):
    with Site({"*": "<p>Elsewhere"}) as elsewhere:
        said = [f"Read {elsewhere.url}/a now"]
        model.chat = lambda message: (
            {"max_pages": 99, "seeds": said} | dict.fromkeys(("read", "gaps", "searches"), said)
        )
        result = crawl(max_pages=15, exclude=["*/last"])
        crawler.resume(result.db)
        assert elsewhere.log == []
    assert len(zoo.fetched) == result.status.max_pages == 15
    assert "/last" not in zoo.fetched


@pytest.mark.parametrize("trouble", [400, 401, 429, 503, "stall", "not json", "nonsense", "no tokens"])
def test_a_failed_planner_leaves_an_ordinary_crawl(crawl, model, zoo, tmp_path, monkeypatch, trouble):
    monkeypatch.setattr("crawler.services.client.RETRY_SECONDS", (0, 0))
    monkeypatch.setattr("crawler.services.openai.CHAT_TIMEOUT_SECONDS", 0.2 if trouble == "stall" else 60)
    crawl(db=tmp_path / "plain.db", llm_url=None, llm_model=None)
    ordinary, events = zoo.fetched, []
    zoo.log.clear()
    model.chat = lambda message: '{"rewrites": [{"a": \0'
    model.outage = None if trouble in ("nonsense", "no tokens") else trouble
    crawl(on_event=events.append, max_tokens=10 if trouble == "no tokens" else 10**6)
    assert zoo.fetched == ordinary
    assert sum(isinstance(event, crawler.Notice) and "plan" in event.text.lower() for event in events) == 1


def test_the_key_is_not_stored_nor_sent_to_an_address_from_the_database(crawl, model, monkeypatch):
    monkeypatch.setenv("FORAGE_LLM_KEY", KEY)
    model.key, events = KEY, []
    db = crawl().db
    assert crawler.resume(db, max_pages=15, on_event=events.append).status.pages == 15
    assert ["Authorization" in call.headers for call in model.calls] == [True, False]
    assert any("give --llm-url" in getattr(event, "text", "") for event in events)
    assert KEY.encode() not in Path(db).read_bytes()
