"""The commands that the docs give for each figure."""

import re
import shlex
import subprocess
import sys
from collections import defaultdict

import pytest

from bench.webs import ROOT

DOCS = "".join(page.read_text("utf-8") for page in (ROOT / "docs/benchmarks.md", ROOT / "bench/README.md"))
COMMANDS = re.findall(r"python -m (bench[.\w]+)([^`#\n]*)", DOCS)


@pytest.mark.parametrize("module", sorted({module for module, _ in COMMANDS}))
def test_a_documented_benchmark_starts_and_has_the_options_that_the_docs_use(module):
    options = defaultdict(set)  # by subcommand
    for words in (shlex.split(arguments) for named, arguments in COMMANDS if named == module):
        subcommand = tuple(word for word in words[:1] if word.isalpha())
        options[subcommand].update(word for word in words if word.startswith("--"))
    for subcommand, used in options.items():
        command = [sys.executable, "-m", module, *subcommand, "--help"]
        usage = subprocess.check_output(command, cwd=ROOT, text=True)
        assert usage.startswith("usage:")
        assert [option for option in used if option not in usage] == []
