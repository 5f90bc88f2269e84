import re
from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, tokens
from tests.needs import ROOT


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    return [urlsplit(target) for each in inline if (target := each.attrGet("href") or each.attrGet("src"))]


def anchors(page):
    """The names that GitHub gives to a page's headings."""
    every = tokens(page)
    headings = [every[at + 1].content for at, token in enumerate(every) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_relative_link_leads_to_a_file_and_a_heading(page):
    def resolves(link):
        target = (ROOT / page).parent / unquote(link.path) if link.path else ROOT / page
        return target.exists() and (not link.fragment or link.fragment in anchors(target))

    assert [link.geturl() for link in links(page) if not link.scheme and not resolves(link)] == []


def test_the_readme_links_to_every_page_of_the_manual():
    linked = {link.path for link in links("README.md")}
    assert [page for page in PAGES if page.startswith("docs/") and page not in linked] == []
