"""Record a crawl that Forage 0.1.0 left half finished, and what 0.1.0 itself says of it.

    python -m tests.postgres python -m tests.storage.format_0001.record CHECKOUT_OF_0.1.0

It writes a dump of each kind of database, and the commands' output, beside this file.
"""

import json
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests import postgres
from tests.crawler.engine.sites import COMMAND, FLAGS, QUESTION, reply, until
from tests.loopback import Site
from tests.storage.format_0001.site import ALSO, LATE, ORIGIN, pages

HERE = Path(__file__).parent
OPTIONS = ["--also", ALSO, "--exclude", "*/excluded", "--weight", "blocklist=0.7", "--concurrency", "1"]
READING = {
    "status": ["--json"],
    "export": ["--format", "jsonl"],
    "urls": [],
    "explain": [ORIGIN + LATE[-1]],
}


def record(checkout, db, dump, name):
    with Site(pages() | {path: reply(wait=60) for path in LATE}) as site:
        call = [
            *COMMAND,
            "crawl",
            QUESTION,
            site.url,
            "--db",
            db,
            *FLAGS,
            *OPTIONS,
            "--host-concurrency",
            "1",
        ]
        with subprocess.Popen(call, cwd=checkout) as process:
            until(lambda: set(LATE) & set(site.fetched))
            process.kill()
    said = {}
    for command, options in READING.items():
        call = [*COMMAND, command, db, *(each.replace(ORIGIN, site.url) for each in options)]
        said[command] = subprocess.check_output(call, cwd=checkout, text=True).replace(db, "DB")
    (HERE / f"{name}.json").write_text(json.dumps(said, indent=1).replace(site.url, ORIGIN) + "\n")
    (HERE / f"{name}.sql").write_text("\n".join(dump(db)).replace(site.url, ORIGIN) + "\n")


def dump_sqlite(db):
    with closing(sqlite3.connect(db)) as connection:
        return list(connection.iterdump())


def dump_postgresql(db):
    text = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", db], text=True)
    return [re.sub(r"^(?:--|\\|SET ).*\n+", "", text, flags=re.MULTILINE)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, postgres.new_database() as url:
        record(sys.argv[1], f"{folder}/crawl.db", dump_sqlite, "sqlite")
        record(sys.argv[1], url, dump_postgresql, "postgresql")
