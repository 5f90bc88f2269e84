"""What it costs to refresh pages of docweb that have not changed, judged from the server's log."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import crawler
from bench.webs import Place, Server, serve

QUESTION = "How do I roll back a database transaction to a savepoint?"


class CountingScorer:
    """Stands where the reranker does, so that every text that a model would get is counted."""

    texts = 0

    def __call__(self, question: str, texts: list[str]) -> list[float]:
        self.texts += len(texts)
        return [0.9 if "savepoint" in text.lower() else 0.0 for text in texts]


def row(title: str, run: Callable[[], crawler.Result], docweb: Server, scorer: CountingScorer) -> str:
    scorer.texts, mark, began = 0, docweb.mark(), time.process_time()
    passages = run().status.passages
    cpu_seconds, requests = time.process_time() - began, docweb.requests(mark)
    not_modified = sum(request.status == 304 for request in requests)
    body_bytes = sum(request.size_bytes for request in requests)
    counts = (len(requests), not_modified, body_bytes, scorer.texts, passages)
    return f"| {title} | {' | '.join(f'{count:,}' for count in counts)} | {cpu_seconds:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1000)
    pages, scorer = parser.parse_args().pages, CountingScorer()
    with serve() as docweb, tempfile.TemporaryDirectory() as folder:
        db, root = Path(folder, "refresh.db"), Place("postgresql", "/").url(docweb.port)

        def crawl() -> crawler.Result:
            options: crawler.Options = {"max_pages": pages, "delay": 0, "include": [root + "*.html"]}
            return crawler.crawl(QUESTION, [root + "index.html"], db=db, scorer=scorer, **options)

        print("| | Requests | Answered 304 | Body bytes | Texts scored | Passages | CPU s |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        print(row("Crawl", crawl, docweb, scorer))
        print(row("Refresh", lambda: crawler.refresh(db, scorer=scorer), docweb, scorer))


if __name__ == "__main__":
    main()
