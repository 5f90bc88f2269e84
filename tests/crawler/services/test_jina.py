import asyncio
import json

import pytest
from aiohttp import web

from crawler.services import jina
from crawler.services.client import Limits, ServiceClient
from crawler.services.jina import JinaClient
from crawler.services.quota import LocalQuota
from policies.errors import OutageError, ServiceError, UsageError
from tests.crawler.fetch.wire import reply, run

KEY = "jina_hunter2"


class Ledger(LocalQuota):
    """Records reservations and pauses, and does not wait."""

    def __init__(self):
        super().__init__()
        self.reserved, self.pauses, self.gaps = 0, [], []

    async def reserve(self, service, tokens, gap_seconds, concurrent=None):
        self.reserved += tokens
        self.gaps.append(gap_seconds)

    async def settle(self, service, reserved, used):
        self.reserved -= reserved
        await super().settle(service, reserved, used)

    async def pause(self, service, seconds):
        self.pauses.append(seconds)


@pytest.fixture
def ledger():
    quota = Ledger()
    yield quota
    assert quota.reserved == 0


def answer(status=200, body=None, **headers):
    return reply(json.dumps(body or {"detail": "no"}).encode(), status, **headers)


def post(site, ledger, *answers, service="rerank", key=KEY):
    """Call a service that gives these answers in turn, and then repeats the last."""
    site.pages["/"] = lambda request: answers[min(len(site.log), len(answers)) - 1](request)
    return run(
        lambda direct: JinaClient(ServiceClient(direct.network.api_session, ledger), key).post(
            service, site.url, {}, ceiling=99
        )
    )


@pytest.mark.parametrize(
    ("body", "tokens"),
    [({"usage": {"total_tokens": 7}}, 7), ({"meta": {"usage": {"tokens": 0}}}, 0), ({"results": []}, 99)],
)
def test_the_bill_is_settled_at_the_ceiling_if_unknown(site, ledger, body, tokens):
    assert post(site, ledger, answer(200, body), key=KEY + "\n") == (200, body)
    assert ledger.tokens == {"rerank": tokens}
    assert site.log[0].headers["Authorization"] == f"Bearer {KEY}"


def test_a_rate_refusal_pauses_everyone_for_as_long_as_it_says(site, ledger):
    in_body = answer(429, {"retryAfter": 3})
    assert post(site, ledger, answer(429, Retry_After="2"), in_body, answer(429), answer()).status == 200
    assert ledger.pauses == [2, 3, 60]


def test_passing_trouble_is_retried(site, ledger):
    assert post(site, ledger, answer(503), reply(b"<html>"), answer()).status == 200


@pytest.mark.parametrize("trouble", [answer(500), answer(429), reply(b"<html>")])
def test_lasting_trouble_is_an_outage_that_costs_nothing(site, ledger, trouble):
    with pytest.raises(OutageError):
        post(site, ledger, trouble)
    assert ledger.tokens == {"rerank": 0}


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        (answer(401, {"detail": f"Invalid key {KEY}"}), "refused the key"),
        (answer(402), "top up"),
        (answer(403, {"detail": "no", "code": "AUTHZ_INSUFFICIENT_BALANCE"}), "top up"),
        (answer(307, Location="/elsewhere"), "not at that address"),
    ],
)
def test_a_refusal_of_the_key_or_address_stops_at_once(site, ledger, refusal, advice):
    with pytest.raises(ServiceError, match=advice) as error:
        post(site, ledger, refusal)
    assert not isinstance(error.value, OutageError)
    assert KEY not in str(error.value)
    assert site.fetched == ["/"]


@pytest.mark.parametrize(("service", "status"), [("embeddings", 400), ("search", 422), ("reader", 403)])
def test_a_refusal_of_one_request_is_the_callers_to_judge(site, ledger, service, status):
    assert post(site, ledger, answer(status), service=service).status == status


def test_a_mangled_key_is_refused_before_any_request(site, ledger):
    with pytest.raises(UsageError, match="JINA_API_KEY"):
        post(site, ledger, answer(), key="jina_a\nb")
    assert site.log == []


def test_two_requests_run_at_a_time_and_cancelling_returns_their_tokens(site, ledger):
    async def never(request):
        await asyncio.Event().wait()
        return web.Response()

    async def crowd(direct):
        client = JinaClient(ServiceClient(direct.network.api_session, ledger), KEY)
        calls = asyncio.gather(*(client.post("rerank", site.url, {}, ceiling=10) for _ in range(5)))
        while len(site.log) < 2:  # noqa: ASYNC110
            await asyncio.sleep(0.005)
        assert ledger.reserved == 20
        calls.cancel()
        await asyncio.wait([calls])

    site.pages["/"] = never
    run(crowd)


def test_only_the_hosted_services_are_paced():
    def gap_seconds(api, url, has_key, tokens):
        return jina.limits_for(api, url, has_key).gap_seconds(tokens)

    assert gap_seconds("reader", "https://r.jina.ai/", False, 50_000) == 3
    assert gap_seconds("reader", "https://r.jina.ai/", True, 50_000) == pytest.approx(0.12)
    assert gap_seconds("rerank", "https://api.jina.ai/v1/rerank", True, 10_000) == 6
    assert gap_seconds("reader", "http://reader.test/", False, 50_000) == 0


def test_the_pace_rises_to_the_plan_that_a_reply_shows(site, ledger, monkeypatch):
    monkeypatch.setattr(jina, "limits_for", lambda *_: Limits(100, 100_000, 2))
    left = iter(["1000000", "20", "soon"])
    site.pages["/"] = lambda request: answer(
        X_RateLimit_Remaining_Requests="499", X_RateLimit_Remaining_Tokens=next(left)
    )(request)

    async def thrice(direct):
        client = JinaClient(ServiceClient(direct.network.api_session, ledger), KEY)
        for _ in range(3):
            await client.post("rerank", site.url, {}, ceiling=10_000)

    run(thrice)
    assert ledger.gaps == pytest.approx([6, 0.6, 0.6])
