"""crawl4ai in browser mode: it renders a list of URLs, and prints how many gave a text of their own."""

import asyncio
import json
import sys
from typing import Any

from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig
from playwright.async_api import BrowserType

LOOPBACK_ONLY = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*", "--disable-quic"]
# Its own wait is a fixed tenth of a second, which is often too short.
HAS_ARTICLE = "js:() => [...document.querySelectorAll('article p')].some((p) => p.textContent.length > 100)"


async def render(task: dict[str, Any]) -> int:
    launch = BrowserType.launch  # crawl4ai has no setting for the browser's path
    BrowserType.launch = lambda self, **options: launch(self, **options, executable_path=task["browser"])
    browser = BrowserConfig(
        verbose=False, light_mode=True, avoid_css=True, extra_args=LOOPBACK_ONLY, user_agent="crawl4ai"
    )
    config = CrawlerRunConfig(
        verbose=False, cache_mode=CacheMode.BYPASS, wait_for=HAS_ARTICLE, semaphore_count=4
    )
    async with AsyncWebCrawler(config=browser) as crawler:
        if task["reuse_tab"]:
            results = [await crawler.arun(url, config.clone(session_id="one")) for url in task["urls"]]
        else:
            results = await crawler.arun_many(task["urls"], config)
    return len({str(result.markdown) for result in results if result.success})


if __name__ == "__main__":
    task = json.load(sys.stdin)
    with open(task["output"], "w") as output:
        print(asyncio.run(render(task)), file=output)
