"""How many clicks each page of a site is from the pages that answer a question."""

import functools
import pickle
import urllib.request
from collections import defaultdict, deque
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser

from bench import labels
from bench.webs import CACHE, Place, web_of
from policies import urls
from policies.ranking import link_types
from policies.urls import paths

MAX_CLICKS = 3
_MAX_GENERATED_PAGES = 900  # liveweb's servers have pages without end
_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@functools.cache
def page_of(url: str) -> Place:
    return Place.at(url).page()


def clicks_to(gold: Iterable[Place], site: str, port: int) -> dict[Place, int]:
    """Return the pages that lead to a gold page in at most `MAX_CLICKS`, each with its distance."""
    linking = _linking_pages(site, port)
    clicks = dict.fromkeys((place.page() for place in gold), 0)
    for distance in range(1, MAX_CLICKS + 1):
        reached = {source for page in clicks for source in linking.get(page, ())}
        clicks = dict.fromkeys(reached, distance) | clicks
    return clicks


@functools.cache
def _linking_pages(site: str, port: int) -> dict[Place, set[Place]]:
    """Return, for each page of a site, the pages that link to it. The site is crawled once, and cached."""
    file = CACHE / f"links-{site}.pickle"
    if file.exists():
        return pickle.loads(file.read_bytes())
    home = next(seed for each in labels.questions(web_of(site)) for seed in each.seeds if seed.site == site)
    linking = defaultdict(set)
    queue, read = deque([home.url(port)]), 0
    while queue and (web_of(site) != "liveweb" or read < _MAX_GENERATED_PAGES):
        url, read = queue.popleft(), read + 1
        for target in _links(url):
            if page_of(target) not in linking:
                queue.append(target)
            linking[page_of(target)].add(page_of(url))
    file.write_bytes(pickle.dumps(dict(linking)))
    return linking


def _links(url: str) -> set[str]:
    """Return the links of a page to other pages of its host, less pictures and old versions."""
    try:
        with _OPENER.open(url) as reply:
            if "html" not in reply.headers.get_content_type():
                return set()
            base, tree = reply.url, LexborHTMLParser(reply.read().decode(errors="replace"))
    except (OSError, ValueError):
        return set()
    hrefs = {(node.attrs["href"] or "").partition("#")[0] for node in tree.css("a[href]")}
    origin = urls.key(url).origin + "/"
    targets = (urls.resolve(href, base) or "" for href in hrefs)
    return {
        target
        for target in targets
        if target.startswith(origin) and not (paths.looks_like_asset(target) or link_types.is_view(target))
    }
