"""crawl4ai's AdaptiveCrawler with its statistical strategy, told not to stop before its budget is spent.

For each page that it reads, it also requests up to 50 linked pages to preview their titles. Those requests
carry another User-Agent, so they are not counted. It follows no link to another site. Its embedding strategy
needs a language model, and is not run.
"""

import asyncio

from crawl4ai import AdaptiveConfig, AdaptiveCrawler
from crawl4ai.adaptive_crawler import CrawlState, StatisticalStrategy
from crawl4ai_http import http_crawler
from protocol import Task, answer_tasks


class ToTheBudget(StatisticalStrategy):
    async def calculate_confidence(self, state: CrawlState) -> float:
        return 0.0  # it only decides when to stop, and compares every pair of pages to do so

    async def should_stop(self, state: CrawlState, config: AdaptiveConfig) -> bool:
        return len(state.crawled_urls) >= config.max_pages


async def crawl(task: Task) -> dict:
    budget = task["fetches"]
    config = AdaptiveConfig(max_pages=budget, max_depth=budget, min_gain_threshold=0)
    async with http_crawler(task["user_agent"], config.top_k_links) as crawler:
        await AdaptiveCrawler(crawler, config, ToTheBudget()).digest(task["seeds"][0], task["question"])
    return {}


if __name__ == "__main__":
    answer_tasks(lambda task: asyncio.run(crawl(task)))
