"""What some tests need beyond Python. Without it they skip, but in CI only data may be missing."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


def require(found, what):
    """Return `found`, or skip the test because `what` is missing."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def shared(name):
    """Return a file of other people's test data. It is kept beside the checkout, so a clone has none."""
    path = SHARED / name
    if not SHARED.exists():
        pytest.skip("needs the labelled data in ../shared")
    require(path.exists(), f"../shared/{name}")
    return path
