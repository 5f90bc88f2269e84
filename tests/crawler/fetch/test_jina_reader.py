"""The Reader route, against exchanges recorded from the open-source Reader and against the stand-in."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.discovery.site_search import IndexFinder
from crawler.fetch import jina_reader as reader_module
from crawler.fetch.base import Request
from crawler.fetch.jina_reader import ReaderFetcher, link_pairs, read_data
from crawler.fetch.status import raise_for_status
from crawler.page import HeadLink
from crawler.services.client import ServiceClient
from crawler.services.jina import JinaClient
from crawler.services.quota import LocalQuota
from policies.errors import BudgetError, Fault, OutageError, ServiceError
from policies.urls.networks import AddressSpace
from tests.crawler.fetch.wire import failure, reply, run
from tests.standins.reader import Reader, application

RECORDED = Path(__file__).parents[2] / "recorded"
ORIGIN = "http://127.0.0.2:8901"  # where the recorded pages were; only ever a string here
PAGE = """<html lang="en"><title>Tides</title><meta name="generator" content="Sphinx 7">
<link rel="search" href="/search.html"><nav><a href="/home">Home, sweet home</a></nav>
<main><h1>Tides</h1><p>The gauge was <b>rebuilt</b>; see <a href="report_(1)">the report</a> for details.</p>
<pre>if level:\n    log(level)</pre></main>"""


def through(reader_url, action, quota=None, key=None, **options):
    def scenario(direct):
        client = JinaClient(ServiceClient(direct.network.api_session, quota or LocalQuota()), key)
        return action(ReaderFetcher(client, reader_url, direct))

    return run(scenario, **options)


def read(reader_url, url, headers=None, linked_from=None, **options):
    request = Request(url, headers or {}, linked_from)
    response = through(reader_url, lambda fetcher: fetcher(request), **options)
    raise_for_status(response)
    return response.parse()


def exchange(name):
    return json.loads((RECORDED / f"{name}.json").read_text(encoding="utf-8"))


@pytest.fixture
def replay(site):
    """Reads a page from a Reader that gives the named recording, or the given JSON, as its answer."""

    def read_answer(answer, url="http://site.test/", **options):
        if isinstance(answer, str):
            recorded = exchange(answer)
            answer, url = recorded["response"]["json"], recorded["request"]["json"]["url"]
        site.pages["/"] = reply(json.dumps(answer).encode(), answer["code"])
        return read(site.url, url, **options)

    return read_answer


@pytest.fixture
def stand_in(served, site):
    site.pages["*"] = PAGE
    reader = Reader(retry_after_seconds=0)
    reader.url = served(application(reader))
    return reader


def test_a_recorded_article_becomes_a_page(replay):
    page = replay("article-links-inline")
    assert (page.title, page.language) == ("Tide gauge rebuilt", "en")
    assert "See the calibration report for details." in page.text
    assert (page.published.value[:7], page.modified.value) == ("2024-03", "2024-06-04")
    assert HeadLink("canonical", ORIGIN + "/article") in page.head_links
    in_main_text = {link.text: link.in_main_text for link in page.links}
    assert (in_main_text["calibration report"], in_main_text["Privacy"]) == (True, False)


def test_recorded_links_keep_their_context_and_only_web_addresses(replay):
    links = {link.url.removeprefix(ORIGIN): link for link in replay("links-inline").links}
    assert "Pier subsidence" in links["/b.html"].context
    assert {"/hidden", "/photo", "https://other.example/e"} <= links.keys()
    assert not any(url.startswith(("mailto", "javascript")) for url in links)


@pytest.mark.parametrize(
    ("name", "words"), [("korean-euckr", "조위"), ("pdf", "was 4 mm"), ("plain-text", "Battery replaced")]
)
def test_other_recorded_documents_are_read(replay, name, words):
    assert words in replay(name).text


def test_the_final_address_is_the_pages(replay):
    assert replay("redirect-base-final").url == ORIGIN + "/links/index.html"


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("target-404", Fault.GONE),
        ("target-403", Fault.WALL),
        ("target-captcha", Fault.WALL),
        ("target-challenge", Fault.WALL),
        ("target-429", Fault.BUSY),
        ("target-500", Fault.BUSY),
        ("empty", Fault.UNFIT),
        ("error-timeout", Fault.BUSY),
        ("error-timeout-curl", Fault.BUSY),
        ("error-hang-up", Fault.BUSY),
        ("redirect-loop", Fault.UNFIT),
        ("error-unsupported-type", Fault.UNFIT),
        ("error-robots-denied", Fault.UNFIT),
        ("error-token-budget", Fault.UNFIT),
        ("error-private-address", Fault.HOST_CLOSED),
    ],
)
def test_recorded_failures_have_their_fault(replay, name, fault):
    assert failure(replay, name).fault is fault


@pytest.mark.parametrize(
    ("code", "name", "message", "fault"),
    [
        (400, "ParamValidationError", "TypeError: Invalid URL", Fault.UNFIT),
        (400, "ParamValidationError", "Domain 'a.test' could not be resolved", Fault.HOST_CLOSED),
        (422, "SubmittedDataMalformedError", "Domain 'a.test' could not be resolved", Fault.HOST_CLOSED),
        (422, "AssertionFailureError", "Failed to goto http://a.test/ERR_CERT_DATE: Timeout", Fault.BUSY),
        (403, "AbuseAlleviationError", "blocked until tomorrow", Fault.HOST_CLOSED),
        (403, "SecurityCompromiseError", "non-public IP", Fault.HOST_CLOSED),
        (403, "OperationNotAllowedError", "failed too often", Fault.UNFIT),
        (451, "SecurityCompromiseError", "Abuse detected: too many requests", Fault.UNFIT),
        (422, "AssertionFailureError", "Unexpected empty file", Fault.UNFIT),
        (422, "AssertionFailureError", "Could not extract any meaningful content from the page", Fault.UNFIT),
        (422, "AssertionFailureError", "No content available for URL http://a.test/", Fault.UNFIT),
        (413, "PayloadTooLargeError", "too large", Fault.UNFIT),
    ],
)
def test_documented_failures_have_their_fault(replay, code, name, message, fault):
    error = failure(replay, {"data": None, "code": code, "name": name, "message": message})
    assert error.fault is fault
    assert error.reason.startswith("Jina Reader")


def test_the_hosted_readers_own_field_gives_the_targets_status(replay):
    assert failure(replay, {"code": 200, "data": {"content": "Sorry", "httpStatus": 410}}).fault is Fault.GONE


def test_an_option_that_reader_rejects_is_no_fault_of_the_page(replay):
    with pytest.raises(ServiceError, match="linkStyle"):
        replay("error-bad-option")


@pytest.mark.parametrize(
    "summary",
    [
        [["a, b", "http://a.test/x,http://y"]],
        {"0": "a, b,http://a.test/x,http://y"},
        {"a, b": "http://a.test/x,http://y"},
    ],
)
def test_the_links_summary_is_read_in_each_shape(summary):
    assert list(link_pairs(summary)) == [("a, b", "http://a.test/x,http://y")]


def test_page_numbers_as_link_texts_are_not_taken_for_numbering():
    assert list(link_pairs({"2": "http://a.test/?page=2"})) == [("2", "http://a.test/?page=2")]


texts = st.text(st.characters(), max_size=8) | st.sampled_from(["lang", "0", "a,http://a.test/", "\ud83d"])
values = st.recursive(st.none() | st.integers() | texts, lambda it: st.lists(it) | st.dictionaries(texts, it))
fields = st.sampled_from(["title", "content", "links", "metadata", "external", "publishedTime"])


@given(st.dictionaries(fields, values))
def test_data_of_any_shape_gives_a_page_that_can_be_stored(data):
    page = read_data(data, "http://a.test/")
    assert (page.url + page.title + page.text + page.language).encode()


@pytest.mark.parametrize("shape", ["pairs", "numbered"])
def test_a_live_page_is_read_whole_url_and_all(stand_in, site, shape):
    stand_in.links_shape = shape
    site.pages["/old?a=1&b=%26"] = reply(status=302, Location="/docs/")
    quota = LocalQuota()
    page = read(stand_in.url, site.url + "/old?a=1&b=%26", quota=quota)
    assert (page.url, page.generator) == (site.url + "/docs/", "Sphinx 7")
    assert "The gauge was rebuilt; see the report for details." in page.text
    assert "if level:\n    log(level)" in page.text
    links = {link.text: link.url for link in page.links}
    assert links == {"the report": site.url + "/docs/report_(1)", "Home, sweet home": site.url + "/home"}
    assert quota.tokens["reader"] == stand_in.tokens > 0


def test_a_short_page_with_a_captcha_script_is_no_bot_check(stand_in, site):
    site.pages["/"] = '<script src="/recaptcha.js"></script><p>We open at nine. <a href="/map">Map</a>'
    assert read(stand_in.url, site.url + "/").text.startswith("We open at nine.")


@pytest.mark.parametrize("icon", ["assets/images/favicon.png", "media/logo.svg"])
def test_mkdocs_is_recognised_without_its_stylesheets(stand_in, site, icon):
    site.pages["/docs/guide/"] = (
        f'<meta name="generator" content="mkdocs-1.6.1"><link rel="icon" href="../{icon}">'
        '<link rel="stylesheet" href="../assets/stylesheets/main.css"><p>Tides'
    )
    [probe] = IndexFinder(["tides"]).on_page(read(stand_in.url, site.url + "/docs/guide/"))
    assert probe.url == site.url + "/docs/search/search_index.json"


def test_readers_cache_is_skipped_only_on_request(stand_in, site):
    read(stand_in.url, site.url + "/")
    read(stand_in.url, site.url + "/", {"Cache-Control": "no-cache"})
    assert ["X-No-Cache" in call.headers for call in stand_in.calls] == [False, True]


def test_site_headers_never_reach_reader(stand_in, site):
    request = Request(site.url + "/")

    def scenario(direct):
        return ReaderFetcher(
            JinaClient(ServiceClient(direct.network.api_session, LocalQuota()), None), stand_in.url, direct
        )(request)

    run(scenario, headers={"127.0.0.1": {"X-Token": "hunter2"}})
    assert "hunter2" not in repr(stand_in.calls)


def test_passing_trouble_at_reader_costs_no_page(stand_in, site):
    stand_in.failures += [429, 503, 429, "hang up"]
    assert read(stand_in.url, site.url + "/").title == "Tides"
    assert site.fetched == ["/"]


@pytest.mark.parametrize(
    ("trouble", "error"),
    [
        (401, ServiceError),
        (402, ServiceError),
        *((it, OutageError) for it in (429, 503, "stall", "not json")),
    ],
)
def test_lasting_trouble_at_reader_is_not_blamed_on_the_page(stand_in, site, monkeypatch, trouble, error):
    if trouble == "stall":
        monkeypatch.setattr("crawler.services.client.TIMEOUT_SECONDS", 0.05)
    stand_in.outage = trouble
    with pytest.raises(ServiceError) as caught:
        read(stand_in.url, site.url + "/")
    assert caught.type is error


def test_a_keyless_caller_is_told_to_set_a_key(stand_in, site):
    stand_in.key = "right"
    with pytest.raises(ServiceError, match="set JINA_API_KEY"):
        read(stand_in.url, site.url + "/")
    assert read(stand_in.url, site.url + "/", key="right").title == "Tides"


def test_a_private_target_is_never_passed_to_reader(stand_in, site):
    assert (
        failure(read, stand_in.url, site.url + "/", linked_from=AddressSpace.PUBLIC).fault is Fault.FORBIDDEN
    )
    assert stand_in.calls == []


def test_a_page_that_reader_was_redirected_to_is_dropped_if_private(replay):
    async def only_the_inside(hostname):
        return ["127.0.0.1"] if hostname == "inner.test" else []

    answer = {"code": 200, "data": {"url": "http://inner.test/", "content": "Internal"}}
    assert failure(replay, answer, resolver=only_the_inside).fault is Fault.FORBIDDEN


def test_a_long_page_is_trimmed_to_the_ceiling(stand_in, site):
    site.pages["/"] = "<p>" + "tide " * 2 * reader_module.MAX_PAGE_TOKENS
    assert read(stand_in.url, site.url + "/").text.startswith("tide tide")
    assert 0.9 < stand_in.tokens / reader_module.MAX_PAGE_TOKENS <= 1


def test_the_end_of_a_budget_buys_whole_pages_and_is_never_overspent(stand_in, site):
    class SmallBudget(LocalQuota):
        async def reserve(self, service, tokens, gap_seconds, concurrent=None):
            if self.tokens[service] + tokens > 4000:
                raise BudgetError("too few tokens")

    site.pages["/long"] = "<p>" + "tide " * 5000
    quota = SmallBudget()
    assert read(stand_in.url, site.url + "/", quota=quota).title == "Tides"
    with pytest.raises(BudgetError):
        read(stand_in.url, site.url + "/long", quota=quota)
    assert quota.tokens["reader"] == stand_in.tokens < 4000


def test_dates_that_markdown_loses_can_be_bought(stand_in, site):
    site.pages["/"] = '<script type="application/ld+json">{"dateModified": "2024-06-01"}</script><p>Tides'
    assert read(stand_in.url, site.url + "/").modified is None

    async def dates(fetcher):
        return await (await fetcher(Request(site.url + "/"))).more_dates()

    evidence = through(stand_in.url, dates)
    assert ("2024-06-01", "json-ld", "modified") in evidence


def test_the_stand_in_writes_markdown_as_reader_does(stand_in, site):
    site.pages["/"] = (
        '<ul><li>Radar sensors <a href="a.html">Read more</a><li><a href="javascript:x">Menu</a>'
    )
    recorded = exchange("links-inline")["response"]["json"]["data"]["content"].splitlines()

    async def ask(direct):
        client = JinaClient(ServiceClient(direct.network.api_session, LocalQuota()), None)
        return await client.post("reader", stand_in.url, {"url": site.url + "/"}, ceiling=99)

    ours = run(ask).json["data"]["content"].replace(site.url, ORIGIN + "/links")
    assert ours.splitlines() == [recorded[0], recorded[-1]]
