"""Readers of a site's own search, indexes, sitemaps and feeds.

To add one, write a module with the `SiteSearch` protocol, and list it in `SEARCHES` or `LISTINGS`.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from cachetools import LRUCache

from crawler.discovery.base import Hit
from crawler.discovery.site_search import (
    docsify,
    feed,
    form,
    guesses,
    json_index,
    llms_txt,
    mediawiki,
    mkdocs,
    opensearch,
    sitemap,
    sphinx,
    wordpress,
)
from crawler.discovery.site_search.base import PAGE, IndexReply, IndexRequest, IndexResult, SiteSearch, Source
from crawler.page import Page
from policies import urls
from policies.urls.scope import same_site

# A site needs only one search, so the first of these that a page gives evidence for is used.
SEARCHES: Sequence[SiteSearch] = (sphinx, mkdocs, json_index, docsify, mediawiki, wordpress, form, opensearch)
LISTINGS: Sequence[SiteSearch] = (sitemap, llms_txt, feed)

_BY_KIND = {kind: reader for reader in (*SEARCHES, *LISTINGS) for kind in reader.KINDS}
# Every page may show its own variant of these: a form that names the page, or a feed for one tag.
_MOST_FOR_A_HOST = {"form": 2, "opensearch": 1, "feed": 3, "json": 4, PAGE: 2}
_STILL_AN_INDEX = {"form": re.compile(r"\?|search", re.I), "json": re.compile(r"\.js(?:on)?(?:\?|$)")}
_BACKUP_SHARE = 0.2
_HOSTS_REMEMBERED = 4096


class IndexFinder:
    """Decides which of a site's indexes to request, remembering what each host has shown in this run."""

    def __init__(self, questions: Sequence[str]) -> None:
        self._questions = questions
        self._requested: LRUCache[str, dict[str, set[str]]] = LRUCache(_HOSTS_REMEMBERED)
        self._searchable: LRUCache[str, bool] = LRUCache(_HOSTS_REMEMBERED)

    def on_page(self, page: Page) -> list[IndexRequest]:
        """Return the requests that a page gives evidence for. The frontier drops those that it has."""
        origin = urls.key(page.url).origin
        if searches := self._searches(page):
            self._searchable[origin] = True
        elif origin not in self._searchable:
            searches = _own(guesses.for_page(page), page.url)
        listings = (request for reader in LISTINGS for request in reader.detect(page, self._questions))
        return self._within_quota(origin, [*searches, *_own(listings, page.url)])

    def after(self, reply: IndexReply, hits: Iterable[Hit]) -> list[IndexRequest]:
        """Return a request for the search page that a sitemap names, if the site has shown no search yet."""
        origin = urls.key(reply.url).origin
        if reply.kind not in sitemap.KINDS or origin in self._searchable:
            return []
        return self._within_quota(origin, _own(guesses.search_pages(hit.url for hit in hits), reply.url))

    def _searches(self, page: Page) -> list[IndexRequest]:
        """Return the page's best search. An API may be switched off, so it gets the next best as a backup."""
        detected = (_own(reader.detect(page, self._questions), page.url) for reader in SEARCHES)
        best = next(filter(None, detected), [])
        if best and best[0].kind in (*mediawiki.KINDS, *wordpress.KINDS):
            backup = next(filter(None, detected), [])
            best += [request._replace(priority=request.priority * _BACKUP_SHARE) for request in backup]
        return best

    def _within_quota(self, origin: str, requests: Sequence[IndexRequest]) -> list[IndexRequest]:
        requested = self._requested.setdefault(origin, defaultdict(set))

        def fits(request: IndexRequest) -> bool:
            if (most := _MOST_FOR_A_HOST.get(request.kind)) is None:
                return True
            if len(requested[request.kind]) < most * (len(self._questions) if request.kind == "form" else 1):
                requested[request.kind].add(request.url)
            return request.url in requested[request.kind]

        return list(filter(fits, requests))


def read_index(reply: IndexReply, questions: Sequence[str]) -> IndexResult:
    """Return what an index names. This blocks, and raises `PageError` if the reply is broken."""
    return _BY_KIND[reply.kind].read(reply, questions)


def kind_after_redirect(kind: str, target: str) -> str:
    """Return the kind of the URL that a request was redirected to.

    A search may go straight to its one result, and a wrong guess to the home page. Those are ordinary pages.
    """
    still_an_index = _STILL_AN_INDEX.get(kind)
    return PAGE if still_an_index and not still_an_index.search(target) else kind


def kinds_of(source: Source) -> list[str]:
    """Return the kinds of request whose readers have this source."""
    return [kind for kind, reader in _BY_KIND.items() if reader.SOURCE is source]


def _own(requests: Iterable[IndexRequest], url: str) -> list[IndexRequest]:
    return [request for request in requests if same_site(request.site or request.url, url)]
