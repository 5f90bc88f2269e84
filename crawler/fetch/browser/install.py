"""Finding a browser on this machine, and saying how to get one."""

import os
import shlex
import shutil
import sys
from importlib.util import find_spec

from policies.errors import RunError, UsageError

# A headless shell comes first, since it renders a page with far less work than a whole browser.
_PROGRAMS = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
)


class NoBrowserError(RunError):
    """No browser is installed, or it does not start."""


def system_browser() -> str | None:
    """Return the path of an installed Chromium, Chrome or Edge, if there is one."""
    return next(filter(None, (shutil.which(os.path.expandvars(name)) for name in _PROGRAMS)), None)


def program(path: str) -> str:
    """Return the path of the browser that the user named, or raise `UsageError`."""
    if found := shutil.which(os.path.expanduser(path)):
        return found
    raise UsageError(f"--browser names {path}, which is not a program that can be run")


def has_playwright() -> bool:
    return find_spec("playwright") is not None


def command() -> str:
    """Return the shell command that installs what this machine may lack for rendering, or ""."""
    python = shlex.quote(sys.executable)
    steps = [] if has_playwright() else [f"{python} -m pip install playwright"]
    if not system_browser():
        steps.append(f"{python} -m playwright install --only-shell chromium")
    return " && ".join(steps)
