"""Questions with the pages that a crawl meets on its way, for fitting and measuring the picker offline.

Each question is crawled once by words alone, and the places that were read are kept. Its gold page is added
if the crawl missed it, so a figure from these samples leaves the link ranking out.
"""

import json
import pickle
import tempfile
import urllib.error
import urllib.request
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import crawler
from bench import labels, webs
from bench.labels import Question
from bench.webs import Place
from crawler.extract.documents import read_document
from crawler.page import Page
from policies.errors import PageError

FETCHES = 40
UNANSWERABLE = labels.DOCWEB / "unanswerable.jsonl"
_FOLDER = webs.CACHE / "crawl-samples"  # delete pages.pickle there when extraction changes
_SKIPPED_SITES = webs.NEEDS_JAVASCRIPT | {"wiki-robots", "cgit"}  # the last two repeat other sites' text
_MAX_DISTRACTOR_CHARS = 150_000


class Sample(NamedTuple):
    asked: Question
    pages: list[Page]  # in the order that they were fetched, each text once


def samples(*, unseen: bool) -> list[Sample]:
    """Return a sample for each question on the seen or the unseen sites, with the unanswerable ones."""
    every = [*labels.questions(*webs.WEBS), *labels.read_questions([UNANSWERABLE])]
    asked = [it for it in every if it.unseen == unseen and it.site not in _SKIPPED_SITES]
    _FOLDER.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        ports = {web: stack.enter_context(webs.serve(web)).port for web in webs.WEBS}
        places = {it: [*_crawled(it, ports[it.web]), *it.gold[:1]] for it in asked}
        pages = _read({place: ports[it.web] for it in asked for place in places[it]})
    found = []
    for it in asked:
        met = [(place, page) for place in places[it] if (page := pages[place]) and page.text.strip()]
        kept = [page for place, page in met if len(page.text) <= _MAX_DISTRACTOR_CHARS or place in it.gold]
        found.append(Sample(it, list({page.text: page for page in kept}.values())))
    return found


def _crawled(asked: Question, port: int) -> Sequence[Place]:
    file = _FOLDER / f"{asked.id}.json"
    if not file.exists():
        seeds = [seed.url(port) for seed in asked.seeds]
        with tempfile.TemporaryDirectory() as folder:
            db = Path(folder, "crawl.db")
            crawler.crawl(asked.question, seeds, db=db, models="none", delay=0, max_pages=FETCHES)
            with crawler.open_crawl(db) as crawl:
                file.write_text(json.dumps([Place.at(visit.url) for visit in crawl.visits()]))
    return [Place(*place) for place in json.loads(file.read_text())]


def _read(ports: dict[Place, int]) -> dict[Place, Page | None]:
    file = _FOLDER / "pages.pickle"
    pages = pickle.loads(file.read_bytes()) if file.exists() else {}
    if missing := [place for place in ports if place not in pages]:
        pages |= {place: _page(place.url(ports[place])) for place in missing}
        file.write_bytes(pickle.dumps(pages))
    return pages


def _page(url: str) -> Page | None:
    try:
        with urllib.request.urlopen(url) as reply:
            return read_document(reply.read(), url, {name.lower(): it for name, it in reply.headers.items()})
    except (urllib.error.HTTPError, PageError):
        return None
