"""Links in the order they were found, whatever the question."""

from collections.abc import Iterator, Sequence

from bench.baselines.links import fetch_anchors
from bench.baselines.tasks import Fetch, Task, Trail
from bench.corpus import Place


def crawl(tasks: Sequence[Task], port: int) -> Iterator[Trail]:
    for task in tasks:
        queue = [seed.url(port) for seed in task.seeds]
        for done in range(task.fetches):
            if done < len(queue) < task.fetches:
                queue = list(dict.fromkeys(queue + [anchor.url for anchor in fetch_anchors(queue[done])]))
        yield Trail([Fetch(Place.at(url)) for url in queue[: task.fetches]])
