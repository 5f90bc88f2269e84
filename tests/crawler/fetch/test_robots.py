import base64
import json

import pytest

from crawler.fetch.base import Request
from crawler.fetch.robots import fetch_robots
from policies.errors import Fault
from policies.politeness import robots
from policies.urls.networks import AddressSpace
from policies.urls.scope import Scope
from tests.crawler.fetch.wire import endless, failure, reply, run
from tests.needs import shared

RULES = b"User-agent: *\nDisallow: /private\n"
# These predate RFC 9309, by which a URL and its percent-encoded form match alike.
BEFORE_THE_RFC = {"non-ascii-paths/2/2", "non-ascii-paths/3/2", "non-ascii-paths/4/1"}


def robots_of(url, linked_from=None, **options):
    return run(
        lambda direct: fetch_robots(direct, Request(url + "/page", linked_from=linked_from), Scope()),
        **options,
    )


def allows(text, path, user_agent="Forage/1.0 (+https://example.org/bot)"):
    return robots.rules(text, user_agent).allows("https://example.org" + path)


def test_the_standard_cases_pass():
    cases = [
        case for case in json.loads(shared("robots/cases.json").read_text()) if case["kind"] == "standard"
    ]
    wrong = {
        case["id"]
        for case in cases
        if robots.rules(robots.decode(base64.b64decode(case["robots_base64"])), case["user_agent"]).allows(
            case["url"]
        )
        != (case["expected"] == "allowed")
    }
    assert len(cases) == 124
    assert wrong <= BEFORE_THE_RFC


@pytest.mark.parametrize(
    ("name", "ours"),
    [("forage", True), ("FORAGE/2.0 # us", True), ("For", False), ("ForageBot", False), ("bot", False)],
)
def test_a_group_is_ours_only_by_our_whole_name(name, ours):
    assert allows(f"User-agent: {name}\rDisallow: /", "/page") is not ours


def test_our_name_is_found_in_a_browser_style_user_agent():
    assert not allows("User-agent: Survey\nDisallow: /", "/page", "Mozilla/5.0 (compatible; Survey/1.0)")


def test_our_groups_are_merged_and_replace_the_general_one():
    text = (
        "User-agent: *\nDisallow: /\nCrawl-delay: 9\n\nUser-agent: forage\nDisallow: /a\nCrawl-delay: 1.5\n\n"
        "Sitemap: https://example.org/map.xml\nUser-agent: other\nUser-agent: Forage\nDisallow: /b\n"
    )
    assert [allows(text, path) for path in ("/a", "/b", "/c")] == [False, False, True]
    assert robots.rules(text, "Forage").crawl_delay_seconds == 1.5
    assert robots.rules(text, "Forage").sitemaps == ("https://example.org/map.xml",)


@pytest.mark.parametrize("start", [b"\xef\xbb\xbf", b"# caf\xe9\r\n", b"\0\n", b"<html>\n"])
def test_rules_apply_whatever_stands_before_them(site, start):
    site.pages["/robots.txt"] = start + RULES
    text = robots_of(site.url)
    assert (allows(text, "/private/a"), allows(text, "/public")) == (False, True)


@pytest.mark.parametrize("status", [204, 302, 400, 401, 403, 404, 410])
def test_no_robots_file_allows_everything(site, status):
    site.pages["/robots.txt"] = reply(RULES, status)
    assert robots_of(site.url) == ""


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_failing_server_holds_the_host_back(site, status):
    site.pages["/robots.txt"] = reply(status=status, Retry_After="7")
    error = failure(robots_of, site.url)
    assert (error.fault, error.retry_after_seconds) == (Fault.BUSY, 7)


def test_rules_that_cannot_be_decoded_hold_the_host_back(site):
    site.pages["/robots.txt"] = reply(RULES, Content_Encoding="gzip")
    assert failure(robots_of, site.url).fault is Fault.BUSY


def test_unreachable_and_forbidden_hosts_keep_their_fault(site, closed_url):
    assert failure(robots_of, closed_url).fault is Fault.UNREACHABLE
    assert failure(robots_of, site.url, AddressSpace.PUBLIC).fault is Fault.FORBIDDEN


def test_redirects_are_followed_across_hosts(site):
    site.pages |= {f"/{n}": reply(status=302, Location=f"/{n + 1}") for n in range(5)} | {"/5": RULES}
    site.pages["/robots.txt"] = reply(status=301, Location=f"http://www.test:{site.port}/0")
    assert robots_of(site.url) == RULES.decode()


def test_a_redirect_loop_means_no_rules(site):
    site.pages["/robots.txt"] = reply(status=302, Location="/robots.txt")
    assert robots_of(site.url) == ""


def test_a_redirect_obeys_the_address_rule(site):
    site.pages["/robots.txt"] = reply(status=302, Location=f"http://inner.test:{site.port}/secret")

    def public_until_asked(address):
        return AddressSpace.LAN if "inner.test" in looked_up else AddressSpace.PUBLIC

    async def resolver(hostname):
        looked_up.append(hostname)
        return ["127.0.0.1"]

    looked_up = []
    assert (
        failure(robots_of, site.url, resolver=resolver, classify=public_until_asked).fault is Fault.FORBIDDEN
    )
    assert site.fetched == []


def test_an_endless_file_is_cut_at_a_whole_line(site):
    site.pages["/robots.txt"] = endless(RULES, b"Disallow: /a-long-path\n" * 999)
    text = robots_of(site.url)
    assert 500 * 1024 <= len(text) <= robots.MAX_BYTES
    assert text.endswith("/a-long-path")
