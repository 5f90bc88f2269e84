"""llama.cpp's real server on loopback, with three small models at one address."""

import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil

from tests.needs import require

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
_PRESETS = {
    "embedder": (EMBEDDER, "embeddings = true"),
    "reranker": (RERANKER, "reranking = true"),
    "chat": (CHAT, "ctx-size = 4096"),
}


@contextmanager
def serving(folder):
    """Yield the server's `/v1`. Its models are named "embedder", "reranker" and "chat"."""
    program = require(shutil.which("llama-server"), "llama.cpp's llama-server on the PATH")
    from tests.gguf_models import converted

    presets = folder / "models.ini"
    presets.write_text(
        "".join(f"[{name}]\nmodel = {converted(model)}\n{more}\n" for name, (model, more) in _PRESETS.items())
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "--models-preset", presets, "--port", str(port), "--offline", "--threads", "1"]
    with (folder / "log").open("wb") as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            _wait_for(port, server)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            for process in [*psutil.Process(server.pid).children(), server]:
                process.kill()


def _wait_for(port, server):
    while server.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise RuntimeError("llama-server did not start; its log is beside its presets")
