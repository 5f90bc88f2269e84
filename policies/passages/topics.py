"""Whether a page or a section is on a topic, and which sections of a page hold text of their own."""

import math
import re
import tomllib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from importlib.resources import files
from urllib.parse import urlsplit

from policies.passages.chunking import Section
from policies.passages.link_lists import LinkLists
from policies.text.query import Query
from policies.urls import paths

# Logistic regressions over `word_features` and two cosines. `python -m bench.fit_topics` writes them.
WEIGHTS: dict[str, dict[str, float]] = tomllib.loads(
    (files(__package__) / "topic-weights.toml").read_text("utf-8")
)

_WINDOW_CHARS = 1000
_OPAQUE_PATH = re.compile(r"(?:^|/)(?:[a-z]{0,8}[-_]?\d+|\w{0,2}|(?=\w*\d)[0-9a-f-]{8,})(?:\.\w+|/)?$", re.I)
_LEAST_TEASERS = 2
_MOSTLY = 0.7


def is_topic(question_id: int, question: str) -> bool:
    """Tell whether a harvest takes a question as a topic. A further one with a question mark is answered."""
    return question_id == 0 or not question.endswith(("?", "？", "؟"))


def page_name(url: str, title: str) -> str:
    """Return the words of a page's path, or its title if the path is only an id.

    A title often names the whole site too, so a path tells better what the page is about.
    """
    _, _, path, query, route = urlsplit(url)
    path = (path + route).removesuffix("index.html").rstrip("/")
    is_opaque = _OPAQUE_PATH.search(path) or (query and re.search(r"\.(?:php|aspx?|cgi|jsp)$", path))
    return title if is_opaque else paths.words(path)


def word_features(query: Query, name: str, title: str, text: str) -> dict[str, float]:
    """Return what the topic's words say of a text, each from 0 to 1."""
    windows: dict[int, int] = defaultdict(int)
    for at, mask in query.hits(text):
        windows[at // _WINDOW_CHARS] |= mask
    terms = max(len(query.terms), 1)
    return {
        "named": float(bool(query.mask(name))),
        "title": query.mask(title).bit_count() / terms,
        "density": sum(map(int.bit_count, windows.values())) / terms / (len(text) // _WINDOW_CHARS + 1),
    }


def probability(features: Mapping[str, float], model: str, handicap: float = 0.0) -> float:
    """Return how likely a text is on the topic, by one of the regressions. `handicap` is in log-odds."""
    weights = WEIGHTS[model]
    odds = sum(weight * features[name] for name, weight in weights.items() if name != "bias")
    return 1 / (1 + math.exp(handicap - odds - weights["bias"]))


def own_sections(text: str, sections: Sequence[Section], link_texts: Collection[str]) -> list[Section]:
    """Return the sections that are neither lists of links nor teasers for other pages.

    A teaser, as on a blog's archive page, stands under a heading that links to the page that it quotes.
    `link_texts` are the labels of the links in the main text.
    """
    linked = {name for section in sections for name in section.headings if name in link_texts}
    teasers = [section for section in sections if linked.intersection(section.headings)]
    is_archive = len(linked) >= _LEAST_TEASERS and 2 * sum(it.end - it.start for it in teasers) > len(text)
    share_of_links = LinkLists(text, link_texts).share_of
    return [it for it in sections if not is_archive and share_of_links(text[it.start : it.end]) < _MOSTLY]
