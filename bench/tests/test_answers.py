"""The end-to-end benchmark's arithmetic, on crawls small enough to score by eye."""

import subprocess

import pytest

from bench.answers import Crawl, Setup, tables
from bench.answers.running import PRODUCT
from bench.answers.scoring import is_action_or_old_version
from bench.labels import Question, records
from bench.webs import Place, Request

GOLD = Place("git", "/howto/index.html")
ANSWER = "Use --depth 1"


def crawl(paths, exported=(), saved=(), answers=(ANSWER,)):
    """Return a crawl of one site that asked for a path each second. A path with "gone" in it gives 404."""
    question = Question("q", "How do I clone one commit?", "git", (), (GOLD,), answers)
    requests = [Request(Place("git", it), 404 if "gone" in it else 200, n) for n, it in enumerate(paths, 1)]
    return Crawl(question, requests, exported, saved)


def passage(text, path="/howto/", **more):
    return {"url": Place("git", path).url(), "text": text, **more}


def test_every_request_counts_and_a_folder_is_its_index_page():
    done = crawl(["/", "/gone", "/howto/", "/last"], [passage("You can use `--depth=1`.")])
    assert (done.fetched_at, done.saved_at, done.rank) == (3, 3, 1)


def test_a_file_with_a_question_mark_in_its_name_is_not_the_home_page():
    done = crawl(["/", "/?q=a", "/index.html?p=7.html"], [passage(ANSWER, "/index.html?p=7.html")])
    assert done.saved_at == 3


def test_a_labelled_path_matches_the_url_that_is_requested(tmp_path):
    (tmp_path / "labels").write_text('{"gold": [{"site": "git", "path": "/caf%C3%A9/"}]}')
    assert records(tmp_path / "labels") == [{"gold": (Place.at("http://127.0.5.1:1/caf%C3%A9/"),)}]


def test_fetching_the_page_is_not_saving_the_answer():
    done = crawl(["/howto/"], [passage("Use --depth 2")])
    assert (done.fetched_at, done.saved_at, done.in_top) == (1, None, False)


def test_an_answer_that_the_export_leaves_out_is_saved_but_not_in_the_top():
    done = crawl(["/", "/howto/"], [passage("Other")], saved=[passage(ANSWER, time=9)])
    assert (done.saved_at, done.rank, done.in_top) == (2, None, False)


def test_a_passage_from_a_page_that_was_never_fetched_costs_the_requests_before_it():
    assert crawl(["/", "/feed", "/last"], saved=[passage(ANSWER, time=2.5)]).saved_at == 2


def test_a_hash_route_is_not_credited_to_the_page_that_holds_its_script():
    rendered = {"url": Place("git", "/").url() + "#/howto", "text": ANSWER, "time": 3.5}
    assert crawl(["/", "/app.js", "/howto.md"], saved=[rendered]).saved_at == 3


@pytest.mark.parametrize(
    ("ahead", "parts", "in_top"), [(2, 1, True), (3, 1, False), (5, 2, True), (6, 2, False)]
)
def test_the_top_is_three_passages_for_each_part(ahead, parts, in_top):
    exported = [passage("Shallow")] * ahead + [passage(ANSWER)]
    assert crawl(["/howto/"], exported, answers=(ANSWER, "shallow")[:parts]).in_top is in_top


def test_a_row_shows_shares_of_all_its_questions():
    late = crawl([*["/"] * 10, "/howto/"], [passage(ANSWER)])
    row = tables.summary({"Both": [late, crawl(["/"])]}).splitlines()[-1]
    assert row == "| Both | 2 | 0% / 50% / 50% | 0% / 50% / 50% | 50% | 50% | 6 | 6 |"


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/w/index.php?title=A&action=history", True),
        ("/w/index.php?title=A&oldid=7", True),
        ("/2020/a/?replytocom=3", True),
        ("/notes/tree/a.md?id=" + "0f" * 20, True),
        ("/w/api.php?action=query&list=search", False),
        ("/wiki/Class_action", False),
        ("/doku.php?do=search&q=a", False),
        ("/notes/tree/a.md", False),
    ],
)
def test_actions_and_old_versions_are_told_from_pages_and_searches(path, expected):
    assert is_action_or_old_version(Place("wiki", path)) is expected


def test_each_change_to_the_product_gives_another_cache_key(tmp_path):
    def git(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=a", "-c", "user.email=a@b", *arguments], cwd=tmp_path, check=True
        )

    git("init", "--quiet")
    (tmp_path / PRODUCT[0]).mkdir()
    versions = []
    for name, text, commit in [("a", "1", True), ("a", "2", False), ("b", "1", False), ("b", "2", True)]:
        (tmp_path / PRODUCT[0] / name).write_text(text)
        if commit:
            git("add", "--all")
            git("commit", "--quiet", "--message", text)
        versions.append(Setup(checkout=tmp_path).version())
    (tmp_path / "README.md").write_text("The docs change no result.")
    assert len(set(versions)) == 4
    assert Setup(checkout=tmp_path).version() == versions[-1]
