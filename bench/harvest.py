"""How much of a topic's text `--harvest` exports, and how much of the export is on the topic.

A topic's text is the main text of its labelled pages or, on liveweb, the Wikipedia article that they were
cut from. Texts are compared as runs of five words, and a run that is exported again counts as off the topic.
"""

import argparse
import functools
import gzip
import json
import re
import statistics
import urllib.error
import urllib.request
from collections.abc import Iterable

from bench import labels, webs
from bench.answers import Crawl, Setup, run
from bench.answers.tables import markdown
from bench.labels import Question
from crawler import Page, PageError
from crawler.extract.documents import read_document

MAX_FETCHES = 300
OPTIONS = {"harvest": True, "same_host": True, "delay": 0}
RUN_WORDS = 5


def runs(text: str) -> list[int]:
    """Return a hash of each run of words in a text."""
    words = re.findall(r"[\u3040-\u9fff]|[^\W_]+", text.casefold())
    return list(map(hash, zip(*(words[at:] for at in range(RUN_WORDS)), strict=False)))


def read(url: str) -> Page | None:
    """Fetch and read one page, or return None if that fails."""
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
            return read_document(reply.read(), reply.url, {"content-type": reply.headers["Content-Type"]})
    except (urllib.error.URLError, PageError):
        return None


def topic_runs(topic: Question, port: int) -> set[int]:
    if topic.kind == "article":
        return set(runs(_articles()[topic.question]))
    pages = filter(None, (read(place.url(port)) for place in topic.gold))
    return {each for page in pages for each in runs(_own_text(page))}


def _own_text(page: Page) -> str:
    text = page.text
    for doubt in reversed(page.doubtful):
        text = text[: doubt.start] + text[doubt.end :] if doubt.prior < 0.5 else text
    return text


@functools.cache
def _articles() -> dict[str, str]:
    with gzip.open(webs.SHARED / "passages/squad.jsonl.gz") as lines:
        return {it["titles"][0].replace("_", " "): it["text"] for it in map(json.loads, lines)}


def shares(crawl: Crawl, wanted: set[int]) -> tuple[float, float]:
    """Return the share of the topic that was exported, and the share of the export that is on the topic."""
    exported = [runs(passage["text"]) for passage in crawl.exported]
    fresh, seen = 0, set()
    for passage in exported:  # a phrase may recur, so only a passage that is mostly old is a copy
        on_topic = [each for each in passage if each in wanted]
        fresh += len(on_topic) if 2 * len(seen.intersection(passage)) <= len(passage) else 0
        seen.update(passage)
    return len(wanted & seen) / len(wanted), fresh / max(sum(map(len, exported)), 1)


def _means(rows: Iterable[tuple[float, float, int]]) -> list[str]:
    saved, on_topic, fetches = map(statistics.mean, zip(*rows, strict=True))
    return [f"{saved:.0%}", f"{on_topic:.0%}", f"{fetches:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", choices=["seen", "unseen", "all"], default="all")
    parser.add_argument("--ids", nargs="+")
    parser.add_argument("--models", default="auto")
    args = parser.parse_args()
    topics = [it for it in labels.topics() if args.sites in ("all", "unseen" if it.unseen else "seen")]
    topics = [it for it in topics if it.id in (args.ids or [it.id])]
    details, groups = [], {}
    for crawl in run(topics, Setup("forage", MAX_FETCHES, OPTIONS | {"models": args.models})):
        topic = crawl.question
        with webs.serve(topic.web) as server:
            row = (*shares(crawl, topic_runs(topic, server.port)), len(crawl.requests))
        details.append([f"{topic.id} {topic.site}", crawl.status["stop_reason"], *_means([row])])
        groups.setdefault(f"{topic.web}, {'unseen' if topic.unseen else 'seen'}", []).append(row)
    columns = ["Topic exported", "Export on the topic", "Fetches"]
    print(markdown(["Topic", "Stopped", *columns], details), end="\n\n")
    print(
        markdown(["Sites", "Topics", *columns], [[name, len(it), *_means(it)] for name, it in groups.items()])
    )


if __name__ == "__main__":
    main()
