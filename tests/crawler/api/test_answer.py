import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import crawler
from tests.standins.openai import Server, application

QUESTION = "How long do walnut seeds need cold?"
UNANSWERED = "Which comet returns in 2061?"
TEXT = "Walnut seeds need ninety days of cold before they sprout in spring."
REPLY = "<think>Hm [1].</think>Walnut seeds need 90 days of <b>cold</b> [1]. Walnut seeds need 12 days [1]."
SENTENCE = "Walnut seeds need 90 days of <b>cold</b>."


@pytest.fixture
def model(served):
    server = Server(chat=lambda message: REPLY)
    server.options = {"llm_url": served(application(server)) + "/v1", "llm_model": "small"}
    return server


def crawled(site, db, **options):
    site.pages["/"] = f"<title>Walnuts</title><p>{TEXT}"
    crawler.crawl(QUESTION, [site.url], db=db, models="none", delay=0, **options)
    return db


@pytest.fixture
def file(site, tmp_path):
    return crawled(site, tmp_path / "crawl.db")


def report(db):
    with crawler.open_crawl(db) as crawl:
        crawler.export(crawl, "html", path := db.with_suffix(".html"))
    return path.read_text("utf-8")


def test_an_answer_is_checked_cited_counted_and_paid_for_once(site, db, model):
    crawled(site, db, also=[UNANSWERED])
    first, second = crawler.answer(db, **model.options)
    assert (first.text, first.left_out, first.sources[0].text) == (f"{SENTENCE} [1]", 1, TEXT)
    assert (second.text, second.sources) == ("not found", ())
    assert crawler.answer(db, **model.options) == [first, second]
    assert len(model.calls) == 1
    with crawler.open_crawl(db) as crawl:
        assert crawl.status().tokens == model.tokens


def test_the_report_opens_with_the_answer_until_its_passages_change(site, file, model):
    assert "Written by" not in report(file)
    crawler.answer(file, **model.options)
    assert report(file).index("Written by") < report(file).index("<article")
    assert "90 days of &lt;b&gt;cold" in report(file)
    site.pages["/"] = f"<title>Walnuts</title><p>{TEXT.replace('ninety', 'sixty')}"
    crawler.refresh(file)
    assert "Written by" not in report(file)


def test_the_token_budget_holds(file, model):
    with pytest.raises(crawler.BudgetError):
        crawler.answer(file, max_tokens=100, **model.options)
    assert model.calls == []


def test_a_server_that_takes_no_options_is_asked_without_them(file, model):
    model.refused_fields = ("temperature",)
    assert crawler.answer(file, **model.options)[0].sentences


def test_a_crawl_that_is_in_use_is_answered_without_saving(site, tmp_path, model):
    file, answers = tmp_path / "crawl.db", []

    def on_event(event):
        if isinstance(event, crawler.CitedPassage):
            with ThreadPoolExecutor() as other:
                answers.extend(other.submit(crawler.answer, file, **model.options).result())

    crawled(site, file, on_event=on_event)
    assert answers[0].sentences
    assert "Written by" not in report(file)


@pytest.mark.parametrize("options", [{}, {"llm_model": "small"}, {"llm_url": "http://127.0.0.1:1/v1"}])
def test_both_the_server_and_the_model_must_be_named(file, options):
    with pytest.raises(crawler.UsageError, match="--llm-url and --llm-model"):
        crawler.answer(file, **options)


def test_the_command_prints_sentences_and_sources(site, file, model):
    command = [sys.executable, "-m", "crawler", "answer", file, "--llm-url", model.options["llm_url"]]
    printed = subprocess.check_output([*command, "--llm-model", "small"], text=True)
    assert f"{SENTENCE} [1]" in printed
    assert f"{site.url}/#:~:text=" in printed
    assert "12 days" not in printed
    as_json = json.loads(subprocess.check_output([*command, "--llm-model", "small", "--json"]))
    assert as_json["sentences"] == [{"text": SENTENCE, "citations": [1]}]
