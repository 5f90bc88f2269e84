"""Visits that end together share a commit, and a slow one holds up no other."""

import pytest

from crawler.engine import worker
from storage.frontier.queue import Frontier
from tests.crawler.engine.sites import crawl, page, reply
from tests.loopback import Site


@pytest.mark.parametrize(("quick_seconds", "largest_group"), [(60, 2), (0, 1)])
def test_only_a_quick_visit_waits_for_another(file, monkeypatch, quick_seconds, largest_group):
    sizes, commit = [], Frontier.commit

    async def counted(frontier, finished, sent):
        sizes.append(len(finished))
        return await commit(frontier, finished, sent)

    monkeypatch.setattr(Frontier, "commit", counted)
    monkeypatch.setattr(worker, "_QUICK_SECONDS", quick_seconds)
    monkeypatch.setattr(worker, "_GATHERING_SECONDS", 60)
    pages = {
        "/": page("Welcome.", "/a", "/b"),
        "/a": page("Tides."),
        "/b": reply(body=page("Boats."), wait=2),
    }
    with Site(pages) as site:
        crawl(file, site, max_pages=1000, site_index=False)
    assert max(sizes) == largest_group
