"""The frontier alone, as it grows to millions of queued URLs.

Synthetic pages go through the real claim and commit, sixteen at a time. Each has 100 links, of which
80 are new and 10 lead to other hosts, and every tenth has a passage. At each size the commands that
users run on a large crawl are timed too, start-up included.
"""

import argparse
import asyncio
import random
import resource
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

from policies.politeness.delays import Politeness
from policies.ranking.candidate import Candidate, Tier
from policies.ranking.features import Preferences, Ranker
from policies.stopping import Budget
from policies.urls.scope import Scope
from storage import state, stats
from storage.db.database import connect
from storage.frontier import leasing
from storage.frontier.batch import FrontierPolicy
from storage.frontier.outcomes import Claim, NewPassage, Outcome, PageFacts
from storage.frontier.queue import Frontier
from storage.schema import Stage

QUESTION = "How do I roll back a database transaction to a savepoint?"
HOSTS = 1000
GROUP = 16
MEASURED_PAGES = 800
PACE = Politeness(delay=0, concurrency=GROUP, host_concurrency=2)
BUDGET = Budget(max_pages=10**9, max_tokens=0, patience=0)
# With these a resume finds its budget spent, and so stops before any request.
SETTINGS = {
    "options": {"models": "none", "max_pages": 1},
    "routes": {"reader": "direct", "models": "none", "scorer": "lexical"},
}


class Web:
    """Pages made up on demand."""

    def __init__(self) -> None:
        self._chance = chance = random.Random(0)
        syllables = [a + b for a in "bcdfglmnprst" for b in "aeiou"]
        self._words = ["".join(chance.choices(syllables, k=3)) for _ in range(5000)] + QUESTION.split() * 10
        self._phrases = [" ".join(chance.choices(self._words, k=n)) for n in (3, 12) for _ in range(5000)]
        self._made = 0

    def outcome(self, claim: Claim) -> Outcome:
        if claim.for_robots:
            return Outcome(claim, Stage.QUEUED, robots=("", 0))
        chance, url = self._chance, claim.link.url
        origin = url[: url.index("/", 8)]
        links = [Candidate(f"{origin}/menu/{word}", word, depth=1) for word in self._words[:20]]
        for number in range(80):
            self._made += 1
            host = origin if number >= 10 else origin_of(chance.randrange(HOSTS))
            path = (
                f"/{self._words[chance.randrange(20)]}/{chance.choice(self._words[:5000])}-{self._made}.html"
            )
            label = self._phrases[chance.randrange(5000)]
            context = self._phrases[chance.randrange(5000, 10000)] if number % 2 else ""
            depth = claim.link.depth + 1
            links.append(
                Candidate(
                    host + path, label, context, depth=depth, parent_id=claim.url_id, address_space="public"
                )
            )
        text = " ".join(chance.choices(self._phrases, k=8))
        passages = [NewPassage(0, 0, len(text), text, "", None, chance.random())] * (claim.url_id % 10 == 0)
        facts = PageFacts(url, "Title", f"{claim.url_id:064}", claim.url_id, 1, "", None, None, None, None)
        return Outcome(claim, Stage.READ, page=facts, passages=passages, links=links)


def origin_of(number: int) -> str:
    return f"http://site{number}.invalid"


async def turn(frontier: Frontier, web: Web, revision: int) -> tuple[int, float, float]:
    """One claim and commit: the pages, and the CPU seconds of each step."""
    began = time.process_time()
    claims = (await frontier.claim(GROUP, revision=revision)).claims
    claimed = time.process_time()
    outcomes = [web.outcome(claim) for claim in claims]
    made = time.process_time()
    await frontier.commit(outcomes)
    return sum(not claim.for_robots for claim in claims), claimed - began, time.process_time() - made


async def grow(db: Path, web: Web, queued: int) -> tuple[int, float, float]:
    """Grow past a size. Return the URLs known, pages per CPU-second, and CPU seconds per URL claimed."""
    rules = FrontierPolicy(Ranker([QUESTION], Preferences(diversity=8), date(2026, 1, 1)), Scope())
    async with connect(db, "create") as database:
        if not await database.read(state.load_state):
            await database.write(state.save_state, [QUESTION], SETTINGS)
            seeds = [Candidate(origin_of(number) + "/", tier=Tier.SEED.value) for number in range(GROUP)]
            await database.write(state.add_links, rules, seeds)
        revision = (await database.read(state.load_state)).revision
        await database.write(leasing.join, PACE)
        frontier = Frontier(database, rules, BUDGET, PACE)
        while (missing := queued - (await database.read(stats.count_urls))["queued"]) > 0:
            for _ in range(1 + missing // (GROUP * 80)):
                await turn(frontier, web, revision)
        turns = [
            await turn(frontier, web, revision) for _ in range(min(MEASURED_PAGES, queued // 80) // GROUP)
        ]
        known = sum((await database.read(stats.count_urls)).values())
        await database.write(leasing.leave, PACE, None, "")
    pages, claiming, committing = map(sum, zip(*turns, strict=True))
    return known, pages / (claiming + committing), claiming / (GROUP * len(turns))


def seconds_to_answer(*arguments: object) -> float:
    """Until the command's first line for `urls`, and until its end for the others."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "crawler", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.readline() if arguments[0] == "urls" else process.stdout.read()
        seconds = time.perf_counter() - began
        process.terminate()
    if not output:
        raise RuntimeError(f"forage {arguments[0]} printed nothing")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10**4, 10**6, 10**7])
    args = parser.parse_args()
    print(
        "| Queued URLs | Pages per CPU-s | CPU µs per URL claimed | Bytes a URL | Peak MB "
        f"| `resume`, s | `status` | `explain` | First line of `urls` |\n|{'--:|' * 9}"
    )
    web = Web()
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "crawl.db")
        for size in args.sizes:
            known, rate, claim_seconds = asyncio.run(grow(db, web, size))
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            commands = [("resume", db), ("status", db), ("explain", db, origin_of(0)), ("urls", db)]
            times = " | ".join(f"{seconds_to_answer(*command):.2f}" for command in commands)
            print(
                f"| {size:,} | {rate:.0f} | {claim_seconds * 1e6:.0f} | {db.stat().st_size / known:.0f} "
                f"| {peak_mb:.0f} | {times} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
