"""`--models openai` against a stand-in, for faults and scales. `test_llama_cpp.py` has a real server."""

import asyncio
import math
from pathlib import Path

import pytest

import crawler
from crawler.models.calibration import DEFAULT_SCALES, measure
from crawler.models.local.backend import RERANK_MODEL
from tests.crawler.passages.samples import ANSWER, OTHER, QUESTION, with_models
from tests.standins.openai import Server, application

KEY = "sk-hunter2"


@pytest.fixture
def server(served, monkeypatch):
    monkeypatch.setattr("crawler.services.client.RETRY_SECONDS", (0, 0))
    server = Server()
    server.options = {"models": "openai", "models_url": served(application(server)), "embedding_model": "e"}
    return server


@pytest.fixture
def crawl(site, server, tmp_path):
    site.pages |= {"/": f'<p>{OTHER[0]} <a href="/bread">Bread</a>', "/bread": f"<p>{ANSWER}"}
    return lambda **more: crawler.crawl(
        QUESTION, [site.url], db=tmp_path / "c.db", delay=0, **server.options | more
    )


def test_passing_trouble_costs_nothing_and_tokens_are_counted(crawl, server):
    server.failures += [429, 503, None, None, "not json"]
    result = crawl(rerank_model="r")
    assert [passage.text for passage in result.passages] == [ANSWER]
    assert (result.status.scorer, result.status.tokens) == ("openai", server.tokens)


def test_a_server_that_is_away_at_the_start_is_reported_and_the_crawl_resumes(crawl, server, site):
    server.outage = 503
    with pytest.raises(crawler.OutageError, match="The model server at http"):
        crawl()
    assert site.log == []
    server.outage = None
    assert crawl().passages


def test_the_token_budget_ends_the_crawl(crawl, server):
    assert crawl(max_tokens=300).stop_reason == "max_tokens"
    assert server.tokens <= 300


def test_the_key_goes_only_to_an_address_that_was_given(crawl, server, monkeypatch):
    monkeypatch.setenv("FORAGE_MODELS_KEY", KEY)
    server.key = KEY
    db = crawl(max_pages=1).db
    server.calls.clear()
    with pytest.raises(crawler.ServiceError, match="give --models-url"):
        crawler.resume(db, max_pages=5)
    assert KEY not in str(server.calls)
    assert crawler.resume(db, models_url=server.options["models_url"]).passages
    assert KEY.encode() not in Path(db).read_bytes()


@pytest.mark.parametrize("wrong", [{"models_url": None}, {"embedding_model": None}, {"chunking": "late"}])
def test_a_wrong_call_is_refused_before_a_file_is_made(crawl, tmp_path, wrong):
    with pytest.raises(crawler.UsageError, match="--"):
        crawl(**wrong)
    assert not (tmp_path / "c.db").exists()


def test_a_family_that_needs_prefixes_gets_them(server):
    crawler.pick(QUESTION, ANSWER, **server.options | {"embedding_model": "intfloat/multilingual-e5-large"})
    assert {text.split()[0] for call in server.calls for text in call.body["input"]} == {"query:", "passage:"}


def scale_of(as_score):
    async def score(question, texts):
        return [as_score(logit) for logit in (3, -1, -7)]

    return asyncio.run(measure(score, "reranker", "r"))


@pytest.mark.parametrize("as_score", [float, lambda x: 40 * x + 900, lambda x: 1 / (1 + math.exp(-2 * x))])
def test_logits_and_probabilities_on_any_scale_come_out_alike(as_score):
    target = DEFAULT_SCALES["reranker"]
    assert [scale_of(as_score).convert(as_score(logit), target) for logit in (-4, 3)] == pytest.approx(
        target[:2]
    )


@pytest.mark.parametrize("as_score", [lambda x: 0.5, lambda x: -x])
def test_a_model_that_cannot_rank_is_refused(as_score):
    with pytest.raises(crawler.ModelError, match="Is it a reranker"):
        scale_of(as_score)


def test_the_default_scales_are_those_of_the_default_models():
    async def both(models):
        scorers = {"embedder": models.similarity, "reranker": models.rerank}
        return {role: await measure(score, role, "default") for role, score in scorers.items()}

    for role, scale in with_models(both, rerank_model=RERANK_MODEL).items():
        assert scale[:2] == pytest.approx(
            DEFAULT_SCALES[role][:2], rel=0.02, abs=0.02 if role == "embedder" else 0.1
        )


def test_a_local_model_with_high_cosines_for_everything_keeps_only_the_answer():
    def kept(text):
        return crawler.pick(QUESTION, text, models="local", embedding_model="intfloat/e5-small-v2")

    assert kept(ANSWER)
    assert kept("How long the harbour needs to be dredged depends on the tide.") == []
