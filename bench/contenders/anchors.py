"""Fetching a page's links, for the baselines that are written here."""

from typing import NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from ada_url import join_url
from protocol import Task
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

OPENER = build_opener(ProxyHandler({}))


class Anchor(NamedTuple):
    url: str
    text: str


def fetch_anchors(url: str, task: Task) -> list[Anchor]:
    """Return a page's links to the web's live hosts, in document order and without fragments."""
    try:
        with OPENER.open(Request(url, headers={"User-Agent": task["user_agent"]})) as reply:
            if reply.headers.get_content_type() != "text/html":
                return []
            base, tree = reply.url, LexborHTMLParser(html_to_unicode(None, reply.read())[1])
    except HTTPError as error:
        error.close()
        return []
    anchors = []
    for node in tree.css("a[href]"):
        try:
            target = join_url(base, node.attrs["href"] or "").partition("#")[0]
        except ValueError:
            continue
        if target.startswith("http://") and urlsplit(target).hostname in task["live_hosts"]:
            anchors.append(Anchor(target, " ".join(node.text().split())))
    return anchors
