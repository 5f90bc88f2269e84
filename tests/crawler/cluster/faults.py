"""Things that go wrong in a cluster, each done to a real crawl. Tests and the benchmark share them.

Leases last their real 30 seconds. Nearly all of that is waiting, so they are run side by side.
"""

import signal
import time
from typing import NamedTuple

import psutil

from tests import postgres
from tests.crawler.cluster.harness import CONCURRENCY, Books, Crawl
from tests.crawler.cluster.ray_nodes import RayCluster


class Aftermath(NamedTuple):
    books: Books
    pages_at_risk: int  # how many may have been under way in what was harmed
    recovery_seconds: float


def kill_a_worker():
    """The one that started the crawl, at that. Nobody joins afterwards, so its leases have to run out."""
    with postgres.new_database() as db, Crawl(db) as crawl:
        starter = crawl.start()
        others = [crawl.join("second"), crawl.join("third")]
        crawl.wait_for_borrowers(3)
        starter.kill()
        crawl.hurry()
        seconds = _seconds_until(crawl, lambda: len(crawl.workers()) < 3, "the dead worker's dismissal")
        crawl.finish(*others)
        return Aftermath(crawl.books(), CONCURRENCY, seconds)


def freeze_a_worker():
    with postgres.new_database() as db, Crawl(db) as crawl:
        starter = crawl.start("--concurrency", 1)
        crawl.wait_for_borrowers(1)
        sleeper = crawl.python("-m", "tests.crawler.cluster.sleeper", db, CONCURRENCY, name="sleeper")
        crawl.wait_until(lambda: psutil.Process(sleeper.pid).status() == psutil.STATUS_STOPPED, "the freeze")
        unsent = sleeper.said().split()[-1]
        crawl.hurry()
        seconds = _seconds_until(crawl, lambda: len(crawl.workers()) < 2, "the frozen worker's dismissal")
        crawl.wait_until(
            lambda: any(each.url == unsent for each in crawl.web.log) or starter.poll() is not None,
            "its page to be taken over",
        )
        sleeper.send_signal(signal.SIGCONT)
        crawl.finish(starter, sleeper)
        assert [each.worker for each in crawl.web.log if each.url == unsent] in (["starter"], [])
        return Aftermath(crawl.books(), CONCURRENCY - 1, seconds)


def kill_a_ray_node():
    with RayCluster() as ray, postgres.new_database() as db, Crawl(db) as crawl:
        starter = _start_on_ray(crawl, ray)
        assert ray.addresses() <= {"127.0.0.1", "::1"}, ray.addresses()
        before = crawl.workers()
        ray.kill_second_node()
        seconds = _seconds_until(crawl, lambda: crawl.workers() - before, "the actor to come back")
        crawl.hurry()
        crawl.finish(starter)
        return Aftermath(crawl.books(), CONCURRENCY, seconds)


def kill_an_actor_and_its_starter():
    with RayCluster() as ray, postgres.new_database() as db, Crawl(db) as crawl:
        _start_on_ray(crawl, ray).kill()
        before = crawl.workers()
        ray.actors()[0].kill()
        seconds = _seconds_until(crawl, lambda: crawl.workers() - before, "the actor to come back")
        crawl.hurry()
        crawl.wait_until(lambda: not ray.actors(), "the actors to finish and leave")
        return Aftermath(crawl.books(), CONCURRENCY, seconds)


def restart_postgresql():
    """Without a shutdown, as after a power cut."""
    with postgres.Server() as server, Crawl(server.url) as crawl:
        starter = crawl.start("--workers", 3)
        crawl.wait_for_borrowers(3)
        crawl.hurry()
        asked = len(crawl.web.log)
        crawl.wait_until(lambda: len(crawl.web.log) > asked + 10, "full speed")
        began = time.monotonic()
        server.crash_and_restart()
        asked = len(crawl.web.log)
        crawl.wait_until(lambda: len(crawl.web.log) > asked, "the crawl to go on")
        seconds = time.monotonic() - began
        crawl.finish(starter)
        return Aftermath(crawl.books(), 3 * CONCURRENCY, seconds)


FAULTS = [kill_a_worker, freeze_a_worker, kill_a_ray_node, kill_an_actor_and_its_starter, restart_postgresql]


def _start_on_ray(crawl, ray):
    starter = crawl.start("--ray", ray.address, "--workers", 2, environment=ray.environment)
    crawl.wait_for_borrowers(2)
    return starter


def _seconds_until(crawl, condition, what):
    began = time.monotonic()
    crawl.wait_until(condition, what)
    return time.monotonic() - began
