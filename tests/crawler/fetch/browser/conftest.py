import pytest

from crawler.fetch.browser import install
from tests.crawler.engine.conftest import file, hurried, other  # noqa: F401
from tests.needs import require


@pytest.fixture(autouse=True)
def _chromium():
    require(install.has_playwright() and install.system_browser(), "Playwright and Chromium")
