"""Set-up is tried on a tiny project that builds itself, so that no package index is needed."""

import runpy
import shutil
import subprocess
import sys

import pytest

from tests.needs import ROOT

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "tiny"
version = "1"
dependencies = ["tiny"]  # itself: the one package that can be had without an index
"""
BACKEND = """
import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    assert not os.path.exists("broken")
    with zipfile.ZipFile(f"{folder}/tiny-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: tiny\\nVersion: 1\\n")
        wheel.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("tiny-1.dist-info/RECORD", "")
    return "tiny-1-py3-none-any.whl"
"""
COMMAND = """
import sys

def main(program):
    print(sys.prefix, sys.argv[1:])
    sys.exit(7)
"""


def run(folder, *arguments):
    return subprocess.run([sys.executable, folder / "run.py", *arguments], capture_output=True, text=True)


def test_with_everything_installed_it_is_the_forage_command():
    ended = run(ROOT, "status", "--help")
    assert (ended.returncode, ended.stderr) == (0, "")
    assert ended.stdout.startswith("Usage: python run.py status")


def test_the_test_command_passes_its_arguments_to_pytest():
    assert "test_run_py.py::" in run(ROOT, "test", "--collect-only", "-q", __file__).stdout


def test_set_up_is_announced_taken_up_again_after_a_failure_and_done_once(tmp_path):
    shutil.copy(ROOT / "run.py", tmp_path)
    (tmp_path / "crawler").mkdir()
    sources = {"pyproject.toml": PYPROJECT, "backend.py": BACKEND, "crawler/cli.py": COMMAND, "broken": ""}
    for name, text in (sources | {"crawler/__init__.py": ""}).items():
        (tmp_path / name).write_text(text)

    failed = run(tmp_path, "demo")
    assert failed.returncode == 1 and "Set-up failed" in failed.stderr
    (tmp_path / "broken").unlink()
    first, second = run(tmp_path, "demo", "a b"), run(tmp_path, "demo", "a b")
    assert first.stdout == second.stdout == f"{tmp_path / '.venv'} ['demo', 'a b']\n"
    assert "Installing" in first.stderr
    assert (second.returncode, second.stderr) == (7, "")


@pytest.mark.parametrize(
    ("arguments", "is_asked"),
    [
        (["crawl", "--render", "auto"], True),
        (["crawl", "--render=always"], True),
        (["crawl", "--browser", "/opt/chrome"], True),
        (["crawl", "--render", "never"], False),
        (["crawl", "--render=never"], False),
        (["crawl", "What does --render auto do?"], False),
    ],
)
def test_the_browser_extra_is_installed_only_when_asked_to_render(arguments, is_asked):
    script = runpy.run_path(str(ROOT / "run.py"))
    assert script["asks_to_render"](arguments) == is_asked
    assert script["needed"](["browser"]) - script["needed"]([]) == {"playwright"}
