"""Real pages that are labelled for their main text or their publication date."""

import base64
import json
import lzma
from typing import NamedTuple

from crawler import Page, PageError, read_html

# The rules were developed on the first file of each set, and not on the second.
PARTS = {"seen": "pages.jsonl.xz", "unseen": "more.jsonl.xz"}


class TextScore(NamedTuple):
    precision: float
    recall: float
    f1: float


class DateScore(NamedTuple):
    accuracy: float  # exact days, of all pages
    precision: float  # exact days, of the pages that were given a date
    given: int


def load(path):
    """Return the samples of a file, less any in a set of dates that has no label."""
    with lzma.open(path) as lines:
        return [sample for sample in map(json.loads, lines) if sample.get("date", True)]


def extract(sample):
    """Return a sample's page, which is empty if Forage refuses it."""
    try:
        return read_html(base64.b64decode(sample["html"]), sample["url"])
    except PageError:
        return Page(sample["url"])


def score_text(samples, texts):
    """Score each text by the snippets that it must hold, and those that it must not."""
    wanted = found = unwanted = 0
    for sample, text in zip(samples, map(_collapsed, texts), strict=True):
        wanted += len(sample["with"])
        found += sum(_collapsed(snippet) in text for snippet in sample["with"])
        unwanted += sum(_collapsed(snippet) in text for snippet in sample["without"])
    return TextScore(found / (found + unwanted), found / wanted, 2 * found / (found + unwanted + wanted))


def score_dates(samples, days):
    """Score a day, or None, for each sample."""
    right = sum(day == sample["date"] for day, sample in zip(days, samples, strict=True))
    given = sum(day is not None for day in days)
    return DateScore(right / len(samples), right / max(given, 1), given)


def _collapsed(text):
    return " ".join(text.split())
