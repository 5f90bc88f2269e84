import socket

import pytest

from tests.proxies import no_proxies  # noqa: F401


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr("crawler.services.client.RETRY_SECONDS", (0, 0))


@pytest.fixture
def closed_url():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
