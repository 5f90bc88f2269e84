import re
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from crawler.demo import served

get = build_opener(ProxyHandler({})).open


def read(site, path):
    with get(site + path[1:]) as response:
        return response.read().decode()


def test_every_link_works_and_the_answer_is_two_clicks_deep():
    depths, answers, queue = {"/": 0}, [], ["/"]
    with served() as site:
        for path in queue:
            html = read(site, path)
            if "blossom-end" in html:
                answers.append(depths[path])
            for link in re.findall(r'href="([^"]+)"', html):
                if link not in depths and depths[path] < 3:
                    depths[link] = depths[path] + 1
                    queue.append(link)
    assert answers == [2]
    assert len(depths) > 20


def test_the_calendar_always_has_a_next_month():
    with served() as site:
        assert 'href="/calendar/10000/01"' in read(site, "/calendar/9999/12")


def test_nothing_but_the_site_is_served():
    with served() as site, pytest.raises(HTTPError, match="404"):
        read(site, "/site.toml")
