"""Runs in Scrapy's environment: fetch, links, main text with trafilatura, and passages with BM25.

Reads {"seed", "scope": regex, "question", "fetches", "concurrency", "fast"}.
It stores nothing and reads no dates.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

import scrapy
import trafilatura
from rank_bm25 import BM25Okapi
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from stems import stems

PASSAGES_PER_PAGE = 5
# From Scrapy's page on broad crawls, and with the consoles that listen on a port switched off.
SETTINGS = {
    "COOKIES_ENABLED": False,
    "RETRY_ENABLED": False,
    "LOG_LEVEL": "ERROR",
    "DEPTH_PRIORITY": 1,
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
    "DOWNLOAD_DELAY": 0,
    "ROBOTSTXT_OBEY": True,
    "REMOTE_CONTROL_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}


def best_paragraphs(question: str, text: str) -> list[str]:
    paragraphs = {line: words for line in text.splitlines() if (words := stems(line))}
    if not paragraphs:
        return []
    index = BM25Okapi(list(paragraphs.values()))
    return index.get_top_n(stems(question), list(paragraphs), PASSAGES_PER_PAGE)


class Passages(scrapy.Spider):
    name = "passages"

    def __init__(self, job: dict[str, Any]) -> None:
        super().__init__(start_urls=[job["seed"]])
        self.job = job
        self.seen = {job["seed"]}
        self.links = LinkExtractor(
            allow=f"^(?:{job['scope']})$", process_value=lambda url: url.partition("#")[0]
        )

    def parse(self, response: Response) -> Iterator[scrapy.Request]:
        if not isinstance(response, HtmlResponse):
            return
        text = trafilatura.extract(response.text, fast=self.job["fast"]) or ""
        self.crawler.stats.inc_value("kept_chars", sum(map(len, best_paragraphs(self.job["question"], text))))
        # A set is cheaper than a fingerprinted request for each repeat, and keeps the limit exact.
        for link in self.links.extract_links(response):
            if link.url not in self.seen and len(self.seen) < self.job["fetches"]:
                self.seen.add(link.url)
                yield scrapy.Request(link.url)


def main(job: dict[str, Any]) -> dict[str, int]:
    limits = dict.fromkeys(("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN"), job["concurrency"])
    process = AsyncCrawlerProcess(SETTINGS | limits)
    crawler = process.create_crawler(Passages)
    process.crawl(crawler, job)
    process.start()
    return {"kept_chars": crawler.stats.get_value("kept_chars", 0)}


if __name__ == "__main__":
    print(json.dumps(main(json.load(sys.stdin))))
