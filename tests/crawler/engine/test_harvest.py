"""A harvest keeps all the text on its topic, once, and stops when there is no more."""

import pytest

import crawler
from tests.crawler.engine.sites import fact, sources

TOPIC = "Sea otters"


def paragraphs(name, claim, count):
    return [fact(f"{name}{number}", claim) for number in range(count)]


def article(title, *sections, language="en"):
    body = "".join(
        f"<h2>{heading}</h2>" + "".join(f"<p>{it}</p>" for it in texts) for heading, texts in sections
    )
    return f'<html lang="{language}"><title>{title}</title><main><h1>{title}</h1>{body}</main>'


DIET = paragraphs("diet", "Sea otters eat", 6)
ASIDE = paragraphs("aside", "Urchins graze", 4)  # on the topic's page, though it never names it
SECTION = paragraphs("kelp", "Sea otters guard the kelp", 3)
GERMAN = (
    "Die Sea otters sind auf Deutsch die Seeotter, und sie leben an der Küste, wo sie nach Muscheln tauchen."
)
ENGLISH_EDITION = '<nav><a href="/sea-otters" hreflang="en">English</a></nav>'
OTHER = paragraphs("gull", "Gulls nest", 30)


@pytest.fixture
def coast(site):
    otters = article("Sea otters", ("Diet", DIET), ("Prey", ASIDE))
    teasers = "".join(
        f'<h2><a href="/sea-otters?{n}">Sea otters {n}</a></h2><p>{DIET[n]} More.</p>' for n in (0, 1)
    )
    site.pages = {
        "/sea-otters": otters,
        "/copy/sea-otters": otters,
        "/sea-otters-again": article("Sea otters", ("Again", [" ".join(DIET[1:] + ASIDE + DIET[:1])])),
        "/de/sea-otters": article("Seeotter", ("Sea otters", [GERMAN]), language="de") + ENGLISH_EDITION,
        "/sea-otters?oldid=7": article("Sea otters", ("Diet", paragraphs("wrong", "Sea otters eat", 6))),
        "/tag/sea-otters": f"<title>Sea otters</title><main>{teasers}</main>",
        "/coast": article("The coast", ("Gulls", OTHER), ("Sea otters", SECTION), ("Terns", OTHER[:3])),
    }
    links = "".join(f'<li><a href="{path}">Sea otters</a>' for path in site.pages)
    others = {f"/birds/{n}": article("Birds", ("Nests", paragraphs(n, "Birds nest", 2))) for n in range(60)}
    links += "".join(f'<li><a href="{path}">Birds</a>' for path in others)
    site.pages |= others | {"/": f"<title>Wildlife</title><ul>{links}</ul>"}
    return site


def harvest(db, site, **options):
    options = {"harvest": True, "delay": 0, "models": "none"} | options
    return crawler.crawl(TOPIC, [site.url], db=db, **options)


@pytest.mark.parametrize("models", ["none", "local"])
def test_all_the_text_on_the_topic_is_kept_once_and_no_other(file, coast, models):
    result = harvest(file, coast, passage_chars=500, models=models, patience=0)
    text = "\n".join(passage.text for passage in result.passages)
    assert [text.count(paragraph) for paragraph in (*DIET, *ASIDE, *SECTION)] == [1] * 13
    assert not any(word in text for word in ("Gulls", "Birds", "wrong", "Küste"))
    assert all(200 <= len(passage.text) <= 500 for passage in result.passages)
    guard = next(passage for passage in result.passages if SECTION[0] in passage.text)
    assert (guard.heading_path, guard.language) == (("The coast", "Sea otters"), "en")


def test_it_stops_when_the_topic_is_exhausted_and_can_go_on(db, coast):
    result = harvest(db, coast, patience=10, max_pages=500)
    assert (result.stop_reason, result.status.pages < 40) == ("exhausted", True)
    assert "topic seems exhausted" in result.status.stop_detail
    assert sources(crawler.resume(db, patience=0)) == sources(result)
    assert len(coast.fetched) > 60


def test_it_keeps_to_its_budget(file, coast):
    assert harvest(file, coast, max_pages=3).stop_reason == "max_pages"
    assert len(coast.fetched) == 3


def test_a_crawl_does_not_become_a_harvest_halfway(file, coast):
    harvest(file, coast, harvest=False, max_pages=2)
    with pytest.raises(crawler.UsageError, match="began without --harvest"):
        harvest(file, coast)
