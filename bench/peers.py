"""Other people's tools, each installed once into an environment of its own and run there.

`python -m bench.peers [PEER ...]` installs them ahead of a benchmark and prints their versions.
"""

import fcntl
import functools
import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from typing import Any

from bench.webs import CACHE, ROOT

SCRIPTS = ROOT / "bench" / "contenders"
# crawl4ai's extras would bring PyTorch, and its setup command a browser. HTTP mode needs neither.
REQUIREMENTS = {
    "scrapy": ("scrapy", "trafilatura", "rank-bm25", "pystemmer"),
    "crawl4ai": ("crawl4ai", "pystemmer"),
    "resiliparse": ("resiliparse", "aiohttp", "ada-url"),
    "htmldate": ("htmldate",),
}
# Keep peers from calling home, and from writing outside the cache.
QUIET = {
    "ANONYMIZED_TELEMETRY": "false",
    "CRAWL4AI_NO_CLOUD_NOTICE": "1",
    "CRAWL4_AI_BASE_DIRECTORY": str(CACHE),
    "DO_NOT_TRACK": "1",
    "HOME": str(CACHE / "peers"),
    "HF_HUB_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


def python_of(peer: str) -> Path:
    """The interpreter of a peer's environment, which is installed from PyPI on first use."""
    wanted = " ".join(REQUIREMENTS[peer])
    folder = CACHE / "peers" / peer
    python, stamp = folder / "bin" / "python", folder / "installed"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != wanted:
            print(f"Installing {wanted} into {folder}", file=sys.stderr)
            venv.create(folder, with_pip=True)
            install = [str(python), "-m", "pip", "install", "-qq", *REQUIREMENTS[peer]]
            subprocess.run(install, stdout=sys.stderr, check=True)
            stamp.write_text(wanted)
    return python


def command(peer: str, script: Path) -> list[str]:
    """The command that runs a script in a peer's environment, which does not see our packages."""
    return [str(python_of(peer)), "-E", str(script)]


def environment() -> dict[str, str]:
    return os.environ | QUIET


def run(peer: str, script: Path, request: Any = None) -> Any:
    """Run a script that reads `request` as JSON on stdin and prints JSON as its last line; return that."""
    done = subprocess.run(
        command(peer, script),
        input=json.dumps(request),
        stdout=subprocess.PIPE,
        text=True,
        cwd=ROOT,
        env=environment(),
        check=True,
    )
    return json.loads(done.stdout.rstrip().rpartition("\n")[2])


@functools.cache
def versions(peer: str) -> str:
    """What is installed for a peer, as in "scrapy 2.20.0, trafilatura 2.0.0"."""
    code = (
        "import sys, importlib.metadata as m; print(*(f'{n} {m.version(n)}' for n in sys.argv[1:]), sep=', ')"
    )
    return subprocess.check_output([python_of(peer), "-c", code, *REQUIREMENTS[peer]], text=True).strip()


if __name__ == "__main__":
    for name in sys.argv[1:] or REQUIREMENTS:
        print(versions(name))
