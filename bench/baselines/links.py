"""Fetching a page's links over HTTP, for the baselines that are written here."""

import functools
from typing import NamedTuple
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from bench.docweb import graph

OPENER = build_opener(ProxyHandler({}))


class Anchor(NamedTuple):
    url: str
    text: str


@functools.lru_cache(maxsize=1000)
def fetch_anchors(url: str) -> list[Anchor]:
    """A page's links to live hosts, in document order, without fragments. Only HTML has any."""
    try:
        with OPENER.open(url) as reply:
            if reply.headers.get_content_type() != "text/html":
                return []
            base, tree = reply.url, graph.parse(reply.read())
    except HTTPError as error:
        error.close()
        return []
    return [
        Anchor(target, " ".join(node.text().split()))
        for node in tree.css("a[href]")
        if (target := graph.live_url(base, node.attrs["href"] or ""))
    ]
