"""docweb's link graph and the text of every page, read from the files once and cached."""

import functools
import pickle
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from bench.corpus import CACHE, HOST_OF, Place, squeezed
from bench.docweb import server


class Node(NamedTuple):
    links: tuple[Place, ...]
    text: str  # squeezed


def files(site: server.Site) -> list[Place]:
    root = server.SHARE / site.root
    return sorted(Place(site.name, f"/{file.relative_to(root)}") for file in root.rglob("*.html"))


def home(site: server.Site) -> Place:
    return Place(site.name, site.home)


def parse(body: bytes) -> LexborHTMLParser:
    tree = LexborHTMLParser(html_to_unicode(None, body)[1])
    tree.strip_tags(["script", "style"])
    return tree


def live_url(base: str, href: str) -> str | None:
    """Where a link leads, without its fragment, if that is on a live host of docweb."""
    try:
        url = join_url(base, href).partition("#")[0]
    except ValueError:
        return None
    return url if url.startswith("http://") and url[7:].partition(":")[0] in HOST_OF.values() else None


def read(place: Place) -> Node:
    tree, base = parse(place.body()), place.url()
    hrefs = {(anchor.attrs["href"] or "").partition("#")[0] for anchor in tree.css("a[href]")}
    links = {_place_at(url) for href in hrefs if (url := live_url(base, href))}
    return Node(tuple(links), squeezed(tree.body.text() if tree.body else ""))


_place_at = functools.cache(Place.at)


@functools.cache
def nodes() -> dict[Place, Node]:
    """Every HTML page. Delete the cached file after docweb's packages change."""
    cached = CACHE / "graph.pickle"
    if not cached.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(
            pickle.dumps({place: read(place) for site in server.SITES for place in files(site)})
        )
    return pickle.loads(cached.read_bytes())


def links_of(place: Place) -> Iterable[Place]:
    if node := nodes().get(place.file()):
        return node.links
    # The portal and folder listings are made by the server, and have no file.
    return read(place).links if place.path.endswith("/") else ()


@functools.cache
def depths(seeds: tuple[Place, ...]) -> dict[Place, int]:
    """The fewest clicks from the seeds to each page that can be reached."""
    clicks, queue = {seed.file(): 0 for seed in seeds}, deque(seeds)
    while queue:
        place = queue.popleft()
        for link in links_of(place):
            if link.file() not in clicks:
                clicks[link.file()] = clicks[place.file()] + 1
                queue.append(link)
    return clicks


def holding(phrase: str) -> list[Place]:
    wanted = squeezed(phrase)
    return [place for place, node in nodes().items() if wanted in node.text]
