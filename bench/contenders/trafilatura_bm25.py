"""Runs in Scrapy's environment: reads {chars, pages: [{question, url, html}]} and prints what BM25 keeps.

trafilatura takes no question, so its paragraphs are ranked with rank-bm25, on stems.
"""

import json
import sys
import time

import trafilatura
from rank_bm25 import BM25Okapi
from stems import stems


def words(text: str) -> list[str]:
    return stems(text) or [""]


def kept(question: str, url: str, html: str, room: int) -> list[str]:
    paragraphs = (trafilatura.extract(html.encode(), url, include_comments=False) or "").split("\n")
    best = []
    for paragraph in BM25Okapi(list(map(words, paragraphs))).get_top_n(words(question), paragraphs, 50):
        if len(paragraph) <= room:
            best.append(paragraph)
            room -= len(paragraph)
    return best


request = json.load(sys.stdin)
start = time.process_time()
texts = [kept(**page, room=request["chars"]) for page in request["pages"]]
print(json.dumps({"kept": texts, "cpu_seconds": time.process_time() - start}))
