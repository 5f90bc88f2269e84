"""docweb's link graph and the text of every page, read from the files once and cached."""

import functools
import pickle
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from ada_url import join_url
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from bench.docweb import server
from bench.labels import squeezed
from bench.webs import CACHE, Place, hosts


class Node(NamedTuple):
    links: tuple[Place, ...]
    text: str  # squeezed


def files(site: server.Site) -> list[Place]:
    root = server.SHARE / site.root
    return sorted(Place(site.name, f"/{file.relative_to(root)}") for file in root.rglob("*.html"))


def file_of(place: Place) -> Place:
    """The name that labels use for a page: a folder stands for its index.html."""
    return Place(place.site, place.path + "index.html") if place.path.endswith("/") else place


def home(site: server.Site) -> Place:
    return Place(site.name, site.home)


def parse(body: bytes) -> LexborHTMLParser:
    tree = LexborHTMLParser(html_to_unicode(None, body)[1])
    tree.strip_tags(["script", "style"])
    return tree


def live_url(base: str, href: str) -> str | None:
    """Where a link leads, without its query and fragment, if that is on a live host of docweb."""
    try:
        url = join_url(base, href).partition("#")[0].partition("?")[0]
    except ValueError:
        return None
    return (
        url if url.startswith("http://") and url[7:].partition(":")[0] in hosts("docweb").values() else None
    )


def read(place: Place) -> Node:
    tree, base = parse(place.reply().body), place.url()
    hrefs = {(anchor.attrs["href"] or "").partition("#")[0] for anchor in tree.css("a[href]")}
    links = {_place_at(url) for href in hrefs if (url := live_url(base, href))}
    return Node(tuple(links), squeezed(tree.body.text() if tree.body else ""))


_place_at = functools.cache(Place.at)


@functools.cache
def nodes() -> dict[Place, Node]:
    """Every HTML page. Delete the cached file after docweb's packages change."""
    cached = CACHE / "docweb-graph.pickle"
    if not cached.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(
            pickle.dumps({place: read(place) for site in server.SITES for place in files(site)})
        )
    return pickle.loads(cached.read_bytes())


def links_of(place: Place) -> Iterable[Place]:
    if node := nodes().get(file_of(place)):
        return node.links
    # The portal and folder listings are made by the server, and have no file.
    return read(place).links if place.path.endswith("/") else ()


@functools.cache
def depths(seeds: tuple[Place, ...]) -> dict[Place, int]:
    """The fewest clicks from the seeds to each page that can be reached."""
    clicks, queue = {file_of(seed): 0 for seed in seeds}, deque(seeds)
    while queue:
        place = queue.popleft()
        for link in links_of(place):
            if file_of(link) not in clicks:
                clicks[file_of(link)] = clicks[file_of(place)] + 1
                queue.append(link)
    return clicks


def holding(phrase: str) -> list[Place]:
    wanted = squeezed(phrase)
    return [place for place, node in nodes().items() if wanted in node.text]
