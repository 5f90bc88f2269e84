"""Runs in trafilatura's environment: reads [{url, html}] and prints each page's text and the CPU time."""

import base64
import json
import sys
import time

import trafilatura

pages = [(base64.b64decode(page["html"]), page["url"]) for page in json.load(sys.stdin)]
settings = {
    "trafilatura": {},
    "trafilatura, fast": {"fast": True},
    "trafilatura, with title and date": {"with_metadata": True},
}
results = {}
for name, options in settings.items():
    trafilatura.extract(pages[0][0], **options)
    start = time.process_time()
    texts = [trafilatura.extract(body, url, include_comments=False, **options) or "" for body, url in pages]
    seconds = time.process_time() - start
    if "with_metadata" in options:  # which it writes above the text, as front matter
        texts = [text.split("---\n", 2)[-1] for text in texts]
    results[name] = (texts, seconds)
print(json.dumps(results))
