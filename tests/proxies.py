"""A fixture for the folders that test requests on the wire."""

import os

import pytest


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    """A developer's own proxy must not see these tests."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
