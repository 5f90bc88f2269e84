import json

import pytest

from tests.crawler.engine.sites import crawl, fact, page, redirect, reply

LIMIT = "Sea otters keep warm by eating {} shellfish a day, which they crack open on their chests."
WEATHER = "<h2>Weather</h2><p>It {} all week along the coast, and the harbour was full of small boats."


def version(limit=100, weather="rained"):
    food, fur = (page(text + WEATHER.format(weather)) for text in (LIMIT.format(limit), fact("fur")))
    return {
        "/": page(f"It {weather}.", "/food", "/fur", "/old"),
        "/food": food,
        "/fur": fur,
        "/old": page(fact("old")),
    }


@pytest.fixture
def watched(db, site):
    site.pages = version()
    crawl(db, site)
    return db


def test_an_edit_is_shown_word_by_word_and_other_edits_are_not(forage, watched, site):
    site.pages = version(10, "snowed")
    status, out, _ = forage("refresh", watched, "--quiet")
    assert (status, out.count(site.url), "snowed" in out) == (0, 1, False)
    assert f"changed  {site.url}/food" in out and "eating [-100-]{+10+} shellfish" in out
    assert "1 change, 3 pages unchanged" in out


def test_json_has_a_line_for_each_change_once_and_the_status_tells_of_it(forage, watched, site):
    site.pages = version(10) | {"/old": reply(404), "/fur": reply(403), "/new": page(fact("new"))}
    site.pages["/"] = page("It rained.", "/new")
    status, out, err = forage("refresh", watched, "--json", "--exit-code", "--quiet")
    assert (status, f"failed   {site.url}/fur" in err) == (3, True)
    assert list(map(json.loads, out.splitlines())) == [
        {"url": site.url + path, "change": change, "added": added, "removed": removed}
        for path, change, added, removed in [
            ("/food", "changed", [LIMIT.format(10)], [LIMIT.format(100)]),
            ("/old", "gone", [], [fact("old")]),
            ("/new", "new", [fact("new")], []),
        ]
    ]
    assert forage("refresh", watched, "--json", "--exit-code")[:2] == (0, "")


def test_a_site_that_redirects_everything_to_a_notice_has_lost_nothing(forage, watched, site):
    site.pages = {"*": lambda asked: redirect(f"/pause?next={asked.path}")(asked)}
    site.pages |= {f"/pause?next={path}": page("Back soon.") for path in version()}
    assert forage("refresh", watched, "--json", "--exit-code")[:2] == (0, "")
    assert '"gone": true' not in forage("export", watched).out


def test_pages_that_were_merged_on_a_working_site_are_gone(forage, watched, site):
    site.pages |= {"/old": redirect("/"), "/fur": redirect("/")}
    assert forage("refresh", watched, "--json").out.count('"change": "gone"') == 2


def test_earlier_versions_are_exported_with_their_dates_and_the_report_shows_the_edit(forage, watched, site):
    for limit in (10, "<b>5 &lt;i&gt;</b>"):
        site.pages = version(limit)
        forage("refresh", watched)
    first, second = map(json.loads, forage("export", watched, "--history").out.splitlines())
    assert (first["text"], second["text"]) == (LIMIT.format(100), LIMIT.format(10))
    assert first["saved_at"] <= first["replaced_at"] == second["saved_at"]
    assert "replaced_at" in forage("export", watched, "--history", "--format", "csv").out
    assert forage("export", watched, "--history", "--format", "md").status == 2
    assert (
        "eating <del>10</del><ins>5 &lt;i&gt;</ins> shellfish"
        in forage("export", watched, "--format", "html").out
    )
