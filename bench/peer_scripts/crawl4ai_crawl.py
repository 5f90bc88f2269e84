"""Runs in crawl4ai's environment: best-first crawls in HTTP mode. Prints what each requested and kept.

Reads {"scope": regex, "batch_size", "concurrency", "crawls": [{"seed", "keywords", "fetches", "question"}]}.
A crawl without a question only follows links, which is enough to learn the order of its requests.
"""

import asyncio
import json
import re
import sys
from typing import Any

from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig, HTTPCrawlerConfig
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.content_filter_strategy import BM25ContentFilter
from crawl4ai.deep_crawling import BestFirstCrawlingStrategy, bff_strategy
from crawl4ai.deep_crawling.filters import FilterChain, URLFilter
from crawl4ai.deep_crawling.scorers import KeywordRelevanceScorer
from crawl4ai.markdown_generation_strategy import DefaultMarkdownGenerator

CRAWLS_AT_ONCE = 10  # a crawl spends much of its time in its dispatcher's sleeps
XML_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")


class Scope(URLFilter):
    def __init__(self, pattern: str) -> None:
        super().__init__()
        self.pattern = re.compile(pattern)

    def apply(self, url: str) -> bool:
        return bool(self.pattern.fullmatch(url))


def strip_declaration(response: Any) -> None:
    """crawl4ai finds neither links nor text in a page that starts with <?xml."""
    response.html = XML_DECLARATION.sub("", response.html)


def configure(crawl: dict[str, Any], request: dict[str, Any]) -> CrawlerRunConfig:
    strategy = BestFirstCrawlingStrategy(
        max_depth=1000,
        max_pages=crawl["fetches"],
        include_external=True,
        filter_chain=FilterChain([Scope(request["scope"])]),
        url_scorer=KeywordRelevanceScorer(crawl["keywords"]),
    )
    question = crawl.get("question")
    return CrawlerRunConfig(
        deep_crawl_strategy=strategy,
        markdown_generator=DefaultMarkdownGenerator(content_filter=BM25ContentFilter(user_query=question)),
        prefetch=not question,
        cache_mode=CacheMode.DISABLED,
        semaphore_count=request["concurrency"],
        mean_delay=0,
        max_range=0,
        stream=True,
        verbose=False,
    )


async def run(crawl: dict[str, Any], request: dict[str, Any], turn: asyncio.Semaphore) -> dict[str, Any]:
    requested, kept_chars = [], 0
    http = AsyncHTTPCrawlerStrategy(HTTPCrawlerConfig(), max_connections=request["concurrency"])
    http.set_hook("before_request", lambda url, _options: requested.append(url))
    http.set_hook("after_request", strip_declaration)
    async with turn, AsyncWebCrawler(crawler_strategy=http, config=BrowserConfig(verbose=False)) as crawler:
        async for result in await crawler.arun(crawl["seed"], config=configure(crawl, request)):
            if result.markdown:
                kept_chars += len(result.markdown.fit_markdown or "")
    return {"requested": requested, "kept_chars": kept_chars}


async def main(request: dict[str, Any]) -> list[dict[str, Any]]:
    bff_strategy.BATCH_SIZE = request["batch_size"]  # how many links it takes before it ranks again
    turn = asyncio.Semaphore(CRAWLS_AT_ONCE)
    return await asyncio.gather(*(run(crawl, request, turn) for crawl in request["crawls"]))


if __name__ == "__main__":
    print(json.dumps(asyncio.run(main(json.load(sys.stdin)))))
