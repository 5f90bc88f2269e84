import os
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from tests.loopback import Site, serve

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _no_keys(monkeypatch):
    """A developer's own key must never select the paid route in a test."""
    for name in list(os.environ):
        if name.startswith("JINA_") or name == "FORAGE_HEADERS":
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
