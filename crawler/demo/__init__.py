"""A small invented site on loopback, for trying Forage with no key and no web access."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

QUESTION = "Why do my tomatoes turn black at the bottom, and how do I stop it?"


@contextmanager
def served(port: int = 0) -> Iterator[str]:
    """Serve the site, by default on any free port, and yield the URL of its home page."""
    from crawler.demo.server import Server  # `forage --help` needs only the question

    with Server(port) as server:
        thread = Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
            thread.join()
