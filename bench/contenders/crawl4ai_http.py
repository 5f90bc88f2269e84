"""crawl4ai in HTTP mode, set up in the same way for each of its crawlers."""

import re
import sys
from typing import Any

from crawl4ai import AsyncWebCrawler, BrowserConfig, HTTPCrawlerConfig
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy

XML_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")


def without_declaration(html: str) -> str:
    """crawl4ai finds neither links nor text in a page that starts with <?xml."""
    return XML_DECLARATION.sub("", html)


def http_crawler(user_agent: str, connections: int) -> AsyncWebCrawler:
    def mend(response: Any) -> None:
        response.html = without_declaration(response.html)

    config = HTTPCrawlerConfig(headers={"User-Agent": user_agent})
    http = AsyncHTTPCrawlerStrategy(config, max_connections=connections)
    http.set_hook("after_request", mend)
    return AsyncWebCrawler(crawler_strategy=http, config=BrowserConfig(verbose=False))


def _refuse_the_internet(event: str, arguments: tuple) -> None:
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if not (host.decode() if isinstance(host, bytes) else host).startswith("127."):
        raise OSError(f"the benchmark allows no connection to {host}")


sys.addaudithook(_refuse_the_internet)
