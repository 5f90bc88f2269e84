"""Draw paragraphs to write questions about, and check the questions that were written.

draw    print the seeded sample, each draw with the kind, language and seed that its question must have
check   recompute the gold pages and depth of more-questions.jsonl, and the pages of topics.jsonl
"""

import argparse
import itertools
import json
import random
import re
from collections.abc import Iterator
from typing import Any

from bench.docweb import graph
from bench.docweb.server import SITES, Site
from bench.labels import DOCWEB, records, topics
from bench.webs import Place

SEED = 2
DRAWS_PER_SITE = 16
PARAGRAPH_CHARS = range(120, 600)
LANGUAGES = ("ko", "ja", "zh", "de", "fr", "es")
# The sites that are translated, and the folder that holds each language.
FOLDERS = {
    "apache": {"en": "/en/", "ko": "/ko/", "ja": "/ja/", "fr": "/fr/", "de": "/de/", "es": "/es/"},
    "handbook": {"en": "/en-US/", "ja": "/ja-JP/", "zh": "/zh-CN/", "de": "/de-DE/", "es": "/es-ES/"},
}
KINDS = ("paraphrase", "keyword") * 2 + ("paraphrase", "crosslingual", "paraphrase", "keyword")
KINDS += ("paraphrase", "keyword") * 2 + ("paraphrase",)
KINDS_IF_TRANSLATED = ("paraphrase", "crosslingual", "keyword", "crosslingual", "paraphrase", "crosslingual")
ENGLISH = re.compile(r"\b(?:the|and|of|is|to|that|with)\b")


def paragraphs(place: Place, english: bool) -> list[str]:
    """A page's paragraphs of prose. Translated folders hold much that is still in English."""
    texts = (" ".join(node.text().split()) for node in graph.parse(place.reply().body).css("p, div.para"))
    return [text for text in texts if len(text) in PARAGRAPH_CHARS and bool(ENGLISH.search(text)) == english]


def draws(site: Site, number: int) -> Iterator[dict[str, Any]]:
    chance = random.Random(f"{SEED} {site.name}")
    pages = graph.files(site)
    chance.shuffle(pages)
    folders = FOLDERS.get(site.name, {})
    languages = itertools.cycle([*folders][1:] or LANGUAGES[number % 6 :] + LANGUAGES)
    for turn, kind in zip(range(DRAWS_PER_SITE), itertools.cycle(KINDS_IF_TRANSLATED if folders else KINDS)):
        lang = next(languages) if kind == "crosslingual" else "en"
        fitting = (page for page in pages if page.path.startswith(folders.get(lang, "/")))
        page, texts = next((p, t) for p in fitting if (t := paragraphs(p, lang == "en" or not folders)))
        pages.remove(page)
        seed = Place("portal", "/") if (turn + number) % 4 == 0 else graph.home(site)
        yield {
            "id": f"m{number * DRAWS_PER_SITE + turn:03}",
            "kind": kind,
            "lang": lang,
            "seed": seed,
            "page": page,
            "paragraph": chance.choice(texts),
        }


def gold_and_depth(page: Place, answer: str, seeds: tuple[Place, ...]) -> tuple[tuple[Place, ...], int]:
    """Every page that holds the answer, the drawn one first, and the fewest clicks to any of them."""
    holders, clicks = graph.holding(answer), graph.depths(seeds)
    if page not in holders:
        raise ValueError(f"{page.url()} does not say {answer!r}")
    if page not in clicks:
        raise ValueError(f"no link leads to {page.url()}")
    gold = (page, *(place for place in holders if place != page))
    return gold, min(clicks[place] for place in gold if place in clicks)


def faults() -> Iterator[str]:
    for question in records(DOCWEB / "more-questions.jsonl"):
        try:
            found = gold_and_depth(question["gold"][0], question["answer"], question["seeds"])
        except ValueError as error:
            yield f"{question['id']}: {error}"
        else:
            if found != (question["gold"], question["depth"]):
                yield f"{question['id']}: the gold pages and depth are now {found}"
    for topic in topics():
        for page in set(topic.gold) - (graph.depths(topic.seeds).keys() & graph.nodes().keys()):
            yield f"{topic.id}: no link leads to {page.url()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=["draw", "check"])
    if parser.parse_args().command == "draw":
        for number, site in enumerate(SITES):
            for draw in draws(site, number):
                print(json.dumps(draw, ensure_ascii=False))
    elif found := list(faults()):
        raise SystemExit("\n".join(found))
    else:
        print("Every label holds.")


if __name__ == "__main__":
    main()
