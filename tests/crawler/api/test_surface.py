import inspect
import subprocess
import sys

import pytest

import crawler

FUNCTIONS = """aanswer aask answer ask
    acrawl apick_from aresume copy crawl default_db export open_crawl pick pick_from read_html
    refresh resume stream work"""
TYPES = """Answer EarlierPassage ResearchPlan SearchResult
    Change CitedPassage Dated Download Event Explanation Fault Fetcher Link Listener Notice
    Obstacle Options Page Passage Progress Request Response Result RunLimits Scorer State Status
    StopReason StoredCrawl Stream UrlRecord Verdict"""
PARENTS = {
    "UsageError": "ForageError",
    "PageError": "ForageError",
    "RunError": "ForageError",
    "StorageError": "RunError",
    "ServiceError": "RunError",
    "ModelError": "RunError",
    "BudgetError": "RunError",
    "OutageError": "ServiceError",
}
QUIET_CRAWL = """
import sys, threading, crawler
assert not {"aiohttp", "sqlalchemy"} & set(sys.modules)
for name in crawler.__all__:
    getattr(crawler, name)
from crawler import demo
with demo.served() as url:
    assert crawler.crawl(demo.QUESTION, [url], models="none", delay=0).passages
assert not {"ctranslate2", "tokenizers", "huggingface_hub", "trio"} & set(sys.modules)
"""


def test_the_public_names_are_these():
    assert sorted(crawler.__all__) == sorted([*FUNCTIONS.split(), *TYPES.split(), *PARENTS, "ForageError"])
    assert all(inspect.isfunction(getattr(crawler, name)) for name in FUNCTIONS.split())
    assert sorted(dir(crawler)) == sorted(crawler.__all__)


def test_errors_form_one_tree():
    assert {name: getattr(crawler, name).__bases__[0].__name__ for name in PARENTS} == PARENTS


def test_the_library_loads_no_model_prints_nothing_and_lets_python_end(tmp_path):
    run = subprocess.run(
        [sys.executable, "-W", "error::ResourceWarning", "-c", QUIET_CRAWL],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        timeout=60,
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
    assert [path.suffix for path in tmp_path.iterdir()] == [".db"]


@pytest.mark.parametrize(
    "question, options, said",
    [
        (" ", {}, "the question is empty"),
        ("Why?", {"max_page": 5}, "did you mean 'max_pages'"),
        ("Why?", {"delay": "slow"}, "--delay must be a number"),
        ("Why?", {"reader": "browser"}, "one of auto, jina, direct"),
        ("Why?", {"scorer": 1}, "take a function"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(site, tmp_path, question, options, said):
    with pytest.raises(crawler.UsageError, match=said):
        crawler.crawl(question, [site.url], db=tmp_path / "x.db", **options)
