"""The commands that the docs give for each figure."""

import re
import shlex
import subprocess
import sys

import pytest

from bench.webs import ROOT

DOCS = "".join(page.read_text("utf-8") for page in (ROOT / "docs/benchmarks.md", ROOT / "bench/README.md"))
COMMANDS = re.findall(r"python -m (bench[.\w]+)([^`#\n]*)", DOCS)


@pytest.mark.parametrize("module", sorted({module for module, _ in COMMANDS}))
def test_a_documented_benchmark_starts_and_has_the_options_that_the_docs_use(module):
    usage = subprocess.check_output([sys.executable, "-m", module, "--help"], cwd=ROOT, text=True)
    words = [word for named, arguments in COMMANDS if named == module for word in shlex.split(arguments)]
    assert usage.startswith("usage:")
    assert [word for word in words if word.startswith("--") and word not in usage] == []
