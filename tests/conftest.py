import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from crawler.config.secrets import KEY_VARIABLES
from tests import postgres
from tests.loopback import Site, serve

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_keys(monkeypatch):
    """A developer's own key must never select the paid route in a test."""
    for name in list(os.environ):
        if name in (*KEY_VARIABLES.values(), "FORAGE_HEADERS", "FORAGE_CONTACT"):
            monkeypatch.delenv(name)


@pytest.fixture
def site():
    """An empty site on loopback: fill `site.pages`, then read `site.log`."""
    with Site() as running:
        yield running


@pytest.fixture
def served():
    """Serves an aiohttp application until the test ends, and gives its base URL."""
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(serve(app))


@pytest.fixture
def postgres_db():
    """The URL of an empty database of the test's own."""
    with postgres.new_database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def db(request, tmp_path):
    """Where to keep a crawl. A test that asks for this runs on both kinds of database."""
    return str(tmp_path / "crawl.db") if request.param == "sqlite" else request.getfixturevalue("postgres_db")
