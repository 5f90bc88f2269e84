"""crawl4ai's best-first crawl, which ranks a link by the question's stems that it holds.

Options: `link_text` also looks for them in the link's text, which crawl4ai's scorers do not see. `scope` is a
pattern for the URLs to follow. `concurrency` is the number of links taken before it ranks again; crawl4ai's
own is 10, and 1 finds more. `keep_text` runs its BM25 filter on each page, for the benchmark of speed.
"""

import asyncio
import re
from collections import defaultdict
from contextlib import aclosing
from typing import Any

from crawl4ai import CacheMode, CrawlerRunConfig
from crawl4ai.content_filter_strategy import BM25ContentFilter
from crawl4ai.deep_crawling import BestFirstCrawlingStrategy, bff_strategy
from crawl4ai.deep_crawling.filters import FilterChain, URLFilter
from crawl4ai.deep_crawling.scorers import KeywordRelevanceScorer
from crawl4ai.markdown_generation_strategy import DefaultMarkdownGenerator
from crawl4ai.utils import normalize_url_for_deep_crawl
from crawl4ai_http import http_crawler
from protocol import Task, answer_tasks
from stems import stems

DOWNLOADS = r"png|jpe?g|gif|svg|ico|css|js|txt|rst|xml|rss|atom|zip|gz|bz2|xz|epub"


class Scope(URLFilter):
    def __init__(self, pattern: str) -> None:
        super().__init__()
        self.pattern = re.compile(pattern)

    def apply(self, url: str) -> bool:
        return bool(self.pattern.fullmatch(url))


class Keywords(KeywordRelevanceScorer):
    """crawl4ai's scorer, applied to a URL and to whatever text has been noted for it."""

    def __init__(self, question: str) -> None:
        super().__init__([stem for stem in stems(question) if len(stem) > 2])  # it matches parts of words
        self.texts: dict[str, str] = defaultdict(str)

    def score(self, url: str) -> float:
        return super().score(f"{url} {self.texts[url]}")

    def note_links(self, page: Any) -> None:
        for link in [*page.links.get("internal", ()), *page.links.get("external", ())]:
            self.texts[normalize_url_for_deep_crawl(link["href"], page.url)] += f" {link.get('text', '')}"


async def crawl(task: Task) -> dict:
    options, scorer = task["options"], Keywords(task["question"])
    # By default it is kept to pages on live hosts, so that no fetch is spent on a download or a dead link.
    hosts = "|".join(map(re.escape, task["live_hosts"]))
    scope = options.get("scope", rf"http://(?:{hosts}):\d+(?!.*\.(?:{DOWNLOADS})$)(?:/.*)?")
    bff_strategy.BATCH_SIZE = concurrency = options.get("concurrency", 1)
    config = CrawlerRunConfig(
        deep_crawl_strategy=BestFirstCrawlingStrategy(
            max_depth=1000,
            max_pages=task["fetches"],
            include_external=True,
            filter_chain=FilterChain([Scope(scope)]),
            url_scorer=scorer,
        ),
        markdown_generator=DefaultMarkdownGenerator(BM25ContentFilter(user_query=task["question"])),
        prefetch=not options.get("keep_text"),
        cache_mode=CacheMode.DISABLED,
        semaphore_count=concurrency,
        mean_delay=0,
        max_range=0,
        stream=True,
        verbose=False,
    )
    async with (
        http_crawler(task["user_agent"], concurrency) as crawler,
        aclosing(await crawler.arun(task["seeds"][0], config=config)) as pages,
    ):
        left = task["fetches"]  # its own limit counts no failed request
        async for page in pages:
            if options.get("link_text") and page.success:
                scorer.note_links(page)
            if not (left := left - 1):
                break
    return {}


if __name__ == "__main__":
    answer_tasks(lambda task: asyncio.run(crawl(task)))
