"""A crawl changes nothing on a site, leaks no token, and sends every request through the gate."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import crawler
from policies.urls import actions
from tests.crawler.engine.sites import (
    FLAGS,
    QUESTION,
    QUICK,
    Notices,
    command,
    crawl,
    fact,
    hub,
    in_turn,
    page,
    records,
    redirect,
    reply,
    sources,
)

SECRET = "hunter2-s3cret"
ACTING = ["/logout", "/?add-to-cart=7", "/run?token=a1b2c3", "/w?action=rollback&id=7"]


def cookie(site):
    return {"headers": {site.url: {"Cookie": "id=1"}}}


def test_links_that_act_are_skipped_with_a_reason(db, site, route):
    site.pages = hub(1, *ACTING, "/help/how-to-log-out") | {"*": page(fact("other"))}
    site.pages["/"] += '<a href="/bye">Se déconnecter</a>'
    assert sources(crawl(db, site, site_index=False, **route)) == ["/help/how-to-log-out", "/p0"]
    assert set(site.fetched) == {"/", "/p0", "/help/how-to-log-out"}
    skipped = [it.reason for it in records(db, site).values() if it.state == "skipped"]
    assert len(skipped) == 5
    assert all(reason.startswith("a link that acts: its ") for reason in skipped)


def test_a_url_that_one_page_submits_to_is_read_once_another_links_to_it(file, site):
    form = '<a href="/posts/1" data-method="delete">x</a> <a href="/posts/2" data-method="delete">x</a>'
    site.pages = {"/": page("Welcome.", "/list") + form, "/list": page("Posts.", "/posts/1"), "*": page()}
    crawl(file, site, site_index=False)
    assert site.fetched == ["/", "/list", "/posts/1"]


def test_a_redirect_does_not_lead_to_an_action_but_the_user_may_name_one(file, site):
    site.pages = hub(1, "/out") | {"/out": redirect("/logout"), "/go": redirect("/signout"), "*": page()}
    crawl(file, site, site.url + "/go", site_index=False)
    assert set(site.fetched) == {"/", "/p0", "/out", "/go"}
    crawler.resume(file, [site.url + "/logout", site.url + "/signout"])
    assert set(site.fetched[4:]) == {"/logout", "/signout"}


def test_links_that_were_queued_under_laxer_rules_are_not_requested(file, site, monkeypatch):
    site.pages = hub(1, "/logout", "/server/restart") | {"*": page()}
    with monkeypatch.context() as earlier:
        earlier.setattr(actions, "evidence", lambda link, signed_in: None)
        crawl(file, site, max_pages=1, site_index=False)
    assert crawler.resume(file, max_pages=9, **cookie(site)).status.pages == 2
    assert site.fetched == ["/", "/p0"]


@pytest.mark.parametrize(
    "logged_out",
    [redirect("/login?next=/"), reply(401), reply(body=page("Hello.") + "<a href=/in>Log in</a>")],
)
def test_a_lost_login_is_reported_once(file, site, logged_out):
    logged_in = reply(body=page("Welcome.", "/logout", *(f"/p{number}" for number in range(5))))
    site.pages = {"*": in_turn(logged_in, logged_in, logged_out)}
    crawl(file, site, on_event=(notices := Notices()), site_index=False, exclude="*/in", **cookie(site))
    assert sum(f"The login to {site.url} was lost" in text for text in notices) == 1
    assert "the login was lost" in {it.reason for it in records(file).values()}


def test_one_page_that_is_closed_to_the_user_is_no_lost_login(file, site):
    site.pages = hub(3, "/admin") | {"/admin": redirect("/login")}
    crawl(file, site, on_event=(notices := Notices()), **cookie(site))
    assert not notices.mention("login")


@pytest.fixture
def shared_by_link(site):
    """The seed of a site that opens only with the token in each URL."""
    query = f"?token={SECRET}"
    site.pages = {
        f"/{query}": page("Welcome.", *(f"/{name}{query}" for name in ("p0", "p1", "gone", "old"))),
        f"/p0{query}": page(f"{fact('p0')} You came with {SECRET}."),
        f"/p1{query}": page(fact("p1")),
        f"/old{query}": redirect(f"/p1{query}"),
    }
    return f"{site.url}/{query}"


def test_a_token_in_a_url_works_and_is_never_shown(file, site, shared_by_link):
    runs = [
        command("crawl", f"{QUESTION} {shared_by_link}", "--db", file, "--max-pages", 2, *FLAGS),
        command("resume", file, "--max-pages", 20),
        command("refresh", file),
        command("status", file, "--json"),
        command("urls", file, "--format", "jsonl"),
        command("explain", file, f"{site.url}/p1?token=REDACTED"),
        *(command("export", file, "--format", name) for name in ("jsonl", "csv", "md", "html")),
        command("pick", QUESTION, f"{site.url}/gone?token={SECRET}", "--models", "none"),
    ]
    assert [run.returncode for run in runs] == [0] * 10 + [1], [run.stderr for run in runs]
    assert "p0?token=REDACTED" in runs[6].stdout
    assert "p1?token=REDACTED" in runs[6].stdout
    assert SECRET not in "".join(run.stdout + run.stderr for run in runs)


def test_a_token_reaches_no_listener_scorer_or_reader(db, shared_by_link, reader):
    seen = []

    def scorer(question, texts):
        seen.extend([question, *texts])
        return [0.9] * len(texts)

    result = crawl(db, shared_by_link, reader_url=reader.url, scorer=scorer, on_event=seen.append)
    assert {"/p0?token=REDACTED", "/p1?token=REDACTED"} <= set(sources(result))
    assert "hunter2" not in repr([seen, result, result.passages, reader.calls])


def test_a_masked_url_that_is_given_back_means_the_real_one(db, site, shared_by_link):
    crawl(db, shared_by_link, max_pages=1)
    crawler.resume(db, [f"{site.url}/p1?token=REDACTED"], max_pages=2)
    assert site.fetched[-1] == f"/p1?token={SECRET}"


@pytest.mark.parametrize("option", ["blocklist", "exclude"])
def test_pick_from_obeys_the_scope_at_every_hop(site, other, option):
    site.pages, other.pages = {"/": redirect(other.url + "/")}, {"/": page(fact("a"))}
    for url in (site.url, other.url):
        with pytest.raises(crawler.PageError, match=option):
            crawler.pick_from(QUESTION, url, **QUICK | {option: [other.url]})
    assert not other.log


def test_pick_from_obeys_the_token_cap(site, reader):
    site.pages = {"/": page(fact("a"))}
    with pytest.raises(crawler.RunError, match="of 10 tokens are left"):
        crawler.pick_from(QUESTION, site.url, reader_url=reader.url, max_tokens=10, **QUICK)
    assert not reader.calls


def test_a_redirect_of_robots_txt_does_not_reach_a_blocked_host(file, site, other):
    site.pages = hub(1) | {"/robots.txt": redirect(other.url + "/robots.txt")}
    assert sources(crawl(file, site, blocklist=[other.url])) == ["/p0"]
    assert not other.log


@pytest.mark.parametrize("from_before_starts_were_noted", [False, True])
def test_other_seeds_are_another_crawl(site, other, tmp_path, monkeypatch, from_before_starts_were_noted):
    monkeypatch.chdir(tmp_path)
    site.pages, other.pages = hub(1), hub(2)
    first = crawl(None, site)
    assert first.db == crawler.default_db(QUESTION, [site.url])
    crawler.resume(first.db, [site.url + "/added"])
    if from_before_starts_were_noted:
        with closing(sqlite3.connect(first.db)) as connection, connection:
            connection.execute("UPDATE crawl SET settings = json_remove(settings, '$.start')")
    second = crawl(None, other)
    assert {passage.url for passage in second.passages} == {other.url + "/p0", other.url + "/p1"}
    requests = len(site.log) + len(other.log)
    assert [crawl(None, site).db, crawl(None, other).db] == [first.db, second.db]
    assert len(site.log) + len(other.log) == requests
    assert len(list(Path().glob("*.db"))) == 2


def test_weights_of_none_are_the_default_weights(file, site):
    site.pages = hub(3)
    crawl(file, site, weights=None, max_pages=1)
    assert crawler.resume(file, max_pages=2).status.pages == 2
    assert crawler.resume(file, weights={"freshness": 0.5}).status.options["weights"] == {"freshness": 0.5}
    assert not crawler.resume(file, weights=None).status.options["weights"]
    assert len(crawler.resume(file, max_pages=9).passages) == 3


@pytest.mark.parametrize("suffix", ["", ".lock", "-wal", "-shm", "-journal"])
def test_an_export_spares_every_file_of_any_database(file, site, tmp_path, suffix):
    site.pages = hub(1)
    crawl(file, site)
    crawler.copy(file, tmp_path / "other.db")
    with crawler.open_crawl(file) as stored:
        for database in (file, tmp_path / "other.db"):
            with pytest.raises(crawler.UsageError, match="database"):
                crawler.export(stored, "jsonl", f"{database}{suffix}")
