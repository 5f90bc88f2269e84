import pytest

from tests.proxies import no_proxies  # noqa: F401


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr("crawler.services.client.RETRY_SECONDS", (0, 0))
