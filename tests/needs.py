"""What some tests need beyond Python. Without it they skip, except in CI, where they fail."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def require(found, what):
    """Return `found`, or skip the test because `what` is missing."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def shared(name):
    """A file of other people's test data, which is kept beside the checkout."""
    path = ROOT.parent / "shared" / name
    require(path.exists(), f"../shared/{name}")
    return path
