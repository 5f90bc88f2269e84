"""Forage, through its public API. It is imported from PYTHONPATH, so any commit can be measured."""

import io
import json
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import model_cache
from protocol import Task, answer_tasks

import crawler

LOOPBACK = "http://127.*"  # the webs' dead hosts are in scope, and the internet is not
# `include` holds for links alone. These keep the scripts of a rendered page on loopback too.
ELSEWHERE = ["https://*", "http://[!1]*", "http://1[!2]*", "http://12[!7]*"]


def crawl(task: Task) -> dict[str, Any]:
    model_cache.install(Path(task["cache"]))
    saved = []

    def note(event: object) -> None:
        if isinstance(event, crawler.CitedPassage):
            saved.append({"url": event.url, "text": event.text, "score": event.score, "time": time.time()})

    options = {"max_pages": task["fetches"], "user_agent": task["user_agent"], "include": [LOOPBACK]}
    options |= {"exclude": ELSEWHERE} | task["options"]
    crawler.crawl(task["question"], task["seeds"], db=task["db"], on_event=note, **options)
    with crawler.open_crawl(task["db"]) as stored, io.StringIO() as export:
        crawler.export(stored, "jsonl", export)
        export.seek(0)
        return {"exported": list(map(json.loads, export)), "saved": saved, "status": asdict(stored.status())}


if __name__ == "__main__":
    answer_tasks(crawl)
