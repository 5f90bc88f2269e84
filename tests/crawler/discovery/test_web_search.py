import asyncio
import re
import socket
from datetime import UTC, date, datetime, timedelta

import aiohttp
import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from crawler.discovery.keywords import queries_for, web_queries_for
from crawler.discovery.web_search import search_web
from crawler.discovery.web_search.base import Search
from crawler.events import ignore
from crawler.services.client import ServiceClient
from crawler.services.quota import LocalQuota
from policies.errors import OutageError, ServiceError, UsageError
from tests.standins.search import Document, application

ENGINES = ["jina", "searxng", "tavily", "wikipedia"]
DOCUMENTS = [
    Document("http://127.0.0.1/otter", "Sea otter", "Otters crack shells & crabs.", "2024-05-06T07:08:09Z"),
    Document("http://127.0.0.1/river", "River otter?", "Otters crack shells rarely.", "2019-01-02T00:00:00Z"),
]
QUESTION = "How do otters crack shells?"


@pytest.fixture(autouse=True)
def _no_waits(monkeypatch):
    monkeypatch.setattr("crawler.services.client.RETRY_SECONDS", (0, 0))


def ask(engine, url, question=QUESTION, *, key="secret", quota=None, on_event=ignore, **more):
    async def run():
        async with aiohttp.ClientSession() as session:
            client = ServiceClient(session, quota or LocalQuota(), on_event)
            return await search_web(engine, Search(question, client, url, key, **more))

    return asyncio.run(run())


@pytest.mark.parametrize("engine", ENGINES)
def test_results_come_ranked_with_title_snippet_and_date(served, engine):
    first, second = ask(engine, served(application(DOCUMENTS)))
    assert (first.title, first.snippet) == ("Sea otter", "Otters crack shells & crabs.")
    assert first.date[:2] == ("2024-05-06", "wiki" if engine == "wikipedia" else "search")
    assert first.question == QUESTION
    assert 1 > first.strength > second.strength > 0


@pytest.mark.parametrize("engine", ENGINES)
def test_keywords_are_loosened_until_something_is_found(served, engine):
    log = []
    url = served(application(DOCUMENTS, log=log))
    hits = ask(engine, url, "Why do tiny wet otters like shells?")
    assert [asked.query for asked in log] == [
        *["Why do tiny wet otters like shells?"] * (engine != "wikipedia"),
        "tiny wet otters like shells",
        "tiny otters shells",
        "otters shells",
    ]
    assert hits[0].strength < ask(engine, url)[0].strength


@pytest.mark.parametrize("engine", ENGINES)
def test_finding_nothing_is_no_error(served, engine):
    url = served(application([]))
    assert ask(engine, url) == ask(engine, url, "?!") == []


@pytest.mark.parametrize("engine", ENGINES)
def test_a_key_goes_only_to_an_engine_that_takes_one(served, engine):
    log = []
    ask(engine, served(application(DOCUMENTS, log=log)))
    assert ("secret" in str(log)) == (engine in ("jina", "tavily"))


def test_jina_is_asked_for_no_content_and_paid_once(served):
    log, quota = [], LocalQuota()
    ask("jina", served(application(DOCUMENTS, log=log)), quota=quota)
    assert log[0].headers["X-Respond-With"] == "no-content"
    assert quota.tokens == {"search": 10_000}


@pytest.mark.parametrize("key", [None, "wrong"])
def test_jina_without_the_right_key_names_the_variable(served, key):
    with pytest.raises(ServiceError, match="JINA_API_KEY"):
        ask("jina", served(application(DOCUMENTS, key="right")), key=key)


def test_wikipedia_titles_become_addresses(served):
    url = served(application(DOCUMENTS))
    assert [hit.url for hit in ask("wikipedia", url)] == [
        f"{url}/wiki/Sea_otter",
        f"{url}/wiki/River_otter%3F",
    ]


@pytest.mark.parametrize("engine", ["jina", "searxng"])
@pytest.mark.parametrize(
    "question",
    ["Who is the CEO of AT&T?", "time complexity of A*", "Why does git say 'not a git repository'?"],
)
def test_a_web_engine_gets_the_question_as_asked_and_no_guess_at_its_language(served, engine, question):
    log = []
    ask(engine, served(application([], log=log)), question)
    assert log[0].query == question
    assert not {"language", "hl"} & log[0].fields.keys()


def test_what_a_web_engine_would_obey_is_quoted():
    assert web_queries_for("!ddg :fr <3 site:a.test does ls -l show non-text files?")[0] == (
        '"!ddg" ":fr" "<3" "site:a.test" does ls "-l" show non-text files?'
    )


@pytest.fixture
def wikipedia(served, monkeypatch):
    """Puts the given documents in place of each edition of Wikipedia. Other editions answer 404."""

    def serve(**editions):
        app = web.Application()
        for language, documents in editions.items():
            app.add_subapp(f"/{language}", application(documents))
        monkeypatch.setattr("crawler.discovery.web_search.wikipedia.HOSTED_URL", served(app) + "/{language}")

    return serve


GERMAN = "Wie ist die Otter und der Kelp?"
IN_GERMAN, IN_ENGLISH = [("", "Seeotter", "Otter, Kelp")], [("", "Sea otter", "Otter, kelp")]


@pytest.mark.parametrize(
    ("editions", "titles"),
    [
        ({"de": IN_GERMAN, "en": IN_ENGLISH}, ["Seeotter", "Sea otter"]),
        ({"de": [], "en": IN_ENGLISH}, ["Sea otter"]),
        ({"en": IN_ENGLISH}, ["Sea otter"]),
    ],
)
def test_the_english_wikipedia_backs_up_the_guessed_one(wikipedia, editions, titles):
    wikipedia(**editions)
    assert [hit.title for hit in ask("wikipedia", None, GERMAN)] == titles


def test_a_seed_on_wikipedia_names_the_edition(wikipedia):
    wikipedia(fi=IN_GERMAN, en=IN_ENGLISH)
    hits = ask("wikipedia", None, GERMAN, seeds=["https://fi.m.wikipedia.org/wiki/Saukko"])
    assert [hit.title for hit in hits] == ["Seeotter"]


def test_a_wait_that_an_engine_asks_for_is_announced_and_kept(served):
    class Pauses(LocalQuota):
        async def pause(self, service, seconds):
            pauses.append(seconds)

    @web.middleware
    async def once_too_quick(request, handler):
        return await handler(request) if pauses else web.Response(status=429, headers={"Retry-After": "39"})

    pauses, events, app = [], [], application(DOCUMENTS)
    app.middlewares.append(once_too_quick)
    assert ask("wikipedia", served(app), quota=Pauses(), on_event=events.append)
    assert (pauses, [event.text for event in events]) == ([39], ["Wikipedia asks us to wait 39 s"])


@pytest.mark.parametrize(("days", "expected"), [(0, "day"), (1, "month"), (60, "year"), (400, None)])
def test_searxng_gets_the_narrowest_range_that_covers_since(served, days, expected):
    log = []
    ask("searxng", served(application(DOCUMENTS, log=log)), since=datetime.now(UTC).date() - timedelta(days))
    assert log[0].fields.get("time_range") == expected


def test_results_dated_after_until_go_last(served):
    hits = ask("searxng", served(application(DOCUMENTS)), until=date(2020, 1, 1))
    assert [hit.title for hit in hits] == ["River otter?", "Sea otter"]


def test_searxng_without_json_says_which_setting_to_change(served):
    url = served(application(DOCUMENTS, searxng_json=False)).replace("//", "//me:hunter2@")
    with pytest.raises(ServiceError, match=r"403.*search\.formats") as caught:
        ask("searxng", url)
    assert "hunter2" not in str(caught.value)


def test_searxng_blames_its_engines_only_when_nothing_is_found(served):
    url = served(application(DOCUMENTS, unresponsive=[["brave", "timeout"]]))
    assert ask("searxng", url, "Why do tiny wet otters like shells?")
    with pytest.raises(OutageError, match="brave failed: timeout"):
        ask("searxng", url, "walrus tusks")


def test_searxng_needs_an_address():
    with pytest.raises(UsageError, match="--search-url"):
        ask("searxng", None)


def test_results_that_are_no_web_pages_are_dropped(served):
    documents = [("javascript:alert(1)", "otters"), (None, "otters"), *[("http://127.0.0.1/a", "otters")] * 2]
    assert [hit.url for hit in ask("searxng", served(application(documents)), "otters")] == [
        "http://127.0.0.1/a"
    ]


@pytest.mark.parametrize("engine", ["searxng", "wikipedia"])
@pytest.mark.parametrize(
    ("status", "body", "error", "words"),
    [
        (200, b"<html>", ServiceError, "not in JSON"),
        (200, b'{"a": 1}', ServiceError, "no list of results|not the reply"),
        (200, b" " * 1001, ServiceError, "more than"),
        (302, b"", ServiceError, "not at that address"),
        (429, b"", OutageError, "429.*(limiter|--contact)"),
        (503, b"", OutageError, "503"),
    ],
    ids=["html", "other-json", "huge", "redirect", "rate", "down"],
)
def test_a_bad_reply_is_explained(site, engine, status, body, error, words, monkeypatch):
    monkeypatch.setattr("crawler.services.client.MAX_REPLY_BYTES", 1000)

    async def reply(request):
        return web.Response(status=status, body=body, headers={"Location": "/elsewhere"})

    site.pages["*"] = reply
    with pytest.raises(error, match=words):
        ask(engine, site.url)
    assert "/elsewhere" not in site.fetched


def test_an_error_inside_a_200_is_an_error(site):
    site.pages["*"] = '{"error": {"code": "disabled", "info": "Search is off"}}'
    with pytest.raises(ServiceError, match="Search is off"):
        ask("wikipedia", site.url)


def test_an_engine_out_of_reach_is_an_outage():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(OutageError, match="no connection"):
            ask("wikipedia", f"http://127.0.0.1:{deaf.getsockname()[1]}")


def test_operators_in_a_question_become_plain_words():
    query = queries_for('!ddg :fr <3 site:example -otter "sea" OR insource:/kelp/')[0]
    assert query.split() == ["ddg", "fr", "site", "example", "otter", "sea", "or", "insource", "kelp"]


def test_a_query_has_too_few_words_for_wordpress_to_take_it_as_a_phrase():
    assert len(queries_for(" ".join(f"word{n}" for n in range(20)))[0].split()) == 9


def test_names_are_the_last_words_to_go():
    assert (
        queries_for("Describe configuration possibilities regarding max_age in Flask")[-1] == "max_age flask"
    )


@given(st.lists(st.text(), max_size=40).map(" ".join))
def test_queries_are_few_short_and_free_of_operators(question):
    queries = queries_for(question)
    assert len(queries) <= 3
    assert all(0 < len(query) <= 300 and not re.search(r'[-!:<"*~|&=/\\]', query) for query in queries)


def test_tavily_is_asked_in_keyless_mode_only_when_there_is_no_key(served):
    log = []
    url = served(application(DOCUMENTS, key="secret", log=log))
    assert ask("tavily", url) == ask("tavily", url + "/search", key="")
    sent = [(asked.headers.get("Authorization"), asked.headers.get("X-Tavily-Access-Mode")) for asked in log]
    assert sent == [("Bearer secret", None), (None, "keyless")]


@pytest.mark.parametrize(
    ("key", "status", "body", "advice"),
    [
        ("secret", 401, {"detail": {"error": "secret is invalid"}}, "refused the key in TAVILY_API_KEY"),
        ("secret", 432, {"detail": {"error": "Over your plan's limit"}}, "plan's limit.*allows no more"),
        ("", 429, {"error": {"message": "Daily cap", "retry_after_seconds": 7200}}, "set TAVILY_API_KEY"),
        ("", 400, {"detail": {"error": "Query is too long"}}, "Query is too long"),
    ],
)
def test_tavilys_refusals_say_what_to_do(site, key, status, body, advice):
    async def refuse(request):
        return web.json_response(body, status=status)

    site.pages = {"/search": refuse}
    with pytest.raises(ServiceError, match=advice) as raised:
        ask("tavily", site.url, key=key)
    assert "secret" not in str(raised.value)
    assert len(site.log) == 1
