"""A crawler that takes links in the order found, whatever the question. It keeps no text."""

from anchors import fetch_anchors
from protocol import Task, answer_tasks


def crawl(task: Task) -> dict:
    queue = list(task["seeds"])
    for done in range(task["fetches"]):
        if done < len(queue):
            queue = list(dict.fromkeys(queue + [anchor.url for anchor in fetch_anchors(queue[done], task)]))
    return {}


if __name__ == "__main__":
    answer_tasks(crawl)
