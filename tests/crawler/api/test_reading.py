"""Single documents, stored crawls, and the examples in the manual."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import trio

import crawler
from tests.crawler.engine.sites import QUESTION, crawl, fact, hub, page, redirect, reply


def test_pick_gives_exact_slices():
    text = f"# Hours\n\nWe open at nine.\n\n# Otters\n\n{fact('a')}"
    [passage] = crawler.pick(QUESTION, text, models="none")
    assert text[passage.start : passage.end] == passage.text
    assert fact("a") in passage.text
    assert crawler.pick(QUESTION, "", models="none") == []


def test_pick_from_reads_a_file(tmp_path):
    (path := tmp_path / "notes.html").write_text(page(fact("a")))
    [passage] = crawler.pick_from(QUESTION, path, models="none")
    assert (passage.text, passage.url, passage.title) == (fact("a"), path.as_uri(), "Notes")


def test_pick_from_cites_the_final_url(site):
    site.pages = hub(1) | {"/": redirect("/p0")}
    [passage] = trio.run(lambda: crawler.apick_from(QUESTION, site.url, models="none"))
    assert passage.url == site.url + "/p0"


@pytest.mark.parametrize(
    "path, options, said",
    [("/missing", {}, "404"), ("/hop", {}, "robots.txt"), ("/", {"allow_private": False}, "private address")],
)
def test_pick_from_says_why_it_cannot_read(site, path, options, said):
    site.pages = hub(1) | {"/hop": redirect("/p0"), "/robots.txt": reply(body="User-agent: *\nDisallow: /p0")}
    with pytest.raises(crawler.PageError, match=said):
        crawler.pick_from(QUESTION, site.url + path, models="none", **options)
    assert "/p0" not in site.fetched


def test_a_stored_crawl_tells_what_happened(db, site):
    site.pages = hub(5) | {"/p0": reply(404)}
    crawl(db, site, max_pages=4)
    with crawler.open_crawl(db) as stored:
        assert stored.status().urls == {"queued": 2, "fetching": 0, "read": 3, "failed": 1, "skipped": 0}
        assert list(stored.passages(QUESTION, limit=1)) == list(stored.passages())[:1]
        assert {it.url for it in stored.shortlist()} == {it.url for it in stored.urls("queued")}
        assert stored.reasons() == [("failed", "HTTP 404 Not Found", 1)]
        assert sum(visit.passages for visit in stored.visits()) == 2
        explained = stored.explain(site.url + "/p4")
    assert [step.url for step in explained.trail] == [site.url + "/", site.url + "/p4"]
    total = sum(part.value * part.weight for part in explained.parts)
    assert total == pytest.approx(explained.record.score, abs=0.005)


def test_a_long_list_of_passages_comes_whole_and_in_order(db, site, monkeypatch):
    monkeypatch.setattr("storage.corpus.citing.BATCH", 3)
    site.pages = hub(10)
    order = [(-it.score, it.id) for it in crawl(db, site).passages]
    assert (len(set(order)), order) == (10, sorted(order))


def test_wrong_questions_to_a_stored_crawl_are_usage_errors(tmp_path, site):
    site.pages = hub(1)
    crawl(tmp_path / "x.db", site)
    with crawler.open_crawl(tmp_path / "x.db") as stored:
        for wrong in (stored.passages("Why?"), stored.passages(limit=-1), stored.urls("done")):
            with pytest.raises(crawler.UsageError):
                list(wrong)
    with pytest.raises(crawler.UsageError, match="closed"):
        stored.status()


def test_the_examples_in_the_manual_run(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/how-to/python.md").read_text()
    script = "\n".join(re.findall(r"^```python\n(.*?)^```", manual, re.M | re.S))
    run = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path, timeout=120
    )
    assert (run.returncode, run.stderr) == (0, "")
    assert "tomato-troubles" in run.stdout
