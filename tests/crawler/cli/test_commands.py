import json
import re
from pathlib import Path

import pytest
from aiohttp import web

QUESTION = "How often should a sourdough starter be fed?"
ANSWER = "A sourdough starter should be fed twice a day, and how often matters more than the flour."
QUICK = ("--models", "none", "--delay", "0", "--no-site-index")


def page(title, body):
    return f"<html><head><title>{title}</title></head><body><main>{body}</main></body></html>"


def records(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.fixture
def bakery(site):
    links = '<a href="/starter">Sourdough starter</a> <a href="/hours">Hours</a> <a href="/lost">Lost</a>'
    site.pages["/"] = page("Bakery", f"<p>Welcome to our shop by the river.</p><p>{links}</p>")
    site.pages["/starter"] = page("Starter", f"<p>{ANSWER}</p>")
    site.pages["/hours"] = page("Hours", "<p>We open at seven and close when the shelves are bare.</p>")
    return site


@pytest.fixture
def crawled(forage, bakery):
    return forage("crawl", QUESTION, bakery.url, "--db", "b.db", *QUICK)


def test_a_crawl_ends_with_its_passages_database_and_reason_on_stdout(crawled, bakery, forage):
    assert crawled.status == 0
    assert ANSWER in crawled.out and f"{bakery.url}/starter" in crawled.out and "b.db" in crawled.out
    assert json.loads(forage("status", "b.db", "--json").out)["stop_detail"] in crawled.out
    assert f"/100] {bakery.url}/hours" in crawled.err and "/hours" not in crawled.out
    assert "\x1b" not in crawled.out + crawled.err


def test_the_ending_fits_a_screen_with_the_answer_in_view(forage, site):
    aside = "<p>Note {}: a sourdough starter is fed by many bakers, in {} towns along the river.</p>"
    notes = [aside.format(number, 7 * number) for number in range(30)]
    site.pages["/"] = page("Starter", "".join([*notes[:15], f"<p>{ANSWER}</p>", *notes[15:]]))
    out = forage("crawl", QUESTION, site.url, "--db", "b.db", "--min-score", 0, *QUICK).out
    assert ANSWER in out and len(out.splitlines()) <= 40
    assert "…" in out and "…" not in forage("export", "b.db").out


def test_pages_are_counted_one_by_one_across_resumes_and_a_redirect_is_free(forage, site):
    async def moved(request):
        raise web.HTTPFound("/0")

    links = "".join(f'<p><a href="/{number}">Loaf {number}</a></p>' for number in range(1, 20))
    site.pages = {f"/{number}": page(f"Loaf {number}", f"<p>{ANSWER}</p>{links}") for number in range(20)}
    site.pages["/"] = moved
    _, out, first = forage("crawl", QUESTION, site.url, "--db", "b.db", "--max-pages", 7, *QUICK)
    assert "forage resume b.db --max-pages 14" in out
    second = forage("resume", "b.db", "--max-pages", 14).err
    assert re.findall(r"^\[(.+?)/", first + second, re.M) == ["-", *map(str, range(1, 15))]


def test_a_plain_resume_queues_no_more_pages_to_be_read_again(crawled, forage):
    assert "read again" in forage("resume", "b.db", "--also", "When do you open?", "--max-pages", 6).err
    assert "read again" not in forage("resume", "b.db").err


def test_a_file_is_not_taken_for_a_host_or_a_question(crawled, forage, bakery):
    Path("seeds.txt").write_text(bakery.url)
    status, _, err = forage("resume", "b.db", "seeds.txt", "--exclude", "*")
    assert status == 2 and "--seeds" in err
    status, _, err = forage("crawl", "b.db", bakery.url, *QUICK)
    assert status == 2 and "forage resume b.db" in err


def test_quiet_shows_results_only_and_the_database_is_named_after_the_question(forage, bakery):
    status, out, err = forage("crawl", QUESTION, "--quiet", *QUICK, bakery.url)
    (db,) = Path().glob("*sourdough*.db")
    assert (status, err) == (0, "")
    assert db.name in out


def test_finding_nothing_is_said_and_is_no_failure(forage, bakery):
    status, out, _ = forage("crawl", "Which planet has volcanoes?", bakery.url, *QUICK)
    assert status == 0 and "Not found." in out
    assert "no passages" in forage("export", *Path().glob("*.db")).err


def test_resume_keeps_omitted_options_and_applies_given_ones(forage, bakery):
    first = ("--max-pages", 1, "--exclude", "*/hours", "--same-host", "--weight", "depth=0.5")
    forage("crawl", QUESTION, bakery.url, "--db", "b.db", *QUICK, *first)
    assert bakery.fetched == ["/"]
    assert ANSWER in forage("resume", "b.db", "--max-pages", 9).out
    assert sorted(bakery.fetched) == ["/", "/lost", "/starter"]
    options = json.loads(forage("status", "b.db", "--json").out)["options"]
    assert (options["same_host"], options["site_index"], options["weights"]) == (True, False, {"depth": 0.5})


def test_seed_and_blocklist_files_reach_the_crawl(forage, bakery):
    Path("seeds.csv").write_text(f"name,url\r\nBakery,{bakery.url}\r\n", encoding="utf-16")
    Path("ban.txt").write_text(f"# dull\n127.0.0.1:{bakery.port}/hours\n*/lost\n")
    forage("crawl", QUESTION, "--seeds", "seeds.csv", "--blocklist", "ban.txt", *QUICK)
    assert bakery.fetched == ["/", "/starter"]


def test_status_tells_spending_and_why_urls_were_not_read(crawled, forage):
    out = forage("status", "b.db").out
    assert re.search(r"Pages +4 of 100", out) and re.search(r"1 +failed +HTTP 404", out)


def test_urls_are_listed_in_each_format(crawled, forage, bakery):
    assert f"{bakery.url}/lost (HTTP 404" in forage("urls", "b.db").out
    assert len(forage("urls", "b.db", "--limit", 2).out.splitlines()) == 3
    (failed,) = records(forage("urls", "b.db", "--state", "failed", "--format", "jsonl").out)
    assert failed["url"] == f"{bakery.url}/lost"
    assert forage("urls", "b.db", "--format", "url-list").out.startswith("<url-list>")


def test_explain_shows_parts_that_add_up_and_the_trail(crawled, forage, bakery):
    out = forage("explain", "b.db", f"{bakery.url}/starter").out
    adds = re.findall(r"^[a-z_]+ +\S+ +\S+ +(\S+)$", out, re.M)
    assert sum(map(float, adds)) == pytest.approx(float(re.search(r"Score +(\S+)", out)[1]), abs=0.01)
    assert out.endswith(f"Reached by\n  {bakery.url}/\n  {bakery.url}/starter\n")


def test_export_takes_its_format_from_the_option_or_the_file_name(crawled, forage):
    assert ANSWER in records(forage("export", "b.db").out)[0]["text"]
    assert len(forage("export", "b.db", "--format", "md", "--max-chars", 900).out) in range(100, 901)
    assert forage("export", "b.db", "-o", "report.HTML") == (0, "", "")
    assert Path("report.HTML").read_text(encoding="utf-8").lower().startswith("<!doctype html")


def test_copy_gives_the_same_export(crawled, forage):
    assert "c.db" in forage("copy", "b.db", "c.db").out
    assert forage("export", "c.db") == forage("export", "b.db")


def test_refresh_lists_what_changed(crawled, forage, bakery):
    bakery.pages["/starter"] = page("Starter", f"<p>{ANSWER.replace('twice', 'once')}</p>")
    status, out, _ = forage("refresh", "b.db")
    assert status == 0 and f"changed  {bakery.url}/starter" in out


def test_pick_reads_a_file_or_a_url(forage, bakery):
    Path("notes.txt").write_text(ANSWER)
    assert ANSWER in forage("pick", QUESTION, "notes.txt", "--models", "none").out
    (passage,) = records(forage("pick", QUESTION, f"{bakery.url}/starter", "--models", "none", "--json").out)
    assert passage["url"] == f"{bakery.url}/starter"


def test_the_demo_finds_its_answer_twice_in_one_folder(forage):
    for db in ("forage-demo.db", "forage-demo-2.db"):
        status, out, _ = forage("demo", "--models", "none")
        assert status == 0 and db in out
        assert "calcium" in records(forage("export", db).out)[0]["text"]
    assert forage("demo", "--db", "forage-demo.db").status == 2


def test_the_demo_says_when_its_port_is_taken(forage, site):
    status, _, err = forage("demo", "--serve", "--port", site.port)
    assert status == 2 and "another --port" in err


def test_the_demo_site_is_not_sought_through_a_proxy(forage, site, monkeypatch):
    monkeypatch.setenv("http_proxy", site.url)
    assert "calcium" in forage("demo", "--models", "none").out
    assert not site.log


def test_what_a_page_writes_stays_text(forage, site):
    hostile = "[bold red]x[/] :smile: \x1b[31m\x1b]0;title\x07"
    site.pages["/"] = page(hostile, f"<p>{ANSWER} {hostile}</p>")
    _, out, err = forage("crawl", QUESTION, site.url, "--db", "h.db", *QUICK)
    assert out.count("[bold red]x[/] :smile:") >= 2
    assert not re.search("[\x1b\x07]", out + err + forage("explain", "h.db", site.url).out)


def test_passwords_and_headers_are_sent_and_never_shown(forage, site):
    site.pages["/"] = page("Starter", f"<p>{ANSWER}</p>")
    seed = site.url.replace("//", "//me:hunter2@")
    _, out, err = forage("crawl", QUESTION, seed, "--header", "127.0.0.1=Cookie:id=hunter2", *QUICK)
    assert site.log[-1].headers["Cookie"] == "id=hunter2" and "Authorization" in site.log[-1].headers
    assert "hunter2" not in out + err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["crawls"], "No such command"),
        (["crawl"], "Missing argument"),
        (["crawl", "", "SEED"], "question"),
        (["crawl", "why", "rye", "SEED"], "in quotes"),
        (["crawl", "SEED"], "not a question"),
        (["export", "a.db", "-o", "a.xlsx"], ".csv"),
        (["demo", "--serve", "--db", "a.db"], "--serve"),
        (["mcp", "--delay", "-1"], "--delay"),
        (["crawl", "q", "SEED", "--max-page", "3"], "--max-pages"),
        (["crawl", "q", "SEED", "--max-pages", "many"], "--max-pages"),
        (["crawl", "q", "SEED", "--max-pages", "-1"], "pages"),
        (["crawl", "q", "SEED", "--weight", "depth"], "NAME=X"),
        (["crawl", "q", "SEED", "--since", "someday"], "someday"),
        (["crawl", "q", "SEED", "--header", "hunter2"], "HOST=NAME:VALUE"),
        (["crawl", "q", "SEED", "--seeds", "absent.txt"], "absent.txt"),
        (["crawl", "q", "ftp://me:hunter2@127.0.0.1/"], "http"),
        (["status", "a.db", "postgresql://me:hunter2@127.0.0.1/x"], "extra argument"),
        (["status", "absent.db"], "absent.db"),
        (["resume", "absent.db"], "absent.db"),
        (["worker", "absent.db"], "PostgreSQL"),
        (["pick", "q", "./absent.pdf", "--models", "none"], "absent.pdf"),
    ],
)
def test_a_wrong_call_gets_one_message_and_status_2_and_changes_nothing(forage, site, arguments, message):
    status, out, err = forage(*(site.url if word == "SEED" else word for word in arguments))
    assert (status, out, err.count("Error:")) == (2, "", 1)
    assert message in err and "hunter2" not in err and "Saving" not in err
    assert not site.log and not list(Path().iterdir())


def test_another_question_is_refused_with_the_database_untouched(crawled, forage, bakery):
    before = Path("b.db").read_bytes()
    assert forage("crawl", "What is rye?", bakery.url, "--db", "b.db", *QUICK).status == 2
    assert Path("b.db").read_bytes() == before


def test_no_readable_seed_gives_status_1(forage, site):
    async def refuse(request):
        return web.Response(status=403)

    site.pages["/"] = refuse
    status, out, err = forage("crawl", QUESTION, site.url, *QUICK)
    assert (status, out) == (1, "") and "403" in err.partition("Error:")[2]
