"""The OpenAI-compatible clients, against llama.cpp's real server."""

import pytest

import crawler
from policies.research import plans
from tests import llama_cpp

QUESTION = "How long must walnut seeds be chilled?"
ANSWER = "Walnut seeds need ninety days of cold in damp sand before they will sprout."
OTHER = "The nursery opens at nine, and deliveries leave from the yard behind the old glasshouse."


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with llama_cpp.serving(tmp_path_factory.mktemp("llama")) as running:
        yield running


@pytest.fixture
def nursery(site):
    site.pages["/"] = f'<title>Nursery</title><p>{OTHER} <a href="/walnuts">Walnuts</a>'
    site.pages["/walnuts"] = f"<title>Walnuts</title><p>{ANSWER}"
    return site


@pytest.mark.parametrize("rerank_model", [None, "reranker"])
def test_its_models_keep_the_answer_and_drop_the_rest(url, nursery, tmp_path, rerank_model):
    models = {
        "models": "openai",
        "models_url": url,
        "embedding_model": "embedder",
        "rerank_model": rerank_model,
    }
    result = crawler.crawl(QUESTION, [nursery.url], db=tmp_path / "crawl.db", delay=0, **models)
    assert [passage.text for passage in result.passages] == [ANSWER]
    assert result.passages[0].score > 0.5
    assert result.status.tokens > 0


def test_no_text_is_too_long_for_it(url):
    filler = "word 語 7f3a-"
    models = {
        "models": "openai",
        "models_url": url,
        "embedding_model": "embedder",
        "rerank_model": "reranker",
    }
    question = f"{QUESTION} {filler * 100}"
    assert crawler.pick(question, f"{ANSWER} {filler * 200}", chunking="none", min_score=0, **models)


@pytest.mark.parametrize(
    ("models", "complaint"),
    [
        ({"embedding_model": "reranker"}, "Is it an embedding model|usable result"),
        ({"embedding_model": "embedder", "rerank_model": "embedder"}, "does not support reranking"),
        ({"embedding_model": "missing"}, "not found"),
    ],
)
def test_the_wrong_model_is_refused_with_the_reason(url, models, complaint):
    with pytest.raises(crawler.RunError, match=complaint):
        crawler.pick(QUESTION, ANSWER, models="openai", models_url=url, **models)


def test_its_chat_model_plans_and_answers(url, nursery, tmp_path, monkeypatch):
    """The model is far too small to help, so this checks only that it is understood."""
    monkeypatch.setattr("crawler.services.openai.CHAT_TIMEOUT_SECONDS", 900)
    monkeypatch.setattr(plans, "INSTRUCTIONS", "Plan a search, in JSON.")  # each token takes a while
    monkeypatch.setitem(plans.SCHEMA["properties"]["missing"], "maxLength", 12)
    monkeypatch.setattr("policies.research.answers.MAX_REPLY_TOKENS", 20)
    options = {"llm_url": url, "llm_model": "chat", "models": "none", "delay": 0, "max_pages": 2}
    result = crawler.crawl(QUESTION, [nursery.url], db=tmp_path / "crawl.db", **options)
    assert result.status.plans[0].missing is not None
    assert ANSWER in [passage.text for passage in result.passages]
    [answer] = crawler.answer(result.db)
    assert answer.sentences or answer.left_out
    with crawler.open_crawl(result.db) as crawl:
        assert crawl.spending()["llm"] > result.status.tokens > 0
