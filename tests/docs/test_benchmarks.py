import re
import subprocess
import sys
from importlib.util import find_spec

from tests.needs import ROOT, require


def test_every_benchmark_that_the_docs_name_can_be_imported():
    require(sys.platform == "linux" and find_spec("psutil"), "Linux and the `dev` extra")
    named = set(re.findall(r"python -m (bench[.\w]+)", (ROOT / "docs/benchmarks.md").read_text("utf-8")))
    done = subprocess.run([sys.executable, "-c", f"import {', '.join(named)}"], cwd=ROOT, capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")
