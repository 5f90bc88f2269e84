import pytest

from policies.politeness import delays
from tests.loopback import Site
from tests.proxies import no_proxies  # noqa: F401
from tests.standins import reader as reader_standin


@pytest.fixture(autouse=True)
def hosted(monkeypatch):
    """Stands at each of Jina's own addresses, so that not even a fault can send a request there."""
    with Site() as running:
        for name in (
            "fetch.jina_reader.HOSTED_URL",
            "models.jina.API_URL",
            "discovery.web_search.jina.HOSTED_URL",
        ):
            monkeypatch.setattr(f"crawler.{name}", running.url)
        yield running


@pytest.fixture
def file(tmp_path):
    """Where to keep a crawl when the kind of database does not matter."""
    return tmp_path / "crawl.db"


@pytest.fixture
def other():
    """A second site."""
    with Site() as running:
        yield running


@pytest.fixture
def hurried(monkeypatch):
    """Rests after failures pass five hundred times as fast; a Retry-After keeps its length."""
    rest = delays.failure_backoff
    monkeypatch.setattr(delays, "failure_backoff", lambda n, after=None: max(rest(n) / 500, after or 0))
    monkeypatch.setattr(delays, "outage_backoff", lambda seconds: 0.02)
    monkeypatch.setattr("crawler.services.client.RETRY_SECONDS", (0, 0))


@pytest.fixture
def reader(served):
    """The stand-in Reader, with its address as `url`."""
    running = reader_standin.Reader()
    running.url = served(reader_standin.application(running)) + "/"
    return running


@pytest.fixture(params=["direct", "reader"])
def route(request):
    """The options for each way of fetching."""
    return {} if request.param == "direct" else {"reader_url": request.getfixturevalue("reader").url}
