import asyncio

import aiohttp
import pytest
from aiohttp import web

from crawler.models import open_models
from crawler.models.jina import rescaled
from crawler.services.client import ServiceClient
from crawler.services.quota import LocalQuota
from policies.errors import ServiceError, UsageError
from policies.passages import weights
from policies.passages.scores import MIN_SCORE, log_odds, probability
from tests.crawler.passages.samples import ANSWER, OTHER, QUESTION, filler, page, picking
from tests.standins.models import KEY, LEDGER, application


@pytest.fixture
def jina(served):
    """Runs `work(models)` against a stand-in, and gives its result and the stand-in's ledger."""

    def run(work, app=None, key=KEY, quota=None, **options):
        app = app or application()

        async def connected():
            async with aiohttp.ClientSession() as session:
                client = ServiceClient(session, quota or LocalQuota())
                models = await open_models("jina", client=client, key=key or "", url=served(app), **options)
                try:
                    return await work(models)
                finally:
                    await models.close()

        return asyncio.run(connected()), app.get(LEDGER)

    return run


def sent(ledger, service):
    return [body for name, body in ledger.requests if name == service]


def test_late_chunking_comes_first_and_every_token_is_counted(jina):
    quota = LocalQuota()
    passages, ledger = jina(picking(page()), quota=quota)
    assert ANSWER in passages[0].text
    question, chunks, _ = sent(ledger, "embeddings")
    assert (question["task"], question["late_chunking"]) == ("retrieval.query", False)
    assert (chunks["task"], chunks["late_chunking"], chunks["truncate"]) == ("retrieval.passage", True, False)
    assert [body["return_documents"] for body in sent(ledger, "rerank")] == [False]
    assert quota.tokens == ledger.tokens
    assert ledger.refusals == []


@pytest.mark.parametrize("chunking", ["none", "naive", "long-late"])
def test_the_other_ways_to_embed_work_too(jina, chunking):
    passages, ledger = jina(picking(page(), chunking=chunking))
    assert ANSWER in passages[0].text
    assert any(body["late_chunking"] for body in sent(ledger, "embeddings")) == (chunking == "long-late")


def test_a_model_without_late_chunking_gets_each_chunk_with_its_context(jina):
    passages, ledger = jina(picking(page()), embedding_model="jina-embeddings-v5-text-small")
    assert ANSWER in passages[0].text
    assert ledger.refusals == []


@pytest.mark.parametrize(
    ("published", "odds_before", "least", "most"),
    [(0.02, 1, 0, MIN_SCORE), (0.11, -0.3, 0, MIN_SCORE), (0.51, -1.5, 0.5, 1), (0.83, -3, 0.5, 1)],
)
def test_published_misses_are_dropped_and_published_hits_count_as_answers(
    published, odds_before, least, most
):
    odds = weights.odds("reranker", {"before": odds_before, "reranker": log_odds(rescaled(published))})
    assert least <= probability(odds) < most


def test_results_return_to_the_order_of_the_texts(jina):
    texts = [OTHER[0], OTHER[1], "", ANSWER, OTHER[2]]
    both, _ = jina(
        lambda models: asyncio.gather(models.rerank(QUESTION, texts), models.similarity(QUESTION, texts))
    )
    assert [scores.index(max(scores)) for scores in both] == [3, 3]


def test_tokens_go_only_where_they_can_matter(jina):
    assert jina(picking(filler(60), best={QUESTION: 0}))[1].requests == []
    assert jina(picking(page(3000)))[1].tokens.total() < 5000


def test_copies_of_a_page_are_paid_for_once(jina):
    _, once = jina(picking(page()))
    _, thrice = jina(lambda models: asyncio.gather(*(picking(page())(models) for _ in range(3))))
    assert thrice.tokens == once.tokens


def test_a_long_page_is_sent_in_overlapping_parts_that_fit(jina):
    texts = [f"| {n} | {n * 7919} | {n * 0.37:.3f} | 第{n}行的数据 |" * 6 for n in range(90)]
    cosines, ledger = jina(lambda models: models.similarity(QUESTION, texts, "long-late"))
    first, second = (body["input"] for body in sent(ledger, "embeddings")[1:3])
    assert len(cosines) == len(texts)
    assert first[-1] in second
    assert ledger.refusals == []


@pytest.mark.parametrize("drops_overflow", [False, True])
def test_an_overflow_halves_the_request_and_loses_no_chunk(jina, drops_overflow):
    app = application(context_tokens=90, drops_overflow=drops_overflow)
    cosines, _ = jina(lambda models: models.similarity(QUESTION, [*OTHER, *OTHER, ANSWER], "late"), app)
    assert len(cosines) == 9
    assert cosines[-1] > max(cosines[:4])


def test_thousands_of_texts_are_sent_in_batches(jina):
    sizes = []

    async def rerank(request):
        sizes.append(count := len((await request.json())["documents"]))
        return web.json_response({"results": [{"index": n, "relevance_score": 1.5} for n in range(count)]})

    app = web.Application()
    app.router.add_post("/v1/rerank", rerank)
    scores, _ = jina(lambda models: models.rerank("q", [str(n) for n in range(5000)]), app)
    assert scores == pytest.approx([1.0] * 5000)
    assert max(sizes) <= 2048


def test_a_passing_failure_is_retried(jina):
    [score], ledger = jina(lambda models: models.rerank(QUESTION, [ANSWER]), application(failures=(503,)))
    assert score > 0.5
    assert len(ledger.refusals) == 1


@pytest.mark.parametrize(
    ("limits", "options", "complaint"),
    [
        ({}, {"key": "wrong"}, "refused the key"),
        ({"balance": 5}, {}, "Insufficient balance.*top up"),
        ({}, {"rerank_model": "retired"}, "Model retired not found"),
        ({}, {"embedding_model": "retired"}, "Model retired not found"),
    ],
)
def test_a_refusal_stops_the_work_and_names_its_cause(jina, limits, options, complaint):
    with pytest.raises(ServiceError, match=complaint):
        jina(picking(page(16)), application(**limits), **options)


@pytest.mark.parametrize("results", [[], "none", [{"index": 0, "relevance_score": "high"}]])
def test_an_unusable_reply_is_an_error_and_not_a_zero(jina, results):
    async def rerank(request):
        return web.json_response({"results": results})

    app = web.Application()
    app.router.add_post("/v1/rerank", rerank)
    with pytest.raises(ServiceError, match="usable result"):
        jina(lambda models: models.rerank(QUESTION, [ANSWER]), app)


def test_the_hosted_models_need_a_key():
    with pytest.raises(UsageError, match="JINA_API_KEY"):
        asyncio.run(open_models("jina"))
