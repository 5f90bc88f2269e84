"""Main-text extraction on 200 news and blog pages, beside trafilatura.

python -m bench.maintext [--shared DIR] [--no-peers]
"""

import argparse
import base64
import json
import lzma
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from bench import peers
from bench.corpus import ROOT
from crawler.extract.html.page import read_html
from policies.errors import PageError

Sample = dict[str, Any]


class Score(NamedTuple):
    precision: float
    recall: float
    f1: float


def load(path: Path) -> list[Sample]:
    with lzma.open(path) as lines:
        return [json.loads(line) for line in lines]


def extract(samples: Sequence[Sample]) -> tuple[list[str], float]:
    """Each page's text, and the CPU seconds of reading them all, links and dates included."""
    pages = [(base64.b64decode(sample["html"]), sample["url"]) for sample in samples]
    _text(*pages[0])
    start = time.process_time()
    texts = [_text(body, url) for body, url in pages]
    return texts, time.process_time() - start


def score(samples: Sequence[Sample], texts: Sequence[str]) -> Score:
    wanted = found = unwanted = 0
    for sample, text in zip(samples, map(_collapsed, texts), strict=True):
        wanted += len(sample["with"])
        found += sum(_collapsed(snippet) in text for snippet in sample["with"])
        unwanted += sum(_collapsed(snippet) in text for snippet in sample["without"])
    return Score(found / (found + unwanted), found / wanted, 2 * found / (found + unwanted + wanted))


def _text(body: bytes, url: str) -> str:
    try:
        return read_html(body, url).text
    except PageError:
        return ""


def _collapsed(text: str) -> str:
    return " ".join(text.split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared")
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    path = args.shared / "maintext" / "pages.jsonl.xz"
    if not path.exists():
        parser.error(f"{path} is missing")
    samples = load(path)
    results = {"Forage, with links and dates": extract(samples)}
    if not args.no_peers:
        results |= peers.run("scrapy", ROOT / "bench" / "baselines" / "trafilatura_text.py", samples)
    print("| Extractor | Precision | Recall | F1 | CPU ms a page |\n|---|--:|--:|--:|--:|")
    for name, (texts, seconds) in results.items():
        figures = " | ".join(f"{figure:.3f}" for figure in score(samples, texts))
        print(f"| {name} | {figures} | {1000 * seconds / len(samples):.1f} |")


if __name__ == "__main__":
    main()
