import shutil

import pytest

import crawler
from tests.crawler.exports.samples import GAP, HOSTILE_PAGE, QUESTION, WALNUT
from tests.loopback import Site
from tests.needs import require


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])


@pytest.fixture
def tab(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture(scope="session")
def crawled(tmp_path_factory):
    """The database of a real crawl with two questions, a dead link and a page full of markup."""
    pages = {
        "/": '<title>Nursery</title><a href="/guides">Growing guides</a> <a href="/lost">Old prices</a>',
        "/guides": "<title>Guides</title><p>Our guides.</p>"
        '<a href="/walnut">Walnut</a> <a href="/odd">Hazel</a>',
        "/walnut": '<title>Walnuts</title><meta property="article:published_time" content="2021-04-17">'
        f"<p>{WALNUT}",
        "/odd": HOSTILE_PAGE,
    }
    db = tmp_path_factory.mktemp("crawl") / "nursery.db"
    with Site(pages) as site:
        crawler.crawl(QUESTION, [site.url], db=db, also=[GAP], models="none", reader="direct", delay=0)
    return db


@pytest.fixture
def stored(crawled):
    with crawler.open_crawl(crawled) as crawl:
        yield crawl
