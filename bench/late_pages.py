"""Whether an answer in another language is still found at the end of a long crawl.

Each crawl reads 500 pages, with one paragraph of SQuAD each, and only then a document of XQuAD that is in
another language than the question. It has default settings, apart from the delay and the budget.
"""

import argparse
import html
import tempfile
from pathlib import Path
from statistics import fmean

import crawler
from bench.passages import SEEN, UNSEEN
from tests.labelled import passages as passage_sets
from tests.labelled.passages import Case
from tests.loopback import Site

PAGES = 500
CONTEXT_CHARS = 20  # around a labelled answer, which may be one word, so that only its own place counts


def page(text: str, next_path: str = "") -> str:
    paragraphs = "".join(f"<p>{html.escape(paragraph)}</p>" for paragraph in text.split("\n\n"))
    return f'<!doctype html><meta charset="utf-8"><main>{paragraphs}</main><a href="{next_path}">Next</a>'


def rank_of_answer(case: Case, earlier: list[str]) -> int | None:
    """Return the place of the answer in the results, if it is there."""
    start, end = case.spans[0]
    before, after = case.text[:start].rpartition("\n")[2], case.text[end:].partition("\n")[0]
    quotes = (before[-CONTEXT_CHARS:] + case.text[start:end], case.text[start:end] + after[:CONTEXT_CHARS])
    with Site() as site, tempfile.TemporaryDirectory() as folder:
        texts = [*earlier[:PAGES], case.text]
        site.pages = {f"/{number}": page(text, f"/{number + 1}") for number, text in enumerate(texts)}
        options = {
            "delay": 0,
            "max_pages": PAGES + 1,
            "site_index": False,
            "reader": "direct",
            "models": "local",
        }
        result = crawler.crawl(case.question, [f"{site.url}/0"], db=Path(folder, "crawl.db"), **options)
        results = result.passages
    for rank, passage in enumerate(results, 1):
        is_last_page = passage.url.endswith(f"/{PAGES}")
        if is_last_page and any(
            " ".join(quote.split()) in " ".join(passage.text.split()) for quote in quotes
        ):
            return rank
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=3, metavar="N", help="take every Nth of 120 questions")
    every = parser.parse_args().every
    xquad = passage_sets.documents(UNSEEN, "xquad")
    subjects = {title for document in xquad for title in document["titles"]}
    squad = [it for it in passage_sets.documents(SEEN, "squad") if subjects.isdisjoint(it["titles"])]
    earlier = [paragraph for document in squad for paragraph in document["text"].split("\n\n")]
    ranks = [rank_of_answer(case, earlier) for case in passage_sets.crossed(xquad)[::every]]
    found, in_top = fmean(map(bool, ranks)), fmean(bool(rank) and rank <= 3 for rank in ranks)
    print(f"Of {len(ranks)} answers, {found:.0%} are in the results and {in_top:.0%} in the top three.")


if __name__ == "__main__":
    main()
