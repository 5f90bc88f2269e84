"""How a crawler takes tasks from `bench.answers`: a line of JSON in, and a line of JSON out.

A task has `question`, `seeds`, `fetches`, `user_agent`, `options`, `live_hosts`, `db` and `cache`. A result
may have `exported` (passages in the order that a user gets them), `saved` (passages with the `time` at which
each was saved), `status` and `reranked`. What was fetched is taken from the server's log.
"""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

Task = dict[str, Any]


def answer_tasks(crawl: Callable[[Task], dict[str, Any]]) -> None:
    """Run `crawl` for each task until the input ends. Whatever it prints goes to stderr."""
    with open(os.dup(1), "w") as results:
        os.dup2(2, 1)
        for line in sys.stdin:
            print(json.dumps(crawl(json.loads(line)), default=str), file=results, flush=True)
