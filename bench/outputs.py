"""Seconds for a harvest, a crawl with many questions, and each way of reading them, at two sizes.

The pages are invented and handed over in memory, and are scored by words, so only Forage's own work is timed.
"""

import argparse
import io
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import crawler
from bench.answers.tables import markdown
from crawler.mcp import replies

SIZES = [(100, 5), (1000, 50)]  # pages of the harvest, and questions of the other crawl
PAGES_FOR_QUESTIONS = 50
WORDS = ["".join(random.Random(seed).choices("bcdfghklmnprstaeiou", k=7)) for seed in range(3000)]


async def fetcher(request: crawler.Request) -> crawler.Response:
    """Return a page of about 10,000 characters on otters, with ten links."""
    if not request.url.endswith("-otters"):
        return crawler.Response(request.url, status=404)
    rng = random.Random(request.url)
    body = "".join(f"<p>The otters are {' '.join(rng.choices(WORDS, k=60))}.</p>" for _ in range(20))
    links = "".join(f'<a href="/{word}-otters">{word}</a> ' for word in rng.choices(WORDS, k=10))
    html = f"<title>Otters</title><main>{body}</main><nav>{links}</nav>"
    return crawler.Response(request.url, html.encode(), headers={"content-type": "text/html"})


def jobs(folder: Path, pages: int, questions: int) -> Iterator[tuple[str, Callable[[], object]]]:
    crawl = partial(
        crawler.crawl, seeds=["http://a.example/all-otters"], fetcher=fetcher, models="none", delay=0
    )
    harvest, many = folder / "harvest.db", folder / "many.db"
    asked = [f"Are the otters {word}?" for word in WORDS[:questions]]
    yield "Harvest", partial(crawl, "Otters", db=harvest, harvest=True, max_pages=pages)
    yield "Many questions", partial(crawl, asked[0], db=many, questions=asked, max_pages=PAGES_FOR_QUESTIONS)
    for name, db in (("harvest", harvest), ("many questions", many)):
        with crawler.open_crawl(db) as stored:
            for format in ("jsonl", "csv", "md", "html"):
                yield f"`{format}` export, {name}", partial(crawler.export, stored, format, io.StringIO())
        yield f"MCP reply, {name}", partial(replies.findings, replies.Crawl(str(db), db.name), None, 8000)


def main() -> None:
    rows: dict[str, list[str]] = {}
    for pages, questions in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            for name, job in jobs(Path(folder), pages, questions):
                began = time.process_time()
                job()
                rows.setdefault(name, []).append(f"{time.process_time() - began:.2f}")
    head = ["CPU seconds", *(f"{pages:,} pages or {questions} questions" for pages, questions in SIZES)]
    print(markdown(head, [[name, *times] for name, times in rows.items()]))


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    main()
