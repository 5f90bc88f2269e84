"""Which page a repeated passage is cited from, against the slow and obvious way to choose it."""

import random
import sqlite3
from contextlib import closing

import pytest

import crawler
from storage.corpus import citing

QUESTION = "How long does a kiln take to fire stoneware?"


@pytest.mark.parametrize("seed", range(3))
def test_each_cluster_comes_once_from_its_best_page_that_is_not_gone(site, db, tmp_path, monkeypatch, seed):
    site.pages["*"] = "<title>Kilns</title><p>A kiln will take twelve long hours to fire stoneware.</p>"
    file, rng = tmp_path / "made.db", random.Random(seed)
    crawler.crawl(QUESTION, [f"{site.url}/{at}" for at in range(40)], db=file, models="none", delay=0)
    with closing(sqlite3.connect(file)) as made, made:
        rows = [
            (rng.random() < 0.5, -rng.choice([0.25, 0.5, 0.75]), passage, rng.randrange(14), page)
            for passage, page in made.execute("SELECT id, url_id FROM passages")
        ]
        for gone, negated, passage, cluster, page in rows:
            made.execute(
                "UPDATE passages SET score = ?, cluster = ? WHERE id = ?", (-negated, cluster, passage)
            )
            made.execute("UPDATE pages SET gone = ? WHERE url_id = ?", (gone, page))
    crawler.copy(file, db)
    leaders = {row[3]: row[1:3] for row in sorted(rows, reverse=True)}

    monkeypatch.setattr(citing, "BATCH", 3)
    with crawler.open_crawl(db) as stored:
        assert len(rows) == 40
        assert [(-each.score, each.id) for each in stored.passages(min_score=0)] == sorted(leaders.values())
        assert sum(visit.passages for visit in stored.visits()) == len(leaders)
