"""crawl4ai's best-first strategy, which ranks a link by the question's keywords in its URL."""

import re
from collections.abc import Iterator, Sequence

from bench import peers
from bench.baselines.tasks import Fetch, Task, Trail
from bench.corpus import HOST_OF, Place
from policies.text.query import Query

SCRIPT = peers.SCRIPTS / "crawl4ai_crawl.py"
TASKS_PER_RUN = 30
# Its default is 10. Ranking again after every page finds more within 10 fetches, and as much within 25.
BATCH_SIZE = 1


def keywords(question: str) -> Sequence[str]:
    """Stems, since it matches parts of words; and for the same reason, no very short ones."""
    return [term for term in Query(question).terms if len(term) > 2]


def crawl(tasks: Sequence[Task], port: int) -> Iterator[Trail]:
    # Only pages on live hosts, so that no fetch is spent on a download or a dead link.
    hosts = "|".join(map(re.escape, HOST_OF.values()))
    scope = rf"http://(?:{hosts}):{port}(?:/.*\.html|(?:/.*)?/[^.]*)"
    for start in range(0, len(tasks), TASKS_PER_RUN):
        group = tasks[start : start + TASKS_PER_RUN]
        crawls = [
            {"seed": task.seeds[0].url(port), "keywords": keywords(task.question), "fetches": task.fetches}
            for task in group
        ]
        request = {"scope": scope, "batch_size": BATCH_SIZE, "concurrency": BATCH_SIZE, "crawls": crawls}
        for task, result in zip(group, peers.run("crawl4ai", SCRIPT, request), strict=True):
            yield Trail([Fetch(Place.at(url)) for url in result["requested"][: task.fetches]])
