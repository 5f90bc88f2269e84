"""Runs in crawl4ai's environment: reads [{question, url, html}] and prints what its BM25 filter keeps."""

import json
import sys
import time

from crawl4ai.content_filter_strategy import BM25ContentFilter
from crawl4ai.content_scraping_strategy import LXMLWebScrapingStrategy
from crawl4ai.markdown_generation_strategy import DefaultMarkdownGenerator
from crawl4ai_http import without_declaration


def kept(question: str, url: str, html: str) -> str:
    cleaned = LXMLWebScrapingStrategy().scrap(url, without_declaration(html)).cleaned_html
    generator = DefaultMarkdownGenerator(BM25ContentFilter(user_query=question), {"ignore_links": True})
    return generator.generate_markdown(cleaned, url).fit_markdown or ""


pages = json.load(sys.stdin)
start = time.process_time()
texts = [[kept(**page)] for page in pages]
print(json.dumps({"kept": texts, "cpu_seconds": time.process_time() - start}))
