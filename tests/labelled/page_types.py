"""WCXB's pages of seven types, each labelled with its whole main text."""

import re
import zlib
from collections import Counter
from statistics import fmean
from typing import NamedTuple
from urllib.parse import urlsplit

from crawler import PageError, read_html

UNSEEN_FOLD = 4  # the hosts of this fold, one in five, are never fitted or tuned on


class Score(NamedTuple):
    """Means over pages, by bags of words."""

    precision: float
    recall: float
    f1: float
    halved: float  # the share of pages that lose over half their words


def host(sample):
    return (urlsplit(sample["url"]).hostname or "").removeprefix("www.")


def fold(sample):
    """Return one of five folds, the same for all the pages of a host."""
    return zlib.crc32(host(sample).encode()) % (UNSEEN_FOLD + 1)


def words(text):
    return re.findall(r"\w+", text.lower())


def score_page(sample):
    """Read a sample, and score its text against the label."""
    try:
        text = read_html(sample["html"], sample["url"]).text
    except PageError:
        text = ""
    found, wanted = Counter(words(text)), Counter(words(sample["text"]))
    right = (found & wanted).total()
    recall = right / wanted.total()
    return Score(right / max(found.total(), 1), recall, 2 * right / (found + wanted).total(), recall < 0.5)


def mean(scores):
    return Score(*map(fmean, zip(*scores, strict=True)))
