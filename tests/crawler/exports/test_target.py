import asyncio
import errno
import os
import subprocess
import sys

import pytest
from aiohttp import web

import crawler
from crawler.exports.target import replacing
from tests.crawler.exports.samples import QUESTION, WALNUT
from tests.needs import ROOT


@pytest.mark.parametrize(("format", "header_lines"), [("jsonl", 0), ("csv", 1)])
def test_exporting_during_and_after_a_crawl_gives_each_record_once(site, tmp_path, format, header_lines):
    db, target, counts = tmp_path / "x.db", tmp_path / "out", []

    def export():
        with crawler.open_crawl(db) as crawl:
            crawler.export(crawl, format, target)
        counts.append(len(target.read_text().splitlines()) - header_lines)

    async def second(request):
        await asyncio.to_thread(export)
        text = "<p>Cold stratification is what every walnut will need; how long depends on the seedlings."
        return web.Response(text=text, content_type="text/html")

    site.pages = {"/": f'<p>{WALNUT}</p><nav><a href="/second">More</a></nav>', "/second": second}
    crawler.crawl(QUESTION, [site.url], db=db, models="none", delay=0)
    export()
    assert counts == [1, 2]


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), crawler.RunError)],
)
def test_an_unfinished_export_leaves_the_old_one_and_no_litter(tmp_path, fault, raised):
    target = tmp_path / "out.csv"
    target.write_text("old")
    with pytest.raises(raised), replacing(target, "x.db") as out:
        out.write("half")
        raise fault
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_link_stays_a_link_and_a_private_file_stays_private(stored, tmp_path):
    real, link = tmp_path / "real.md", tmp_path / "link.md"
    real.touch(0o600)
    link.symlink_to(real)
    crawler.export(stored, "md", link)
    assert link.is_symlink()
    assert WALNUT in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o600


def test_no_database_is_ever_the_target(stored, crawled, tmp_path):
    (tmp_path / "soft").symlink_to(crawled)
    (tmp_path / "hard").hardlink_to(crawled)
    crawler.copy(crawled, tmp_path / "other.db")
    for target in (crawled, f"{crawled}-wal", *(tmp_path / name for name in ("soft", "hard", "other.db"))):
        with pytest.raises(crawler.UsageError, match="database"):
            crawler.export(stored, "jsonl", target)
    assert stored.status().passages == 3


@pytest.mark.parametrize("name", ["missing/out.csv", "."])
def test_a_target_that_cannot_be_a_file_is_named(stored, tmp_path, name):
    with pytest.raises(crawler.UsageError, match=f"cannot write {tmp_path}"):
        crawler.export(stored, "csv", tmp_path / name)


def test_a_named_pipe_is_written_to_and_not_replaced(stored, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        crawler.export(stored, "md", pipe)
        assert WALNUT in reader.read()
    assert pipe.is_fifo()


def test_dev_stdout_appends_when_the_shell_does(crawled, tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    command = [sys.executable, "run.py", "export", crawled, "--format", "md", "-o", "/dev/stdout"]
    with log.open("a") as out:
        subprocess.run(command, stdout=out, cwd=ROOT, check=True)
    assert log.read_text().startswith(f"earlier\n# {QUESTION}")
