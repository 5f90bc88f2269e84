"""Publication dates on the labelled pages of ../shared/dates, beside htmldate.

The rules were first written on the even pages, and later revised on all.
"""

import argparse
import base64
import json
import lzma
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from bench import peers
from bench.corpus import ROOT
from crawler.extract.dates import html_evidence
from crawler.extract.html.page import decode, read_html
from crawler.page import Page
from policies.dates.evidence import weigh
from policies.errors import PageError

PARTS = {"all": slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}


class Score(NamedTuple):
    right: int
    given: int
    pages: int


def labelled(path: Path) -> list[dict[str, str]]:
    with lzma.open(path) as lines:
        return [record for record in map(json.loads, lines) if record["date"]]


def score(dates: Sequence[str | None], records: Sequence[dict[str, str]]) -> Score:
    right = sum(date == record["date"] for date, record in zip(dates, records, strict=True))
    return Score(right, sum(date is not None for date in dates), len(records))


def read(record: dict[str, str]) -> Page:
    try:
        return read_html(base64.b64decode(record["html"]), record["url"])
    except PageError:
        return Page(record["url"])


def date_step_seconds(record: dict[str, str], language: str) -> float:
    """The time that dates add to a page which is parsed in any case."""
    html = decode(base64.b64decode(record["html"]), {})
    tree, today = LexborHTMLParser(html), datetime.now(UTC).date()
    started = time.process_time()
    weigh(html_evidence(tree, html, record["url"], language), today)
    return time.process_time() - started


def row(name: str, dates: Sequence[str | None], records: Sequence[dict[str, str]], cost: str) -> str:
    scores = (score(dates[part], records[part]) for part in PARTS.values())
    cells = " | ".join(f"{right / pages:.3f} / {right / given:.3f}" for right, given, pages in scores)
    return f"| {name} | {cells} | {cost} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--no-peer", action="store_true", help="leave htmldate out")
    arguments = parser.parse_args()
    records = labelled(arguments.shared / "dates" / "pages.jsonl.xz")

    def ms(seconds: float) -> str:
        return f"{1000 * seconds / len(records):.2f}"

    started = time.process_time()
    pages = [read(record) for record in records]
    whole = time.process_time() - started
    step = sum(date_step_seconds(record, page.language) for record, page in zip(records, pages, strict=True))

    print("| Accuracy / precision | All | Even pages | Odd pages | CPU ms a page |\n|---|--:|--:|--:|--:|")
    published = [page.published.value if page.published else None for page in pages]
    print(row("Forage", published, records, f"{ms(step)} (all of `read_html`: {ms(whole)})"))
    # htmldate gives one date for a page, and the labels take an update where a page shows nothing else.
    either = [dated.value if (dated := page.published or page.modified) else None for page in pages]
    print(row("Forage, `modified` where `published` is unknown", either, records, "the same"))
    if not arguments.no_peer:
        results = peers.run("htmldate", ROOT / "bench" / "peer_scripts" / "htmldate_dates.py", records)
        for mode, result in results.items():
            print(
                row(f"{peers.versions('htmldate')}, {mode}", result["dates"], records, ms(result["seconds"]))
            )

    print("\n| Confidence | Pages | Right |\n|---|--:|--:|")
    for level in ("high", "medium", "low"):
        dates = [
            p.published.value if p.published and p.published.confidence == level else None for p in pages
        ]
        right, given, _ = score(dates, records)
        print(f"| {level} | {given} | {right / max(given, 1):.1%} |")


if __name__ == "__main__":
    main()
